"""Which measurements a model uses, and how they become the inputs of its networks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import usual_reference_band
from skysieve.errors import InputError
from skysieve.photoz.measurements import RADII, Measurements, colours_of

_SPOILED_MAG = 0.4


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

    @classmethod
    def choose(
        cls, measured: Measurements, reference_band: str | None, use_errors: bool, use_sizes: bool
    ) -> Self:
        """Use what most galaxies have, since one that lacks any input cannot be trained on."""
        bands = tuple(measured.bands[index] for index in _known_columns(measured.mags, 0.5))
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
        chosen = chosen[chosen.complete] if chosen.complete.any() else chosen
        errors = _known_columns(_logs(chosen.errors), 0.8) if use_errors else ()
        radii = _known_columns(_logs(chosen.radii_arcsec), 0.8) if use_sizes else ()
        return cls(measured.kind, bands, reference_band, errors, radii)

    @property
    def names(self) -> list[str]:
        errors = [f"{self.bands[index]} error" for index in self.errors]
        return [*self.bands, *errors, *(RADII[index] for index in self.radii)]

    @property
    def has_concentration(self) -> bool:
        return len(self.radii) == len(RADII)

    def values(self, measurements: Measurements) -> Floats:
        chosen = measurements.in_bands(self.bands)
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
        variances, first = np.zeros_like(self.mags(values)), len(self.bands)
        variances[:, self.errors] = np.exp(2 * values[:, first : first + len(self.errors)])
        return variances[:, :-1] + variances[:, 1:]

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
