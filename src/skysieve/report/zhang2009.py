"""What the report adds for the method of Zhang et al. (2009)."""

from collections.abc import Mapping
from typing import Any

from skysieve.photoz.evaluation import U_R_CUT
from skysieve.photoz.paper.layout import PAPER_RMS
from skysieve.report.content import Chapter, Table

# The bootstrap error leaves out the luck of training, so two errors would be too few.
_SIGNIFICANT_ERRORS = 3


def _sets_table(metrics: Mapping[str, Any]) -> Table:
    samples = metrics["samples"]
    sets = ("training", "validation", "test")
    mixed = {name: samples["early"][name] + samples["late"][name] for name in sets}
    rows = [
        [
            name.capitalize(),
            *(f"{sample[part]:,}" for part in sets),
            f"{sample['rms']:.4f}",
            f"{PAPER_RMS[name]:.4f}",
        ]
        for name, sample in {**samples, "mixed": mixed | {"rms": metrics["rms"]}}.items()
    ]
    header = ("Network", "Training", "Validation", "Test", "Test rms", "Zhang et al.")
    note = "The paper's figures are for 375,929 galaxies of SDSS DR5, with both Petrosian radii."
    return Table("One network, and one for each type", header, rows, note)


def _split_finding(gain: float, error: float) -> str:
    verdict = "helps" if gain > 0 else "does harm"
    if abs(gain) <= _SIGNIFICANT_ERRORS * error:
        verdict = "makes no clear difference"
    return (
        f"A network for each type {verdict}: on the same test galaxies it changes the rms by "
        f"{-gain:+.5f} \u00b1 {error:.5f}."
    )


def own_parts(metrics: Mapping[str, Any]) -> Chapter:
    """Return the findings, notes and tables that join the method's chapter."""
    notes, split = [], metrics["split_gain"]
    if cut := metrics["colour_cut"]:
        notes.append(
            f"k-means and the cut at u-r = {U_R_CUT} agree on {cut['agreement']:.1%} of the "
            f"galaxies: {cut['early_but_blue']:,} early types are bluer than the cut, and "
            f"{cut['late_but_red']:,} late types are redder."
        )
    findings = [_split_finding(split["gain"], split["error"])]
    return Chapter("", findings, notes, [_sets_table(metrics)])
