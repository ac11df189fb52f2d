"""From a catalogue's rows to what an estimator needs: one kind of magnitude, and good redshifts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.catalog.galaxies import Galaxies
from skysieve.config.photoz import MAX_TRAINING_GALAXIES, GalaxyCuts
from skysieve.errors import InputError
from skysieve.photoz.measurements import Measurements

FEWEST_GALAXIES = 200
# 600 km/s, which no star of the Milky Way's disc or halo exceeds by much.
_STELLAR_REDSHIFT = 0.002
# Best for colours first.
_KINDS = ("dereddened", "model", "plain", "cmodel", "auto", "petrosian", "sof", "gaap", "psf")


def _full_name(galaxies: Galaxies, kind: str) -> str:
    """Name the kind that dereddened magnitudes came from, unless it is the usual one."""
    origin = next((other for other in _KINDS[1:] if other in galaxies.mags), "model")
    if kind != "dereddened" or origin in ("model", "plain"):
        return kind
    extinction = 0 if galaxies.extinction is None else galaxies.extinction
    derived = galaxies.mags[origin] - extinction
    same = np.allclose(galaxies.mags[kind], derived, rtol=0, atol=1e-4, equal_nan=True)
    return f"{kind} {origin}" if same else kind


def kinds_of(galaxies: Galaxies) -> dict[str, str]:
    """Map the name of each kind of magnitude to its key in `galaxies.mags`, best first."""
    return {_full_name(galaxies, kind): kind for kind in _KINDS if kind in galaxies.mags}


def choose_kind(galaxies: Galaxies, wanted: str | None) -> str:
    kinds = kinds_of(galaxies)
    if wanted is not None and wanted not in galaxies.mags:
        raise InputError(
            f"The config asks for {wanted} magnitudes, and the training catalogue has only "
            f"{', '.join(kinds)} ones."
        )
    return next(name for name, key in kinds.items() if wanted in (None, key))


def measurements_of(galaxies: Galaxies, kind: str) -> Measurements:
    kinds = kinds_of(galaxies)
    if kind not in kinds:
        raise InputError(
            f"The model was trained on {kind} magnitudes, and this catalogue has only "
            f"{', '.join(kinds)} ones, which would give biased results. Supply the same kind "
            "(extinction columns are enough to deredden), name the columns under "
            "`predict_columns` if they are of that kind, or train with another `magnitudes`."
        )
    mags = galaxies.mags[kinds[kind]]
    errors, limits, signals = (
        by_kind[kinds[kind]] if kinds[kind] in by_kind else np.full_like(mags, np.nan)
        for by_kind in (galaxies.errors, galaxies.limits, galaxies.signals)
    )
    radii = [
        np.full(len(mags), np.nan, np.float32) if radius is None else radius
        for radius in (galaxies.petro_r50, galaxies.petro_r90)
    ]
    return Measurements(kind, galaxies.bands, mags, errors, np.column_stack(radii), limits, signals)


def counts_as_dereddened(galaxies: Galaxies, wanted: str | None) -> bool:
    """Plain magnitudes with no extinction beside them are taken to be corrected already."""
    return wanted is None and choose_kind(galaxies, None) == "plain"


def not_galaxies(galaxies: Galaxies) -> Bools:
    if galaxies.is_galaxy is not None:
        return ~galaxies.is_galaxy
    if galaxies.redshift is None:
        return np.zeros(len(galaxies), bool)
    # Exactly 0 is how some catalogues write that there is no spectrum.
    return np.asarray((np.abs(galaxies.redshift) < _STELLAR_REDSHIFT) & (galaxies.redshift != 0))


def gather_training(batches: Iterable[Galaxies]) -> Galaxies:
    parts, count = [], 0
    for batch in batches:
        parts.append(batch)
        count += len(batch)
        if count > MAX_TRAINING_GALAXIES:
            raise InputError(
                f"photoz.training has more than {MAX_TRAINING_GALAXIES:,} rows, which is the "
                "limit. Train on a random part of it, and give the whole as `predict`."
            )
    return Galaxies.concatenate(parts)


def redshifts_of(galaxies: Galaxies) -> Floats:
    if galaxies.redshift is None:
        raise InputError(
            "photoz.training has no redshift column that could be recognised. Name it, as in "
            "`columns: {redshift: NAME}`."
        )
    return galaxies.redshift


@dataclass(frozen=True)
class Selection:
    """The rows that passed some cuts, and how many each cut removed in its turn."""

    object_keys: Ints
    kept: Bools
    removed: dict[str, int]

    def cut(self, reason: str, passes: Bools) -> Self:
        kept = self.kept & passes
        removed = self.removed | {reason: int(self.kept.sum() - kept.sum())}
        if (count := len(np.unique(self.object_keys[kept]))) < FEWEST_GALAXIES:
            losses = "".join(f" {n:,} removed: {why}." for why, n in removed.items() if n)
            raise InputError(
                f"Training needs at least {FEWEST_GALAXIES} galaxies, and photoz.training has "
                f"{count:,} different usable ones among its {len(kept):,} rows.{losses}"
            )
        return type(self)(self.object_keys, kept, removed)


def spectral_cuts(galaxies: Galaxies, cuts: GalaxyCuts) -> dict[str, Bools]:
    """Return the rows that pass each cut, under the reason for failing it."""
    passes = {}
    if galaxies.is_galaxy is not None:
        passes["not a galaxy"] = galaxies.is_galaxy
    elif (stars := not_galaxies(galaxies)).any():
        passes[f"a star, by its redshift within {_STELLAR_REDSHIFT} of zero"] = ~stars
    passes["no redshift above zero"] = redshifts_of(galaxies) > 0
    # A blank confidence or warning says nothing against a spectrum.
    if galaxies.z_confidence is not None:
        reason = f"redshift confidence not above {cuts.min_confidence:g}"
        passes[reason] = ~(galaxies.z_confidence <= cuts.min_confidence)
    if galaxies.z_warning is not None and cuts.drop_warnings:
        passes["redshift warning"] = np.nan_to_num(galaxies.z_warning) == 0
    if galaxies.weight is not None:
        passes["no weight above zero"] = galaxies.weight > 0
    return passes


def good_spectra(galaxies: Galaxies, cuts: GalaxyCuts) -> Selection:
    selection = Selection(galaxies.object_key, np.ones(len(galaxies), bool), {})
    for reason, passes in spectral_cuts(galaxies, cuts).items():
        selection = selection.cut(reason, passes)
    if np.ptp(redshifts_of(galaxies)[selection.kept]) == 0:
        raise InputError("Every galaxy in photoz.training has the same redshift. Check `columns`.")
    return selection


def shuffled_places(object_keys: Ints, seed: int | tuple[int, ...]) -> Ints:
    """Return each row's object's place in a random order, so that splits keep it whole."""
    objects, index = np.unique(object_keys, return_inverse=True)
    places: Ints = np.random.default_rng(seed).permutation(len(objects))[index]
    return places
