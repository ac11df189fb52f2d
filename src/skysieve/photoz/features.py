"""Which measurements a model uses, and how they become the inputs of its networks."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.galaxies import Galaxies
from skysieve.catalog.stars import usual_reference_band
from skysieve.errors import InputError
from skysieve.photoz.measurements import RADII, Measurements, colours_of
from skysieve.photoz.sample import measurements_of
from skysieve.photoz.softening import Softening

_SPOILED_MAG = 0.4
# Fresh noise of this share of each error keeps a network from memorising its galaxies, and adds
# only 4% to their scatter.
_JITTER_SHARE, _MOST_JITTERED_ERROR_MAG, _JITTER_LOG_ERROR = 0.3, 0.5, 0.03
_FEWEST_DETECTIONS = 20


@dataclass(frozen=True)
class Inputs:
    """Which measurements a model uses.

    `values` lists them as magnitudes, then log errors, then log radii. The other methods start
    from such values, so that they also serve filled-in and spoiled copies of a galaxy.
    """

    kind: str
    bands: tuple[str, ...]
    reference_band: str
    errors: tuple[int, ...]
    """The indices of the bands whose errors are used."""
    radii: tuple[int, ...]
    """Indices into `RADII`."""
    softening: Softening | None = None
    """Without it, a band that is too faint counts as missing."""
    deredden: bool = False
    """Whether plain magnitudes are corrected, where a catalogue has extinction."""

    @classmethod
    def choose(
        cls,
        measured: Measurements,
        reference_band: str | None,
        use_errors: bool,
        use_sizes: bool,
        use_faint: bool = False,
    ) -> Self:
        """Use what most galaxies have. With `use_faint`, a non-detection is a measurement too."""
        detected = np.isfinite(measured.mags)
        observed = detected | (use_faint & ~np.isnan(measured.limits))
        usable = (observed.mean(axis=0) >= 0.5) & (detected.sum(axis=0) >= _FEWEST_DETECTIONS)
        bands = tuple(measured.bands[index] for index in np.flatnonzero(usable))
        if len(bands) < 2:
            raise InputError(
                f"Redshifts need colours, but most training galaxies have {measured.kind} "
                f"magnitudes in {', '.join(bands) or 'no band'} only. Check `columns`."
            )
        reference_band = reference_band or usual_reference_band(bands)
        if reference_band not in bands:
            raise InputError(
                f"photometry.reference_band: most training galaxies have no {reference_band} "
                f"magnitude. Choose one of {', '.join(bands)}."
            )
        chosen = measured.in_bands(bands)
        # An error counts as absent only beside a magnitude that is there.
        has_error = (
            np.isfinite(_logs(chosen.errors)).sum(axis=0) >= 0.8 * detected.sum(axis=0)[usable]
        )
        errors = tuple(np.flatnonzero(has_error).tolist()) if use_errors else ()
        radii = _known_columns(_logs(chosen.radii_arcsec), 0.8) if use_sizes else ()
        return cls(measured.kind, bands, reference_band, errors, radii)

    @property
    def names(self) -> list[str]:
        errors = [f"{self.bands[index]} error" for index in self.errors]
        return [*self.bands, *errors, *(RADII[index] for index in self.radii)]

    @property
    def has_concentration(self) -> bool:
        return len(self.radii) == len(RADII)

    @property
    def error_columns(self) -> slice:
        return slice(len(self.bands), len(self.bands) + len(self.errors))

    def corrected(self, galaxies: Galaxies) -> Galaxies:
        if not self.deredden or galaxies.extinction is None or self.kind not in galaxies.mags:
            return galaxies
        mags, limits = (
            {
                kind: values - galaxies.extinction
                for kind, values in by_kind.items()
                if kind == self.kind
            }
            for by_kind in (galaxies.mags, galaxies.limits)
        )
        return replace(galaxies, mags=mags, limits=limits)

    def read(self, galaxies: Galaxies) -> Floats:
        return self.values(measurements_of(self.corrected(galaxies), self.kind))

    def values(self, measurements: Measurements) -> Floats:
        chosen = measurements.in_bands(self.bands)
        chosen = self.softening(chosen) if self.softening else chosen
        scales = np.hstack([chosen.errors[:, self.errors], chosen.radii_arcsec[:, self.radii]])
        return np.hstack([chosen.mags, _logs(scales)], dtype="f4")

    def mags(self, values: Floats) -> Floats:
        return values[:, : len(self.bands)]

    def magnitude(self, values: Floats) -> Floats:
        return values[:, self.bands.index(self.reference_band)]

    def traits(self, values: Floats) -> Floats:
        """Return what types are judged by: colours, and log concentration if there is one."""
        colours = colours_of(self.mags(values))
        if not self.has_concentration:
            return colours
        return np.column_stack([colours, values[:, -1] - values[:, -2]])

    def features(self, values: Floats) -> Floats:
        """Return the reference magnitude, the traits, the log errors and one log radius."""
        others = values[:, len(self.bands) : -1 if self.has_concentration else None]
        return np.column_stack([self.magnitude(values), self.traits(values), others])

    def colour_variances(self, values: Floats) -> Floats:
        """Return each colour's measurement variance. An error that is not used counts as zero."""
        variances = np.zeros_like(self.mags(values))
        variances[:, self.errors] = np.exp(2 * values[:, self.error_columns])
        return variances[:, :-1] + variances[:, 1:]

    def censored(self, values: Floats) -> Floats:
        """Return copies with no flux below 1 sigma, which only some catalogues keep."""
        censored = values.copy()
        if self.softening:
            np.minimum(self.mags(values), self.softening.one_sigma_mags, out=self.mags(censored))
        return censored

    def jitter(self, values: Floats, rng: np.random.Generator) -> Floats:
        """Return copies with a little more noise, and errors from a slightly different depth."""
        jittered, columns = values.copy(), np.s_[:, self.error_columns]
        errors = np.minimum(np.exp(values[columns]), _MOST_JITTERED_ERROR_MAG)
        jittered[:, self.errors] += _JITTER_SHARE * errors * rng.standard_normal(errors.shape, "f4")
        jittered[columns] += _JITTER_LOG_ERROR * rng.standard_normal((len(values), 1), "f4")
        return jittered

    def spoil(self, values: Floats, rng: np.random.Generator) -> Floats:
        """Return copies in which one band is wrong, as after a failed deblend or a cosmic ray."""
        spoiled, rows = values.copy(), np.arange(len(values))
        band = rng.integers(len(self.bands), size=len(rows))
        shift = np.clip(_SPOILED_MAG * rng.standard_t(3, len(rows)), -5, 5)
        spoiled[rows, band] += shift
        growth = 0.5 * shift + 0.4 * np.abs(rng.standard_normal(len(rows)))
        for column, index in enumerate(self.errors, start=len(self.bands)):
            spoiled[:, column] += np.where(band == index, growth, 0)
        return spoiled


def _known_columns(values: Floats, least_share: float) -> tuple[int, ...]:
    return tuple(np.flatnonzero(np.isfinite(values).mean(axis=0) >= least_share).tolist())


def _logs(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))
