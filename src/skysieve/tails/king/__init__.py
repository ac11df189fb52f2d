"""A cluster's King profile: which stars are counted, and what the fit can honestly claim."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.config.king import KingFitSettings, LikelihoodKingSettings, PaperKingSettings
from skysieve.tails.field import Field
from skysieve.tails.king.counts import Counted, better_centre, crowded_radius
from skysieve.tails.king.fit import CORE, TIDAL, Annuli, KingFit, deviance_residuals
from skysieve.tails.king_result import KingResult, Radius
from skysieve.tails.scores import Scores

logger = logging.getLogger(__name__)

# A radius is reported only if the counts bound it on both sides at this level.
_LIMIT_SIGMAS = 2.0
# Three more than the model has parameters.
_LEAST_ANNULI = 8
# Strict, since the best of many radii is taken.
_LEAST_CLUSTER_SIGMA = 5
# Two for each of King's three parameters.
_LEAST_ANNULI_ON_CLUSTER = 6


def measure_king(
    stars: Stars,
    scores: Scores,
    sky: Field,
    method: PaperKingSettings | LikelihoodKingSettings,
    settings: KingFitSettings | None = None,
) -> KingResult:
    """Fit the likely members among `stars`, which must be all that lie on `sky.core_coverage`."""
    settings = settings or KingFitSettings()
    if isinstance(method, PaperKingSettings):
        likely, edges = scores.probability > method.min_probability, np.array(method.edges_arcmin)
        selection = f"stars with a membership probability above {method.min_probability:g}"
    else:
        likely, edges = scores.weight >= method.min_weight, None
        selection = f"stars with a cluster-to-field density ratio of at least {method.min_weight:g}"
    if settings.faint_limit_mag is not None:
        likely &= stars.cut_mag <= settings.faint_limit_mag
        selection += f", down to magnitude {settings.faint_limit_mag:g}"
    result = replace(fit_king(stars[likely], sky, edges, settings), selection=selection)
    logger.info("Core radius %s; tidal radius %s.", result.core.describe(), result.tidal.describe())
    for note in result.notes:
        logger.info(note)
    return result


def fit_king(
    stars: Stars,
    sky: Field,
    edges_arcmin: Floats | None = None,
    settings: KingFitSettings | None = None,
) -> KingResult:
    """Fit all of `stars`, in the given annuli or in ones derived from the data."""
    settings = settings or KingFitSettings()
    notes: list[str] = []
    counted = Counted.of(stars, sky)
    fine = counted.annuli(counted.derived_edges())
    inner = settings.inner_radius_arcmin
    if problem := _too_little(fine):
        return _unfitted(fine, problem, notes)
    centre: Floats = np.zeros(2)
    if fine.edges[0, 0] == 0 and not inner:
        counted, centre = _recentred(counted, fine)
    if centre.any():
        fine = counted.annuli(counted.derived_edges())
        notes.append(
            f"The stars' own centre lies {np.hypot(*centre):.1f} arcmin from tails.cluster, and "
            "the profile is measured about it."
        )
    crowded = crowded_radius(counted, fine) if inner is None else 0.0
    if crowded:
        notes.append(
            f"Stars are missing near the centre, as crowding would cause, so the fit starts at "
            f"{crowded:.1f} arcmin. Any loss farther out would go unseen."
        )
    start, annuli = (inner or crowded) - 1e-6, fine
    if edges_arcmin is not None and _spans_cluster(edges_arcmin, start, counted):
        annuli = counted.annuli(edges_arcmin)
    elif edges_arcmin is not None:
        notes.append("The set annuli do not span this cluster, so they were derived from the data.")
    fitted = annuli.edges[:, 0] >= start
    if problem := _too_little(annuli[fitted]):
        return _unfitted(annuli, problem, notes)

    fit = KingFit(annuli[fitted], settings.allow_for_tails)
    core, tidal = _core_radius(fit, crowded), _tidal_radius(fit)
    notes += [each.reason for each in (core, tidal) if each.reason]
    notes += _cautions(fit, tidal)
    ra, dec = sky.projection.to_sky(*centre / 60)
    derived = _derive(fit, core, tidal) | {"centre_ra": float(ra), "centre_dec": float(dec)}
    profile = _profile(annuli, fitted) | {"model_stars": annuli.expected(fit.model)}
    return KingResult(core, tidal, profile, "all stars", tuple(notes), fit.model, derived)


def _spans_cluster(edges: Floats, start: float, counted: Counted) -> bool:
    annuli, size = counted.annuli(edges), 60 * counted.field.cluster_radius_deg
    annuli = annuli[annuli.edges[:, 0] >= start]
    inside = np.sum(annuli.radii < size)
    return bool(
        edges[0] < 0.4 * size and inside >= _LEAST_ANNULI_ON_CLUSTER and len(annuli) - inside >= 2
    )


def _too_little(annuli: Annuli) -> str | None:
    if len(annuli) < _LEAST_ANNULI:
        return f"No King profile was fitted: only {len(annuli)} annuli have usable sky."
    within, area = np.cumsum(annuli.counts), np.cumsum(annuli.areas)
    even = (within[-1] + 1e-9) * area / area[-1]
    if deviance_residuals(within, even).max() < _LEAST_CLUSTER_SIGMA:
        return f"No King profile was fitted: the {within[-1]:.0f} counted stars show no clear peak."
    return None


def _unfitted(annuli: Annuli, reason: str, notes: list[str]) -> KingResult:
    radius, profile = Radius(reason=reason), _profile(annuli, np.zeros(len(annuli), bool))
    return KingResult(radius, radius, profile, "all stars", (*notes, reason))


def _recentred(counted: Counted, annuli: Annuli) -> tuple[Counted, Floats]:
    """Return the stars about their own centre, and its offset. A wrong one inflates the core."""
    centre = np.zeros(2)
    for _ in range(3):
        shift = better_centre(counted, KingFit(annuli, with_tails=False).model)
        if not any(shift):
            break
        centre += np.multiply(shift, counted.pixel_arcmin)
        counted = counted.shifted(*shift)
        annuli = counted.annuli(counted.derived_edges())
    return counted, centre


def _measured(fit: KingFit, radius: int) -> Radius:
    low, high = fit.bound(radius, -1), fit.bound(radius, 1)
    if low is None or high is None:
        return Radius(reason="The likelihood has no single peak.")
    return Radius(fit.model[radius], (low, high))


def _core_radius(fit: KingFit, crowded: float) -> Radius:
    low, high = fit.bound(CORE, -_LIMIT_SIGMAS), fit.bound(CORE, _LIMIT_SIGMAS)
    first, core = float(fit.annuli.edges[0, 0]), fit.model.core_radius
    # Losses just outside a crowded centre flatten the profile, and would pass for a core.
    if first > 2 * core or 3 * crowded > (low or 0):
        reason = f"The core is not seen: the usable counts start at {first:.1f} arcmin."
        return Radius(upper_limit=high and max(high, first), reason=reason)
    if low is None or high is None:
        reason = f"The counts from {first:.1f} arcmin outward do not fix the core radius."
        return Radius(lower_limit=low, upper_limit=high, reason=reason)
    return _measured(fit, CORE)


def _tidal_radius(fit: KingFit) -> Radius:
    outer = float(fit.annuli.edges[-1, 1])
    low, high = fit.bound(TIDAL, -_LIMIT_SIGMAS), fit.bound(TIDAL, _LIMIT_SIGMAS, end=outer)
    if high is None:
        reason = f"The cluster's edge is not seen within the {outer:.0f} arcmin that were counted."
        return Radius(lower_limit=low and min(low, outer), reason=reason)
    if low is None:
        return Radius(upper_limit=high, reason="The counts cannot tell the cluster from its tails.")
    return _measured(fit, TIDAL)


def _background_is_known(fit: KingFit) -> bool:
    return fit.model.background > min(3 * fit.background_error, 0.9 * fit.outer_density)


def _cautions(fit: KingFit, tidal: Radius) -> Iterator[str]:
    if fit.inflation > 1:
        yield (
            f"A King profile fits poorly (reduced chi-squared {fit.misfit:.1f}), so the errors "
            f"are widened {fit.inflation:.1f} times, and the radii depend on the range fitted."
        )
    if not _background_is_known(fit):
        yield (
            "The counts still fall at the last annulus, so the background is only known to be "
            f"below {fit.outer_density:.2g} per square arcmin."
        )
    if tidal.value and tidal.error and fit.with_tails:
        plain = KingFit(fit.annuli, with_tails=False).model.tidal_radius
        if plain > tidal.value + 2 * tidal.error:
            yield (
                "The tidal radius depends on which stars are put down to tails, beyond its stated "
                f"error. With no term for tails, the best fit is {plain:.3g} arcmin."
            )


def _derive(fit: KingFit, core: Radius, tidal: Radius) -> dict[str, float | None]:
    model = fit.model
    derived: dict[str, float | None] = {"reduced_chi_squared": fit.misfit}
    if _background_is_known(fit):
        derived["background_arcmin2"] = model.background
        # Uneven tails trade against the background, by up to their own density far out.
        doubt = fit.outer_density - model.background
        derived["background_arcmin2_error"] = float(np.hypot(fit.background_error, doubt))
    if core.value:
        derived["central_density_arcmin2"] = model.central_density
        derived["central_density_arcmin2_error"] = model.central_density * fit.error(
            (0, 0, 1, 0, 0)
        )
    if core.value and tidal.value:
        ratio = tidal.value / core.value
        derived["concentration"] = ratio
        derived["concentration_error"] = ratio * fit.error((-1, 1, 0, 0, 0))
        derived["k_arcmin2"] = model.k
    return derived


def _profile(annuli: Annuli, fitted: Bools) -> dict[str, Any]:
    return {
        "inner_arcmin": annuli.edges[:, 0],
        "outer_arcmin": annuli.edges[:, 1],
        "radius_arcmin": annuli.radii,
        "stars": annuli.counts.astype(int),
        "area_arcmin2": annuli.areas,
        "density_arcmin2": annuli.counts / annuli.areas,
        "fitted": fitted,
    }
