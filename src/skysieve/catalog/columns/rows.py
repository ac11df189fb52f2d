"""One catalogue file with its roles known, and a batch of its rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysieve.arrays import Bools, Floats, Ints
from skysieve.catalog.columns.aliases import split_unit
from skysieve.catalog.columns.provenance import (
    infrared_bands,
    other_systems,
    survey_of,
    usual_bands,
)
from skysieve.catalog.columns.roles import Roles, assign_roles
from skysieve.catalog.formats.base import TableFile
from skysieve.catalog.formats.cells import MISSING_WORDS, NUMBER, BadCellError, to_numpy
from skysieve.catalog.formats.opening import open_table, reading
from skysieve.errors import InputError
from skysieve.storage import PathLike
from skysieve.surveys import SURVEYS, UGRIZY, KnownSurvey

if TYPE_CHECKING:
    from skysieve.config.catalog import PhotometrySettings


def _read_ahead(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Read the next batch in a second thread while the caller works on this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


@dataclass(frozen=True)
class CatalogFile:
    table: TableFile
    names: Sequence[str]
    roles: Roles
    bands: tuple[str, ...]
    """The bands that were looked for."""
    survey: KnownSurvey | None
    used: dict[str, str] = field(default_factory=dict)
    """The roles that have been read, with their columns: the mapping that is printed."""

    @property
    def path(self) -> str:
        return self.table.path

    def unit(self, role: str) -> str:
        name = self.roles[role]
        stated = self.table.units.get(name) or self.table.units.get(name.partition("[")[0])
        bracketed = split_unit(name)[1]
        unit = (stated or ("" if bracketed.isdigit() else bracketed)).strip()
        return "" if unit in MISSING_WORDS else unit

    def survey_note(self) -> str:
        if self.survey is None:
            note = "The column names are those of no one survey. `photometry.survey` can name it."
        else:
            note = f"The photometry is read as that of {self.survey.title}."
        unread = [s.title for s in other_systems(self.names) if not {*s.bands} & {*self.bands}]
        if unread:
            note += (
                f" The file seems to hold {' and '.join(unread)} magnitudes too, which "
                "`photometry.survey` or `photometry.bands` can choose."
            )
        return note

    def first_role(self, *roles: str) -> str | None:
        """Return the first of these roles that the file has, unless the user chose a later one."""
        present = [role for role in roles if role in self.roles]
        return min(present, key=lambda role: role not in self.roles.chosen, default=None)

    def stream(self, columns: Sequence[str] | None = None, ahead: bool = False) -> Iterator["Rows"]:
        start = 0
        with reading(self.path):
            batches = self.table.batches(columns)
            for batch in _read_ahead(batches) if ahead else batches:
                if len(batch):
                    yield Rows(self, batch, np.arange(start, start + len(batch)))
                start += len(batch)


@dataclass(frozen=True)
class Rows:
    file: CatalogFile
    batch: pa.RecordBatch
    index: Ints
    """Each row's number in its file, from 0."""
    _numbers: dict[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.index)

    def column(self, role: str) -> pa.Array:
        self.file.used[role] = self.file.roles[role]
        return self.batch[self.file.roles[role]]

    def numbers(self, role: str) -> Floats:
        if role not in self._numbers:
            try:
                self._numbers[role] = to_numpy(self.column(role))
            except BadCellError as error:
                raise self._mistake(
                    role,
                    (error.count, error.index, repr(error.text[:60])),
                    "not a number",
                    "Mend the cell, or leave it empty.",
                ) from None
        return self._numbers[role]

    def numbers_among_text(self, role: str) -> Floats:
        """Return a column's numbers, with NaN for any other text."""
        try:
            return self.numbers(role)
        except InputError:
            text = pc.utf8_trim_whitespace(self.column(role).cast(pa.string()))
            return to_numpy(pc.if_else(pc.match_substring_regex(text, f"^{NUMBER}$"), text, None))

    def remember(self, key: str, compute: Callable[[], Floats]) -> Floats:
        """Compute a value for each row once."""
        if key not in self._numbers:
            self._numbers[key] = compute()
        return self._numbers[key]

    def take(self, rows: Ints) -> Self:
        numbers = {role: values[rows] for role, values in self._numbers.items()}
        return replace(self, batch=self.batch.take(rows), index=self.index[rows], _numbers=numbers)

    def refuse(self, role: str, bad: Bools, what: str, fix: str) -> InputError:
        """Describe the `bad` values of a column: how many there are, and the first."""
        first = int(np.argmax(bad))
        example = self.column(role)[first].as_py()
        shown = f"{example:.7g}" if isinstance(example, float) else str(example).strip()
        return self._mistake(role, (int(bad.sum()), first, shown), what, fix)

    def _mistake(self, role: str, found: tuple[int, int, str], what: str, fix: str) -> InputError:
        count, first, example = found
        return InputError(
            f"{self.file.path}: in column `{self.file.roles[role]}`, {count:,} of {len(self):,} "
            f"values checked {'is' if count == 1 else 'are'} {what}, such as {example} in data "
            f"row {self.index[first] + 1:,}. {fix}"
        )


@dataclass(frozen=True)
class ReadingPlan:
    """How one file is to be read, and what the user should be told about that."""

    file: CatalogFile
    notes: tuple[str, ...]


def merged_mapping(files: Iterable[CatalogFile]) -> dict[str, str]:
    """Return role to column name for what was read, in the first file's order."""
    names: dict[str, dict[str, None]] = {}
    for file in files:
        for role, name in sorted(file.used.items(), key=lambda item: file.names.index(item[1])):
            names.setdefault(role, {})[name] = None
    return {role: " or ".join(found) for role, found in names.items()}


def describe_mapping(mapping: Mapping[str, str]) -> str:
    return ", ".join(f"{role} = {name}" for role, name in mapping.items())


def open_catalog(
    path: PathLike,
    columns: Mapping[str, str | None],
    photometry: "PhotometrySettings",
    of_galaxies: bool = False,
) -> Rows:
    """Open a file and return its first rows, whose `file` streams the rest."""
    path = str(path)
    with reading(path):
        table = open_table(path)
        sample = table.sample()
    names = sample.schema.names
    if columns.keys().isdisjoint(("ra", "dec", "l", "b")):
        columns = {**table.positions, **columns}
    asked = photometry.bands
    survey = SURVEYS[photometry.survey] if photometry.survey else survey_of(names, columns, asked)
    bands = asked or usual_bands(survey, names)
    vector_bands = (survey or SURVEYS["sdss"]).bands
    if not (survey and set(bands) <= set(UGRIZY)):
        vector_bands = asked or vector_bands
    if of_galaxies and not asked:
        bands += infrared_bands(bands, [*names, *columns])
    roles = assign_roles(path, names, columns, bands, vector_bands, survey)
    return Rows(CatalogFile(table, names, roles, bands, survey), sample, np.arange(len(sample)))
