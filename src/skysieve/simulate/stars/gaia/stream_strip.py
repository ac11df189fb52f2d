"""A long strip of sky with a stream in it, and no cluster."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skysieve.arrays import Floats
from skysieve.errors import InputError
from skysieve.simulate.populations import FIELD, M13
from skysieve.simulate.stars.conditions import PAL5_PLANE
from skysieve.simulate.stars.gaia.cluster_field import DEBRIS
from skysieve.simulate.stars.gaia.milky_way import GALAXY_PARTS, galactic_field, scatter_over
from skysieve.simulate.stars.gaia.observing import (
    GaiaSky,
    as_catalog,
    thinned_by_distance,
    with_blanks,
    with_light,
)
from skysieve.simulate.stars.gaia.space import (
    SUN_KMS,
    TO_GALACTIC,
    Patch,
    direction_of,
    modulus_to_kpc,
    seen_from_the_sun,
    sky_axes,
)
from skysieve.simulate.stars.photometry import BANDS, magnitude_errors
from skysieve.tails.astrometry.motion import KMS_PER_MAS_YR_KPC

_STEP_DEG = 0.1
_M13_MODULUS = 14.35
_MOST_BATCHES = 20
Motion = tuple[float, float]


@dataclass(frozen=True)
class TrueStream:
    """Places are the strip's longitude, which is 0 in its middle. The defaults are like GD-1."""

    stars: int = 1000
    """Exactly this many are catalogued, with those of the spur."""
    span: float = 0.9
    """The share of the strip's length that it runs along."""
    width_deg: float = 0.2
    bow_deg: float = 1.5
    """How far its middle lies from the line between its ends."""
    distance_kpc: float = 9.0
    modulus_per_deg: float = 0.01
    speed_kms: float = -280.0
    """Along the track, in the Galaxy's frame. The Sun's reflex is added."""
    motions: tuple[Motion, Motion, Motion] | None = None
    """In place of the speed: mas/yr along and across the strip, at the start, middle and end."""
    dispersion_kms: float = 3.0
    gaps: tuple[tuple[float, float, float], ...] = ()
    """Rows of place, Gaussian length in degrees, and the share of stars lost at the centre."""
    spur: tuple[float, float, float, float] | None = None
    """Where it leaves the track, where it ends, its offset there, and its share of the stars."""

    def latitude_deg(self, patch: Patch, along: Floats) -> Floats:
        return np.asarray(self.bow_deg * (0.5 - self._share(patch, along) ** 2))

    def relative_density(self, patch: Patch, along: Floats) -> Floats:
        """It fades over the last twentieth at each end."""
        density: Floats = np.clip(10 * (1 - np.abs(self._share(patch, along))), 0, 1)
        for place, length, depth in self.gaps:
            density *= 1 - depth * np.exp(-0.5 * ((along - place) / length) ** 2)
        return density

    def vectors(self, patch: Patch, along: Floats, offset: Floats | float) -> tuple[Floats, Floats]:
        """Return the heliocentric position and mean velocity, at an offset in latitude."""
        distance = self.distance_kpc * 10 ** (self.modulus_per_deg * along / 5)
        latitude = self.latitude_deg(patch, along)
        position = distance * patch.directions(along, latitude + offset)
        if self.motions:
            fit = np.polynomial.polynomial.polyfit([-1, 0, 1], self.motions, 2)
            motion = np.polynomial.polynomial.polyval(self._share(patch, along), fit)
            local = (sky_axes(along, latitude + offset)[1:] * motion[:, None]).sum(axis=0)
            return position, KMS_PER_MAS_YR_KPC * distance * (patch.rotation @ local)
        ahead = patch.directions(along + 1e-4, self.latitude_deg(patch, along + 1e-4))
        forward = ahead * 10 ** (self.modulus_per_deg * 1e-4 / 5) - patch.directions(
            along, latitude
        )
        forward /= np.linalg.norm(forward, axis=0)
        return position, self.speed_kms * forward - TO_GALACTIC.T @ SUN_KMS

    def tracers(self, patch: Patch, count: int, rng: np.random.Generator) -> pd.DataFrame:
        along = self.span * patch.length_deg * (rng.random(count) - 0.5)
        along = along[rng.random(count) < self.relative_density(patch, along)]
        offset, in_spur = rng.normal(0, self.width_deg, len(along)), np.zeros(len(along), bool)
        if self.spur:
            start, end, reach, share = self.spur
            in_spur = rng.random(len(along)) < share
            out = rng.random(in_spur.sum())
            along[in_spur] = start + out * (end - start)
            offset[in_spur] += reach * np.sqrt(out)
        position, velocity = self.vectors(patch, along, offset)
        stars = seen_from_the_sun(position, rng.normal(velocity, self.dispersion_kms))
        return stars.assign(component=np.where(in_spur, "spur", "stream"))

    def _share(self, patch: Patch, along: Floats) -> Floats:
        return 2 * along / (self.span * patch.length_deg)


