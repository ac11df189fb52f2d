"""Finding the workflow's files, and starting a folder that runs them."""

import shutil
from pathlib import Path

from skysieve.errors import InputError

_PACKAGE = Path(__file__).parents[1]
_STARTER = Path(__file__).with_name("starter")

# A wheel carries the workflow inside the package. An editable install has it in the checkout.
WORKFLOW = _PACKAGE / "_packaged" if (_PACKAGE / "_packaged").is_dir() else _PACKAGE.parents[1]


def start_project(folder: Path) -> list[Path]:
    """Write a Snakefile, a config and the profiles, and return them. Nothing is overwritten."""
    copies = {
        folder / "Snakefile": _STARTER / "Snakefile",
        folder / "config" / "config.yaml": _STARTER / "config.yaml",
    }
    for profile in sorted(WORKFLOW.glob("profiles/*/config.yaml")):
        copies[folder / profile.relative_to(WORKFLOW)] = profile
    if taken := [str(file) for file in copies if file.exists() or file.is_symlink()]:
        raise InputError(f"Nothing was written, as these exist already: {', '.join(taken)}.")
    for file, original in copies.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, file)
    return list(copies)
