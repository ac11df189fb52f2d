"""What a report is made of. Every string is plain text, which the page escapes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Link:
    text: str
    href: str


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Link]]
    note: str = ""


@dataclass(frozen=True)
class Chapter:
    title: str
    findings: Sequence[str] = ()
    """A few sentences with the answer. They lead the page and are printed when the run ends."""
    notes: Sequence[str] = ()
    """Derived values, skipped steps and cautions."""
    tables: Sequence[Table] = ()
    figure_folders: Sequence[Path] = ()
    """Folders written by `save_figures`."""
    summary: Sequence[str] = ()
    """Sentences that open the chapter itself."""

    def as_detail(self) -> Self:
        """Move the findings off the top of the page."""
        return replace(self, findings=(), summary=(*self.findings, *self.summary))