def stream_strip(
    seed: int = 0,
    patch: Patch | None = None,
    stream: TrueStream | None = None,
    density: float = 1.0,
    astrometry: bool = True,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a catalogue with its truth columns, and the true track every 0.1 deg.

    The default patch is 60 by 8 deg, at high latitude. `density` multiplies the field. Without
    `astrometry`, the stars have SDSS's dereddened ugriz to r = 22.
    """
    patch, stream = patch or Patch(165, 48, 60, 8, 55), stream or TrueStream()
    if not (patch.breadth_deg and 0 < patch.length_deg <= 180 and 0 < patch.breadth_deg <= 40):
        raise InputError("A strip needs a length of up to 180 deg, and a breadth of up to 40.")
    for_sky, for_field, for_stream, for_order = np.random.default_rng(seed).spawn(4)
    sky, holes = GaiaSky.draw(for_sky), patch.draw_holes(for_sky)

    def observed(stars: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        stars = stars[patch.covers(stars, holes)]
        if not astrometry:
            return stars
        return with_blanks(sky.measured(sky.found(sky.reddened(stars), rng), rng), rng)

    if astrometry:
        field = galactic_field(patch, density, for_field)
    else:
        field = pd.concat(_sdss_field(patch, density, for_field), ignore_index=True)
    parts, wanted = [observed(field, for_field)], stream.stars
    while wanted > 0:
        if len(parts) > _MOST_BATCHES:
            raise InputError("Too little of the stream is inside the strip and above its limit.")
        stars = stream.tracers(patch, 4 * stream.stars + 100, for_stream)
        if astrometry:
            stars = with_light(thinned_by_distance(stars, DEBRIS, for_stream), DEBRIS, for_stream)
        else:
            stars = _with_sdss_light(stars, for_stream)
        parts.append(observed(stars, for_stream)[:wanted])
        wanted -= len(parts[-1])

    half = stream.span * patch.length_deg / 2
    along = np.linspace(-half, half, round(2 * half / _STEP_DEG) + 1)
    track = seen_from_the_sun(*stream.vectors(patch, along, 0.0))
    track = track.rename(columns=lambda name: name.removeprefix("true_")).assign(
        along_deg=along,
        across_deg=stream.latitude_deg(patch, along),
        distance_kpc=modulus_to_kpc(track["true_modulus"]),
        width_deg=stream.width_deg,
        relative_density=stream.relative_density(patch, along),
    )
    id_column = "source_id" if astrometry else "objID"
    return as_catalog(pd.concat(parts, ignore_index=True), for_order, id_column), track


def _sdss_columns(mags: Floats) -> dict[str, Floats]:
    names = [f"{kind}_{band}" for kind in ("dered", "err") for band in BANDS]
    return dict(zip(names, np.hstack([mags, magnitude_errors(mags)]).T, strict=True))


def _sdss_field(patch: Patch, density: float, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
    """Scale each kind from its density at Pal 5, as the Galaxy's counts change over the sky."""
    at_pal5 = sky_axes([PAL5_PLANE.ra], [PAL5_PLANE.dec])[0]
    directions = np.hstack([at_pal5, patch.directions(*patch.cells()[:2])])
    for kind in dict.fromkeys(branch.kind for branch in FIELD.branches):
        parts = [part.per_deg2(directions) for part in GALAXY_PARTS if kind in part.name]
        counts = np.sum(parts, axis=(0, 2)) if parts else np.ones(directions.shape[1])
        population = FIELD.only(kind)
        per_deg2 = density * population.total * counts[1:, None] / counts[0]
        ra, dec = direction_of(scatter_over(patch, per_deg2, rng)[0])
        columns = _sdss_columns(population.sample(len(ra), rng))
        yield pd.DataFrame({"ra": ra, "dec": dec, **columns, "component": kind})


def _with_sdss_light(stars: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """M13's stars, moved to each tracer's distance in steps of 0.02 mag."""
    steps = np.round((stars["true_modulus"].to_numpy() - _M13_MODULUS) / 0.02)
    mags, visible = np.empty((len(stars), len(BANDS)), np.float32), np.empty(len(stars))
    for step in np.unique(steps):
        population, rows = M13.farther(0.02 * step), steps == step
        mags[rows], visible[rows] = population.sample(rows.sum(), rng), population.total
    kept = np.flatnonzero(visible.max() * rng.random(len(stars)) < visible)
    return stars.assign(**_sdss_columns(mags)).take(kept)
