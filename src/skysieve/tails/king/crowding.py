"""Where a catalogue has lost a cluster's stars to crowding, and which stars it still has there."""

import numpy as np

from skysieve.arrays import Floats
from skysieve.tails.king.counts import Counted
from skysieve.tails.king.fit import Annuli, deviance_residuals

# Above the usual 3, since every annulus is tried.
_CROWDING_SIGMA = 3.5
# Losses fade out slowly, beyond the radius at which they are plain.
_CROWDING_MARGIN = 1.4
# A zone's share of faint stars is then known to 18% of its usual value.
_LEAST_ZONE = 60
# Faint stars are scarce below this part of their usual share.
_SCARCE_FAINT_SHARE = 0.7
# Stars 8 arcsec apart. Gaia starts to lose them at twice this density, and in a sparser centre
# faint stars are scarce because the heavy ones have sunk.
_CROWDED_PER_ARCMIN2 = 50
# Where stars are being lost, the brightest third of those left are taken to be all there.
_WHOLE_SHARE = 1 / 3
# Of the crowded radius. At each, fainter stars join the fit.
_GROUP_STARTS = 0, 0.2, 0.45


def whole_groups(counted: Counted, annuli: Annuli) -> tuple[Floats, Floats]:
    """Return faint limits, brightest first, and the radius beyond which each group is complete.

    The last limit is infinite, and its radius is 0 unless the centre is crowded.
    """
    faint_loss = _faint_loss_radius(counted, annuli)
    crowded = _CROWDING_MARGIN * max(_turnover_radius(annuli), faint_loss)
    limits, starts = [-np.inf], []
    order = np.argsort(counted.radius)
    radius, mag = counted.radius[order], counted.mag[order]
    # Around a hole even bright stars are lost, and none are left to show by how much.
    whole_centre = counted.areas(np.r_[0, crowded / 4])[0] > 0.8 * np.pi * (crowded / 4) ** 2
    by_groups = faint_loss and whole_centre
    # Where bright stars carry the profile inward, a wider margin costs little.
    crowded *= _CROWDING_MARGIN if by_groups else 1
    for start in crowded * np.array(_GROUP_STARTS if by_groups else []):
        zone = mag[np.searchsorted(radius, start) :][: 2 * _LEAST_ZONE]
        limit = float(np.nanquantile(zone, _WHOLE_SHARE))
        # Stars that are seen only in the centre could not be tied to the rest of the profile.
        if np.sum((mag > limits[-1]) & (mag <= limit) & (radius > start)) < _LEAST_ZONE:
            continue
        own = counted.annuli(counted.derived_edges(), (limits[-1], limit))
        starts.append(min(max(start, _CROWDING_MARGIN * _turnover_radius(own)), crowded))
        limits.append(limit)
    return np.array([*limits[1:], np.inf]), np.array([*starts, crowded])


def _turnover_radius(annuli: Annuli) -> float:
    """A cluster's density never falls inward. Where the counts do, return the end of their peak."""
    stars, area = np.r_[0, np.cumsum(annuli.counts)], np.r_[0, np.cumsum(annuli.areas)]
    # Compare everything within each radius with the next three annuli.
    inner, inner_area = stars[1:-3], area[1:-3]
    outer, outer_area = stars[4:] - inner, area[4:] - inner_area
    mean = (inner + outer + 1e-9) / (inner_area + outer_area)
    deficit = deviance_residuals(inner, mean * inner_area)
    sigma = np.hypot(deficit, deviance_residuals(outer, mean * outer_area))
    falls = (deficit < 0) & (sigma > _CROWDING_SIGMA)
    if not falls.any():
        return 0.0
    peak = np.argmax((outer - np.sqrt(outer)) / outer_area)
    return float(annuli.edges[peak + 2, 1]) if peak >= np.argmax(falls) else 0.0


def _faint_loss_radius(counted: Counted, annuli: Annuli) -> float:
    """Crowding hides faint stars first. Return the radius out to which it makes them scarce."""
    far = annuli[len(annuli) * 3 // 4 :]
    dominated = (
        annuli.counts - np.sqrt(annuli.counts)
        > 2.5 * far.counts.sum() / far.areas.sum() * annuli.areas
    )
    inside = np.flatnonzero(counted.radius < annuli.edges[dominated, 1].max(initial=0))
    if len(inside) < 4 * _LEAST_ZONE:
        return 0.0
    inside = inside[np.argsort(counted.radius[inside])]
    mags = counted.mag[inside]
    # The outermost members set the standard: a third of them are fainter than this.
    standard = mags[-len(mags) // 4 :]
    limit = float(np.nanquantile(standard, 2 / 3))
    radius, stars = 0.0, 0
    for zone in np.array_split(np.arange(len(inside)), min(len(inside) // _LEAST_ZONE, 10)):
        share, error = 3 * np.mean(mags[zone] > limit), np.sqrt(2 / len(zone) + 2 / len(standard))
        if share > _SCARCE_FAINT_SHARE or (not radius and share > 1 - _CROWDING_SIGMA * error):
            break
        radius, stars = float(counted.radius[inside[zone[-1]]]), zone[-1] + 1
    if not radius:
        return 0.0
    # Mass segregation makes faint stars scarce too, but needs no crowd and leaves no hollow.
    area = counted.areas(np.array([0, radius]))[0]
    packed = stars > (_CROWDED_PER_ARCMIN2 - counted.field.field_density_deg2 / 3600) * area
    hollow = _turnover_radius(counted.annuli(counted.derived_edges(), (limit, np.inf)))
    return radius if packed or hollow else 0.0
