"""Galaxy catalogues, streamed row for row."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
import pyarrow as pa

from skysieve.arrays import Bools, Floats, Ints
from skysieve.catalog.columns.identity import (
    SeenKeys,
    combined_keys,
    common_id_type,
    id_keys,
    merged_notes,
    read_ids,
)
from skysieve.catalog.columns.positions import position_roles, read_positions
from skysieve.catalog.columns.roles import listing
from skysieve.catalog.columns.rows import ReadingPlan, Rows, merged_mapping, open_catalog
from skysieve.catalog.columns.source_types import (
    TYPE_ROLES,
    galaxy_labels,
    has_label,
    is_understood,
)
from skysieve.catalog.files import describe_file
from skysieve.catalog.photometry.magnitudes import Magnitudes, is_placeholder, within
from skysieve.catalog.photometry.non_detections import read_non_detections
from skysieve.catalog.photometry.reddening import Reddening, dereddening_note, find_reddening
from skysieve.config.catalog import Columns, PhotometrySettings
from skysieve.errors import InputError
from skysieve.storage import PathLike
from skysieve.surveys import INFRARED_BANDS

# Blueshifts reach -0.002. Placeholders (-1, -9999, 9.99) lie outside these limits.
VALID_REDSHIFTS = (-0.02, 8.0)
# The kinds that can stand for a galaxy's whole light, best for colours first.
_TO_DEREDDEN = ("model", "plain", "cmodel", "auto", "petrosian", "sof", "gaap", "psf")
# Cells of about 40 arcsec hold a galaxy's several spectra, and seldom two galaxies of one number.
_CELLS_PER_DEG = 97
_ENOUGH_REPEATS = 1000
_SPECTRAL_ROLES = ("redshift", "z_confidence", "z_warning")
_BY_KIND = ("mags", "errors", "limits", "signals")


@dataclass(frozen=True)
class Galaxies:
    """Rows of a galaxy catalogue. A missing value is NaN, and an absent column is None."""

    id: pa.Array
    """The input's identifiers, exact and null where blank, or else row numbers."""
    object_key: Ints
    """Equal for the rows of one galaxy."""
    bands: tuple[str, ...]
    mags: Mapping[str, Floats]
    """By kind, each shaped (rows, bands). Only "dereddened" is corrected for extinction."""
    errors: Mapping[str, Floats]
    extinction: Floats | None = None
    """Shaped (rows, bands)."""
    redshift: Floats | None = None
    petro_r50: Floats | None = None
    petro_r90: Floats | None = None
    z_confidence: Floats | None = None
    z_warning: Floats | None = None
    is_galaxy: Bools | None = None
    """False where the class or type column names something else."""
    ra: Floats | None = None
    dec: Floats | None = None
    limits: Mapping[str, Floats] = field(default_factory=dict)
    """As `mags`: the 1-sigma limit where a band is too faint, and infinity if that is unknown."""
    signals: Mapping[str, Floats] = field(default_factory=dict)
    """The flux in sigmas, wherever there is a limit."""
    weight: Floats | None = None

    def __len__(self) -> int:
        return len(self.object_key)

    def __getitem__(self, rows: Any) -> Self:
        index = np.arange(len(self))[rows]

        def pick(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {kind: array[rows] for kind, array in value.items()}
            if isinstance(value, pa.Array):
                return value.take(index)
            return value[rows] if isinstance(value, np.ndarray) else value

        return type(self)(**{f.name: pick(getattr(self, f.name)) for f in fields(self)})

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        def join(values: list[Any]) -> Any:
            if isinstance(values[0], Mapping):
                return {kind: join([value[kind] for value in values]) for kind in values[0]}
            if isinstance(values[0], pa.Array):
                return pa.concat_arrays(values)
            return np.concatenate(values) if isinstance(values[0], np.ndarray) else values[0]

        return cls(**{f.name: join([getattr(p, f.name) for p in parts]) for f in fields(cls)})


@dataclass(frozen=True)
class _GalaxyFile(ReadingPlan):
    magnitudes: Magnitudes
    bands: tuple[str, ...]
    kinds: tuple[str, ...]
    reddening: Reddening | None
    type_role: str | None
    for_training: bool
    dereddening: str
    """The one of `notes` that says what was done about extinction."""

    def read(self, rows: Rows) -> dict[str, Any]:
        """Return the fields of `Galaxies` that this file has, but for those of identity."""

        def by_band(read: Any, *kind: str) -> Floats:
            return np.stack([read(rows, *kind, band) for band in self.bands], axis=1)

        mags = {kind: by_band(self.magnitudes.read, kind) for kind in self.kinds}
        optical = [band for band in self.bands if band not in INFRARED_BANDS] or self.bands
        errors = {
            kind: by_band(self._read_errors, kind)
            for kind in self.kinds
            if all(self.magnitudes.error_role(kind, band) for band in optical)
        }
        faint = {
            kind: np.stack(
                [read_non_detections(self.magnitudes, rows, kind, band) for band in self.bands], -1
            )
            for kind in self.kinds
        }
        limits, signals = ({kind: pair[part] for kind, pair in faint.items()} for part in (0, 1))
        found: dict[str, Any] = dict(zip(_BY_KIND, (mags, errors, limits, signals), strict=True))
        if self.reddening:
            found["extinction"] = by_band(self.reddening.extinction)
        self._sort_out_dereddened(found)
        observed = next((kind for kind in _TO_DEREDDEN if kind in mags), "")
        derived = None
        if "dereddened" in mags:
            if self.reddening and not {"model", "plain"} & set(mags):
                derived = ("model", "dereddened", found["extinction"])
        elif not self.magnitudes.settings.deredden:
            derived = ("dereddened", observed, np.float32(0))
        elif self.reddening:
            derived = ("dereddened", observed, -found["extinction"])
        if derived:
            kind, origin, shift = derived
            mags[kind], limits[kind] = mags[origin] + shift, limits[origin] + shift
            signals[kind] = signals[origin]
            errors |= {kind: errors[origin]} if origin in errors else {}
        return found | self._read_properties(rows)

    def _read_errors(self, rows: Rows, kind: str, band: str) -> Floats:
        if self.magnitudes.error_role(kind, band):
            return self.magnitudes.read_errors(rows, kind, band)
        return np.full(len(rows), np.nan, np.float32)

    def _sort_out_dereddened(self, found: dict[str, Any]) -> None:
        """Leave corrected magnitudes under "dereddened" alone, whichever roles they were given."""
        mags = found["mags"]
        for rank, kind in enumerate(kind for kind in _TO_DEREDDEN if kind in self.kinds):
            corrected = [self.magnitudes.came_dereddened(kind, band) for band in self.bands]
            if all(corrected):
                is_best = "dereddened" not in mags and not rank
                for values in (found[name] for name in _BY_KIND):
                    if (moved := values.pop(kind, None)) is not None and is_best:
                        values["dereddened"] = moved
            elif any(corrected) and self.reddening:
                for values in (mags, found["limits"]):
                    values[kind] = values[kind] + np.where(corrected, found["extinction"], 0)

    def _numbers(self, rows: Rows, role: str) -> Floats:
        if self.for_training or role not in _SPECTRAL_ROLES:
            return rows.numbers(role)
        return rows.numbers_among_text(role)

    def _read_properties(self, rows: Rows) -> dict[str, Any]:
        limits = {
            "petro_r50": (1e-6, 900),
            "petro_r90": (1e-6, 900),
            "z_confidence": (0, 1),
            "z_warning": (-np.inf, np.inf),
        }
        found: dict[str, Any] = {
            role: within(self._numbers(rows, role), *valid)
            for role, valid in limits.items()
            if role in self.file.roles
        }
        if "redshift" in self.file.roles:
            stated = self._numbers(rows, "redshift").astype(float)
            found["redshift"] = np.where(np.isnan(within(stated, *VALID_REDSHIFTS)), np.nan, stated)
        if self.for_training and "weight" in self.file.roles.chosen:
            found["weight"] = _read_weights(rows)
        if self.type_role:
            labels = {"", *galaxy_labels(self.type_role)}
            found["is_galaxy"] = has_label(rows, self.type_role, labels)
        if positions := read_positions(rows):
            found["ra"], found["dec"] = positions
        return found


def _read_weights(rows: Rows) -> Floats:
    weights = rows.numbers("weight").astype(float)
    if (bad := (weights < 0) | np.isinf(weights)).any():
        fix = "Leave the cell empty, or write 0, to keep a galaxy out of training."
        raise rows.refuse("weight", bad, "negative or infinite", fix)
    return weights


def _check_redshifts(sample: Rows) -> None:
    values = sample.numbers("redshift")
    real = np.isfinite(values) & ~is_placeholder(values)
    high = real & (values > VALID_REDSHIFTS[1])
    if len(np.unique(values[high])) > len(np.unique(values[real])) / 2:
        fix = (
            "It may hold z-band magnitudes or velocities. Name the right column, as in "
            "`columns: {redshift: NAME}`, or set that to null if the file has none."
        )
        raise sample.refuse("redshift", high, "too large for a redshift", fix)


def _holds_magnitudes(magnitudes: Magnitudes, sample: Rows, kind: str, band: str) -> bool:
    """A column named K or H may be anything, and nobody asked for it."""
    try:
        magnitudes.check(sample, kind, band)
    except InputError:
        if (role := magnitudes.role(kind, band) or "") in sample.file.roles.chosen:
            raise
        del sample.file.used[role]
        return False
    return True


def _kinds_and_bands(magnitudes: Magnitudes, sample: Rows) -> tuple[list[str], tuple[str, ...]]:
    """Return the most bands that a kind has, and the kinds that have them all."""
    survey, asked = magnitudes.file.survey, magnitudes.settings.bands
    # Another survey's bands are added only where that costs no kind of magnitude.
    own = survey.bands if survey else ()
    optional = set() if asked else set(INFRARED_BANDS) - set(own)
    found = {kind: set(magnitudes.bands(kind)) for kind in magnitudes.require_kinds()}
    most = max((bands - optional for bands in found.values()), key=len)
    kinds = [kind for kind, bands in found.items() if most <= bands]
    shared = most | {
        band
        for band in optional.intersection(*(found[kind] for kind in kinds))
        if all(_holds_magnitudes(magnitudes, sample, kind, band) for kind in kinds)
    }
    bands = tuple(band for band in magnitudes.file.bands if band in shared)
    magnitudes.require_bands(bands)
    return kinds, bands


def _plan(sample: Rows, photometry: PhotometrySettings, for_training: bool) -> _GalaxyFile:
    file = sample.file
    magnitudes = Magnitudes(file, photometry)
    if "redshift" in file.roles and for_training:
        _check_redshifts(sample)
    kinds, bands = _kinds_and_bands(magnitudes, sample)
    for kind in kinds:
        for band in bands:
            magnitudes.check(sample, kind, band)
    reddening = find_reddening(magnitudes, sample, bands) if photometry.deredden else None
    for kind in () if reddening else kinds:
        magnitudes.require_one_state(kind, bands)
    best = next(kind for kind in ("dereddened", *_TO_DEREDDEN) if kind in kinds)
    dereddening = dereddening_note(magnitudes, magnitudes.all_dereddened(best, bands), reddening)
    notes = [file.survey_note(), *magnitudes.unit_notes(kinds, bands), dereddening]
    type_role = file.first_role("class", *TYPE_ROLES)
    if type_role and not is_understood(sample, type_role):
        notes.append(f"`{file.roles[type_role]}` is in no known coding, so it was not used.")
        del file.used[type_role]
        type_role = None
    reading = (magnitudes, bands, tuple(kinds), reddening, type_role, for_training, dereddening)
    return _GalaxyFile(file, tuple(notes), *reading)


class GalaxyCatalog:
    """One or more files of galaxies. Opening checks their columns, and iterating reads them.

    Unless they are `for_training`, a redshift or a spectrum's flag that cannot be read is missing.
    """

    def __init__(
        self,
        paths: Sequence[PathLike],
        columns: Columns | None = None,
        photometry: PhotometrySettings | None = None,
        for_training: bool = True,
    ) -> None:
        photometry = photometry or PhotometrySettings()
        self._files: list[_GalaxyFile] = []
        contents, ids = [], []
        # Only training galaxies have weights, though one `columns` may serve both catalogues.
        columns = {k: v for k, v in (columns or {}).items() if for_training or k != "weight"}
        for path in paths:
            sample = open_catalog(path, columns, photometry, of_galaxies=True)
            self._files.append(_plan(sample, photometry, for_training))
            contents.append(self._files[-1].read(sample.take(np.arange(0))))
            ids.append(read_ids(sample))
        self.column_names = self._files[0].file.names
        self.bands = self._files[0].bands
        self.kinds = tuple(k for k in contents[0]["mags"] if all(k in c["mags"] for c in contents))
        """The kinds of magnitude that every file has."""
        for other, content in zip(self._files, contents, strict=True):
            if other.bands != self.bands or not self.kinds:
                raise InputError(
                    f"The files do not hold the same photometry: {paths[0]} has "
                    f"{', '.join(contents[0]['mags'])} magnitudes in {', '.join(self.bands)}, and "
                    f"{other.file.path} has {', '.join(content['mags'])} in "
                    f"{', '.join(other.bands)}. Choose what they share with `photometry.bands`."
                )
        self._error_kinds = [k for k in self.kinds if all(k in c["errors"] for c in contents)]
        self._optional = {name for content in contents for name in content} - set(_BY_KIND)
        self.has_redshifts = "redshift" in self._optional
        self._id_type = common_id_type(ids)
        self._ids_repeat: bool | None = None

    @property
    def mapping(self) -> dict[str, str]:
        """Role to column name, for every column that is read."""
        return merged_mapping(part.file for part in self._files)

    @property
    def notes(self) -> list[str]:
        return merged_notes(self._files, self._id_type)

    def describe(self, observed_kind: str | None = None) -> dict[str, Any]:
        """Return `bands`, `kinds`, `mapping`, `notes` and `files` (with checksums) for JSON.

        `observed_kind` is the kind of magnitude in use, if it is used without dereddening.
        """
        files = [describe_file(part.file.path) for part in self._files]
        # The notes name the lines of a text file that are left out, once it has been read through.
        for file in (part.file for part in self._files if part.file.table.untyped):
            deque(file.stream(file.names[:1]), maxlen=0)
        names = ("bands", "kinds", "mapping", "notes")
        described = {name: getattr(self, name) for name in names} | {"files": files}
        if observed_kind and "dereddened" in self.kinds:
            untrue = {part.dereddening for part in self._files}
            described["notes"] = [
                *(note for note in self.notes if not any(map(note.endswith, untrue))),
                f"No dereddening was applied: the model takes {observed_kind} magnitudes as they "
                "were observed.",
            ]
        return described

    def _survey_ids(self) -> None:
        """Read the identifiers ahead, since one late value can change the type of them all."""
        seen, seen_in_place = SeenKeys(), SeenKeys()
        repeats = {"anywhere": 0, "in place": 0}

        def all_ids() -> Iterator[pa.Array | None]:
            for part in self._files:
                roles = ("id", *(position_roles(part.file) or ()))
                for rows in part.file.stream([part.file.roles[role] for role in roles]):
                    ids = read_ids(rows)
                    if ids is not None and repeats["anywhere"] < _ENOUGH_REPEATS:
                        named, place = np.asarray(ids.is_valid()), read_positions(rows) or ()
                        cells = [np.floor(angle * _CELLS_PER_DEG) for angle in place]
                        keys = id_keys(ids), combined_keys(id_keys(ids), *cells)
                        repeats["anywhere"] += seen.add(keys[0][named]).sum()
                        repeats["in place"] += seen_in_place.add(keys[1][named]).sum()
                    yield ids

        if self._id_type is not None:
            self._id_type = common_id_type(all_ids())
        # Numbers that start again in each brick, chip or file repeat without being one galaxy.
        self._ids_repeat = self._id_type is not None and (
            2 * repeats["in place"] > repeats["anywhere"]
        )

    def __iter__(self) -> Iterator[Galaxies]:
        if self._ids_repeat is None:
            self._survey_ids()
        start = 0
        for part in self._files:
            for rows in part.file.stream(sorted(set(part.file.used.values()))):
                yield self._galaxies(rows, part.read(rows), start)
                start += len(rows)
        if not start:
            raise InputError(f"{listing([p.file.path for p in self._files], 3)} holds no rows.")

    def _galaxies(self, rows: Rows, found: dict[str, Any], start: int) -> Galaxies:
        for name in _BY_KIND:
            kinds = self._error_kinds if name == "errors" else self.kinds
            found[name] = {kind: found[name][kind] for kind in kinds}
        absent = {
            "is_galaxy": np.ones(len(rows), bool),
            "z_warning": np.zeros(len(rows)),
            "z_confidence": np.ones(len(rows)),
            "extinction": np.full((len(rows), len(self.bands)), np.nan),
        }
        for name in self._optional - set(found):
            found[name] = absent.get(name, np.full(len(rows), np.nan))
        # Identifiers that never repeat may count rows or spectra. Equal photometry is then the
        # only sign of one galaxy.
        keys = combined_keys(*found["mags"][self.kinds[0]].T)
        ids = None if self._id_type is None else read_ids(rows)
        if ids is None:
            ids = pa.array(np.arange(start, start + len(rows)))
        else:
            ids = ids.cast(self._id_type)
        if self._ids_repeat:
            keys = np.where(np.asarray(ids.is_valid()), id_keys(ids), keys)
        return Galaxies(ids, keys.view(np.int64), self.bands, **found)


def read_galaxies(
    paths: Sequence[PathLike],
    columns: Columns | None = None,
    photometry: PhotometrySettings | None = None,
    for_training: bool = True,
) -> Iterator[Galaxies]:
    """Stream every row in input order. `GalaxyCatalog` also tells what was read, and how."""
    return iter(GalaxyCatalog(paths, columns, photometry, for_training))
