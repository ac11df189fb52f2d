"""Matplotlib's own typeface, in a form that is quick to embed in a PDF."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from fontTools.ttLib import TTFont
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager

_FAMILY = "skysieve"
# Ligatures and the like. Every PDF would unpack them again, which took a third of a figure's time.
_LAYOUT_TABLES = ("GDEF", "GPOS", "GSUB", "MATH")


@cache
def font_settings() -> dict[str, Any]:
    """Register DejaVu Sans less its layout tables, and return the rcParams that select it."""
    folder = Path(tempfile.mkdtemp(prefix="skysieve-fonts-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for style in ("normal", "oblique"):
        source = findfont(FontProperties(family="DejaVu Sans", style=style))
        with TTFont(source, recalcTimestamp=False) as font:
            for table in set(_LAYOUT_TABLES) & set(font.keys()):
                del font[table]
            font.save(path := str(folder / f"{style}.ttf"))
        entry = FontEntry(fname=path, name=_FAMILY, style=style, weight=400, size="scalable")
        fontManager.ttflist.append(entry)
    return {
        "font.family": _FAMILY,
        "mathtext.fontset": "custom",
        "mathtext.rm": _FAMILY,
        "mathtext.it": f"{_FAMILY}:oblique",
        "mathtext.cal": _FAMILY,
    }
