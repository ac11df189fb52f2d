"""The rows and columns of the paper's Table 1."""

KINDS = ("petrosian", "model", "dereddened")
PATTERNS = tuple(kind + suffix for kind in KINDS for suffix in ("", "-radii"))
SAMPLES = ("all", "early", "late")
PAPER_RMS = {"all": 0.0196, "early": 0.0164, "late": 0.0217, "mixed": 0.0192}
"""Zhang, Li & Zhao (2009), for dereddened magnitudes with both radii."""


def pattern_title(pattern: str) -> str:
    return pattern.capitalize().replace("-radii", " + radii")
