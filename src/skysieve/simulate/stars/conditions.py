"""The built-in survey's sky: footprint, holes, dust, depth and the field's gradients."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.config.simulation import SURVEY_DEC, SURVEY_RA
from skysieve.simulate.stars.area import PIXEL_DEG, Area, HoleKind, Holes
from skysieve.simulate.stars.photometry import EXTINCTION, R_BAND, REFERENCE_EBV
from skysieve.sky.projection import Projection, separation_deg

PAL5_PLANE = Projection(229.022, -0.112)
M5_PLANE = Projection(229.638, 2.081)

AREA = Area(SURVEY_RA, SURVEY_DEC)
ROWS, COLUMNS = AREA.shape
PIXEL_RA, PIXEL_DEC = AREA.centres(*np.indices(AREA.shape, sparse=True))
_AT_CLUSTER = AREA.pixel_of(np.array(PAL5_PLANE.ra), np.array(PAL5_PLANE.dec))

_GALACTIC_POLE = (192.859, 27.128)
# SDSS scans stripes 2.5 deg wide, each of twelve camera columns. Stripe 0 is on the equator.
_STRIPE_DEG = 2.5
_SCANLINES = 12
_EAST_END_OF_STRIPE = {
    -1: 235.0,
    0: 251.0,
    1: 240.0,
    2: 243.0,
    3: 245.5,
    4: 243.0,
    5: 240.0,
    6: 238.0,
}
_SOUTH_EDGE_DEC = -3.2
_BRIGHT_STARS_PER_DEG2 = 0.5
# Rows of RA, Dec and radius: M5's crowded centre, and a bright star on the north-east tail.
_FIXED_HOLES = ((M5_PLANE.ra, M5_PLANE.dec, 0.085), (232.33, 2.5, 0.14))


def _random_field(rng: np.random.Generator, slope: float, largest_deg: float) -> Floats:
    """Return a Gaussian image of unit variance, with a power-law spectrum."""
    frequency = np.hypot(
        np.fft.fftfreq(ROWS, PIXEL_DEG)[:, np.newaxis], np.fft.rfftfreq(COLUMNS, PIXEL_DEG)
    )
    amplitude = np.hypot(frequency, 1 / largest_deg) ** (-slope / 2)
    image = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((ROWS, COLUMNS))) * amplitude)
    return np.asarray((image - image.mean()) / image.std())


def _scanline(ra: Floats, dec: Floats) -> Ints:
    """Number the camera columns from the south. Off the equator, the stripes slope."""
    across = dec * (1 + 0.003 * (ra - PAL5_PLANE.ra)) / _STRIPE_DEG + 2.5
    return np.asarray(np.clip(across * _SCANLINES, 0, 10 * _SCANLINES - 1), np.intp)


@dataclass(frozen=True)
class Conditions:
    """The images are of `AREA`. Coordinates are those before any move."""

    east_ends: Floats
    """The RA at which each scan line stops."""
    holes: Holes
    ebv: Floats
    """The dust map, as the catalogue gives it."""
    ebv_error: Floats
    """True minus mapped E(B-V), which dereddening leaves behind."""
    shallower_mag: Floats
    """Depth lost to dust and weather, relative to the cluster's position."""
    density: dict[str, Floats]
    """Each kind of source's surface density, as a multiple of its nominal value."""

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        stripes = np.arange(10 * _SCANLINES) // _SCANLINES - 2
        ends = np.array([_EAST_END_OF_STRIPE.get(stripe, 0.0) for stripe in stripes.tolist()])
        # A stripe is two interleaved scans, which stop at different places.
        scans = 2 * (stripes + 2) + np.arange(len(stripes)) % 2
        ends += rng.uniform(-0.5, 0.5, scans.max() + 1)[scans]
        weather = rng.normal(0, 0.08, 10)[stripes + 2] + rng.normal(0, 0.04, scans.max() + 1)[scans]

        latitude = 90 - separation_deg(*_GALACTIC_POLE, PIXEL_RA, PIXEL_DEC)
        lower = latitude[_AT_CLUSTER] - latitude
        cirrus = 0.3 * _random_field(rng, 2.8, 8)
        near_cluster = np.exp(-0.5 * (PAL5_PLANE.distance_deg(PIXEL_RA, PIXEL_DEC) / 3) ** 2)
        cirrus -= cirrus[_AT_CLUSTER] * near_cluster
        ebv = REFERENCE_EBV * np.exp(lower / 40 - PIXEL_DEC / 20 + cirrus)
        shallower = EXTINCTION[R_BAND] * ebv + weather[_scanline(PIXEL_RA, PIXEL_DEC)]

        clustering = np.exp(0.35 * _random_field(rng, 1.2, 3))
        across_sagittarius = (PIXEL_DEC + 0.5 * (PIXEL_RA - 220)) / 2.8
        density = {
            "disc": np.exp(lower / 22),
            "halo": np.exp(lower / 35),
            "quasar": np.ones_like(lower),
            "compact galaxy": clustering / clustering.mean(),
            "sagittarius": np.exp(-0.5 * across_sagittarius**2),
        }
        return cls(
            ends,
            _draw_holes(rng),
            ebv.astype(np.float32),
            (0.1 * ebv * _random_field(rng, 2.0, 2)).astype(np.float32),
            (shallower - shallower[_AT_CLUSTER]).astype(np.float32),
            density,
        )

    def scanned(self, ra: Floats, dec: Floats) -> Bools:
        """Whether each point is within the survey's outline."""
        inside = (ra >= SURVEY_RA[0]) & (dec > _SOUTH_EDGE_DEC) & (dec < SURVEY_DEC[1])
        return inside & (ra < self.east_ends[_scanline(ra, dec)])


def _draw_holes(rng: np.random.Generator) -> Holes:
    count = round(_BRIGHT_STARS_PER_DEG2 * ROWS * COLUMNS * PIXEL_DEG**2)
    bright_stars = HoleKind(count, 0.45, lambda n: np.minimum(0.02 * (1 + rng.pareto(1.8, n)), 0.2))
    lost_frames = HoleKind(40, 1.0, lambda n: 0.075 * rng.integers(1, 8, n))
    return Holes.draw(AREA, PAL5_PLANE, bright_stars, lost_frames, rng, _FIXED_HOLES)
