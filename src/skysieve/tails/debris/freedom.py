"""How far, and how smoothly, the data may move each of a guide's functions."""

from dataclasses import dataclass

import numpy as np

from skysieve.arrays import Floats


@dataclass(frozen=True)
class Freedom:
    """A Gaussian process along phi1. Every figure is 1 sigma, in the function's own unit."""

    constant: float = 0.0
    slope: float = 0.0
    """Per degree."""
    wiggles: tuple[tuple[float, float], ...] = ()
    """Each has a height, and a length in degrees."""

    def basis(self, phi1: Floats) -> Floats:
        """Return (nodes, terms), for coefficients that are independent unit Gaussians.

        With no `constant`, the function is 0 at the origin, as a tail's is at its cluster.
        """
        places = np.append(phi1, 0)[:, None]
        terms = [self.constant + 0 * places] * bool(self.constant)
        terms += [self.slope * places] * bool(self.slope)
        for height, length in self.wiggles:
            # Bumps this far apart and this high add up to an even variance of height squared.
            centres = np.arange(phi1[0] // length, phi1[-1] / length + 1) * length
            terms.append(0.95 * height * np.exp(-np.square((places - centres) / length / 1.1)))
        basis = np.hstack([np.empty((len(places), 0)), *terms])
        return np.asarray(basis[:-1] - basis[-1] * (not self.constant))


Freedoms = dict[str, Freedom]
"""By field of `Warp`. One that is left out stays 0."""

# What the family of sprays leaves uncertain, once the likeliest has been picked.
SPRAYED: Freedoms = {
    "log_density": Freedom(1.5, 0, ((0.4, 3.0),)),
    "across": Freedom(0, 0.03, ((0.08, 4.0),)),
    "log_width": Freedom(0.25, 0, ((0.15, 5.0),)),
    "motion1": Freedom(0.03, 0.012, ((0.04, 5.0),)),
    "motion2": Freedom(0.03, 0.012, ((0.04, 5.0),)),
    "log_dispersion": Freedom(0.25),
    "modulus": Freedom(0, 0.008),
    "faintness": Freedom(0.3),
    "log_wings": Freedom(1.0),
}
# For debris that no spray describes.
FREE: Freedoms = {
    "log_density": Freedom(1.5, 0, ((0.7, 2.5),)),
    "across": Freedom(0, 0.08, ((0.6, 6.0), (0.05, 2.0))),
    "log_width": Freedom(0.6, 0, ((0.35, 4.0),)),
    "motion1": Freedom(0.04, 0.12, ((0.15, 6.0),)),
    "motion2": Freedom(0.04, 0.12, ((0.15, 6.0),)),
    "log_dispersion": Freedom(0.9),
    "modulus": Freedom(0, 0.04, ((0.05, 6.0),)),
    "faintness": Freedom(0.3),
}
