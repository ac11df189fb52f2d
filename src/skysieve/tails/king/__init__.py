"""A cluster's King profile: which stars are counted, and what the fit can honestly claim."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.config.king import KingFitSettings, LikelihoodKingSettings, PaperKingSettings
from skysieve.tails.field import Field
from skysieve.tails.king.counts import Counted
from skysieve.tails.king.fit import TAIL_RADIUS, Annuli, ProfileFit, Range, deviance_residuals
from skysieve.tails.king.profile import KING, NO_TAILS, RadialProfile, too_little
from skysieve.tails.king_result import KingResult, Measured
from skysieve.tails.scores import Scores

logger = logging.getLogger(__name__)

# Two for each of King's three parameters.
_LEAST_ANNULI_ON_CLUSTER = 6
# Twice the log of the likelihood ratio that stars beyond the edge reach by chance once in 20.
_ENVELOPE_GAIN = 2.7
# Such stars are seen to die away if they are followed for this many tidal radii, and by then add
# no more than this share to the field.
_LEAST_FOLLOWED, _MOST_ABOVE_FIELD = 2.2, 1 / 3
# Nearly every star of a crowded centre is a member. If fewer score as one, their colours are bad.
_CENTRAL_STARS, _LEAST_CENTRAL_SHARE = 100, 0.7
# The edge must lie inside the counts at 1 sigma, and within this many times their reach at 2.
_MOST_REACHES = 1.5
# A crowded core must be this many of its errors wide. Collapsed ones, blurred, reach 2.5 to 3.
_LEAST_RESOLVED = 3.2
_SURE_MEMBERSHIP = 0.9
# A radius is no edge if this share of the sure members lie beyond 1.1 times it. It is half of the
# 2% that is promised, since another study's sure members will not be quite the same stars.
_EDGE_MARGIN, _MOST_BEYOND_EDGE = 1.1, 0.01


@dataclass(frozen=True)
class KingAnalysis:
    """A King fit, with what the other measurements of structure build on."""

    result: KingResult
    stars: Counted
    """About tails.cluster, where `profile` has them about their own centre."""
    profile: RadialProfile
    fit: ProfileFit | None = None
    with_tails: bool = False

    def refit(self, held: dict[int, float]) -> ProfileFit:
        """Fit another model, in which the tails thin out from where they did in this one."""
        assert self.fit is not None
        tails = {TAIL_RADIUS: self.fit.model.tidal_radius} if self.with_tails else NO_TAILS
        return self.profile.fit(tails | held)


def measure_king(
    stars: Stars,
    scores: Scores,
    sky: Field,
    method: PaperKingSettings | LikelihoodKingSettings,
    settings: KingFitSettings | None = None,
    membership: Floats | None = None,
    tails_traced: bool = False,
) -> KingAnalysis:
    """Fit the likely members among `stars`, which must be all that lie on `sky.core_coverage`.

    The scores know nothing of position. `membership` does, so it only tells the field's density
    and checks the cluster's edge.
    """
    settings = settings or KingFitSettings()
    if isinstance(method, PaperKingSettings):
        likely, edges = scores.probability > method.min_probability, np.array(method.edges_arcmin)
        selection = f"stars with a membership probability above {method.min_probability:g}"
    else:
        likely, edges = scores.weight >= method.min_weight, None
        selection = f"stars with a cluster-to-field density ratio of at least {method.min_weight:g}"
    bright = stars.cut_mag <= (
        np.inf if settings.faint_limit_mag is None else settings.faint_limit_mag
    )

    def count(chosen: Bools) -> Counted:
        return Counted.of(stars[chosen], sky, None if membership is None else membership[chosen])

    profile = RadialProfile.of(counted := count(likely & bright), settings)
    if len(profile.limits) > 1:
        central = np.argsort(sky.projection.distance_deg(stars.ra, stars.dec))[:_CENTRAL_STARS]
        if likely[central].mean() < _LEAST_CENTRAL_SHARE:
            selection = "all stars, since crowding spoils the scores of those at the centre"
            profile = RadialProfile.of(counted := count(bright), settings)
    if settings.faint_limit_mag is not None:
        selection += f", down to magnitude {settings.faint_limit_mag:g}"
    king = _analyse(counted, profile, edges, settings, tails_traced)
    result = replace(king.result, selection=selection)
    logger.info("Core radius %s; tidal radius %s.", result.core.describe(), result.tidal.describe())
    for note in result.notes:
        logger.info(note)
    return replace(king, result=result)


def fit_king(
    stars: Stars,
    sky: Field,
    edges_arcmin: Floats | None = None,
    settings: KingFitSettings | None = None,
) -> KingResult:
    """Fit all of `stars`, in the given annuli or in ones derived from the data."""
    counted, settings = Counted.of(stars, sky), settings or KingFitSettings()
    return _analyse(counted, RadialProfile.of(counted, settings), edges_arcmin, settings).result


def _analyse(
    counted: Counted,
    profile: RadialProfile,
    edges: Floats | None,
    settings: KingFitSettings,
    tails_traced: bool = False,
) -> KingAnalysis:
    notes, annuli = list(profile.notes), profile.annuli
    if edges is not None and not too_little(annuli) and _spans_cluster(edges, profile):
        annuli = profile.counted.annuli(edges)
    elif edges is not None:
        notes.append("The set annuli do not span this cluster, so they were derived from the data.")
        edges = None
    if problem := too_little(annuli if len(profile.limits) > 1 else profile.whole(annuli)):
        none = Measured(reason=problem)
        result = KingResult(none, none, _columns(annuli), "all stars", (*notes, problem))
        return KingAnalysis(result, counted, profile)

    plain, tailed = profile.fit(KING | NO_TAILS, edges), profile.fit(KING, edges)
    lobes = tails_traced or profile.has_lobes(tailed)
    # Stars beyond the edge that show no axis may be tails too faint to tell, or the cluster's own.
    envelope = not lobes and plain.deviance - tailed.deviance > _ENVELOPE_GAIN
    fit = tailed if (lobes or envelope) and settings.allow_for_tails else plain
    rivals = [plain, tailed] if settings.allow_for_tails and not lobes else [fit]
    tidal = _tidal_radius(fit, profile, rivals, envelope and _falls(tailed))
    if envelope and not tidal.value:
        fit = plain
    core = core_radius(fit, profile)
    notes += [each.reason for each in (core, tidal) if each.reason]
    notes += _cautions(fit, plain, tidal, lobes)
    ra, dec = counted.field.projection.to_sky(*profile.centre_arcmin / 60)
    derived = _derive(fit, profile, core, tidal) | {
        "centre_ra": float(ra),
        "centre_dec": float(dec),
    }
    columns = _columns(annuli) | _fitted_columns(annuli, fit)
    result = KingResult(core, tidal, columns, "all stars", tuple(notes), fit.model, derived)
    return KingAnalysis(result, counted, profile, fit, lobes and fit is tailed)


def _spans_cluster(edges: Floats, profile: RadialProfile) -> bool:
    annuli = profile.whole(profile.counted.annuli(edges))
    size = 60 * profile.counted.field.cluster_radius_deg
    inside = np.sum(annuli.radii < size)
    return bool(
        edges[0] < 0.4 * size and inside >= _LEAST_ANNULI_ON_CLUSTER and len(annuli) - inside >= 2
    )


def from_logs(logs: Range, reason: str) -> Measured:
    """Return a value if its log is bounded on both sides at 2 sigma, or else what limits it has."""
    lowest, low, best, high, highest = (None if a is None else float(np.exp(a)) for a in logs)
    if lowest and low and high and highest:
        return Measured(best, (low, high))
    return Measured(lower_limit=lowest, upper_limit=highest, reason=reason)


def core_radius(fit: ProfileFit, profile: RadialProfile, name: str = "core radius") -> Measured:
    first = float(fit.annuli.edges[:, 0].min())
    reason = f"The counts from {first:.1f} arcmin outward do not fix the {name}."
    logs = fit.range(lambda model: np.log(model.core_radius))
    lowest, highest = np.exp(logs.lowest or -np.inf), logs.highest and float(np.exp(logs.highest))
    # Losses just outside a crowded centre flatten the profile, and would pass for a core.
    if first > 2 * fit.model.core_radius or (profile.crowded and 3 * first > lowest):
        reason = f"The core is not seen: the usable counts start at {first:.1f} arcmin."
        return Measured(upper_limit=highest and max(highest, first), reason=reason)
    core = from_logs(logs, reason)
    if not (profile.blur_arcmin and core.value and core.interval):
        return core
    # Crowding can only make a core look larger.
    below = float(np.hypot(core.value - core.interval[0], profile.blur_arcmin))
    if core.value < _LEAST_RESOLVED * below:
        return Measured(upper_limit=highest, reason="The core is too crowded to be resolved.")
    return replace(core, interval=(core.value - below, core.interval[1]))


def _falls(fit: ProfileFit) -> bool:
    """Say whether the counts have yet to reach the field at the last annulus."""
    model, outer = fit.model, fit.annuli.edges.max()
    above_field = model.tail_density(outer) > _MOST_ABOVE_FIELD * model.background
    return bool(above_field or outer < _LEAST_FOLLOWED * model.tidal_radius)


def _tidal_radius(
    fit: ProfileFit, profile: RadialProfile, rivals: list[ProfileFit], falls: bool
) -> Measured:
    """The interval also spans the radii of the `rivals`, which the counts cannot rule out."""
    outer = float(fit.annuli.edges[:, 1].max())
    logs = fit.range(lambda model: np.log(model.tidal_radius), most=np.log(_MOST_REACHES * outer))
    counted, held = profile.counted, 0.0
    if counted.membership is not None and (sure := counted.membership > _SURE_MEMBERSHIP).any():
        held = float(np.quantile(counted.radius[sure], 1 - _MOST_BEYOND_EDGE, method="higher"))
    others = np.log([each.model.tidal_radius for each in rivals])
    if falls or logs.highest is None or max(logs.high or 0, *others) > np.log(outer):
        reason = f"The cluster's edge is not seen within the {outer:.0f} arcmin that were counted."
    elif held > _EDGE_MARGIN * fit.model.tidal_radius:
        reason = (
            f"Sure members lie well beyond the {fit.model.tidal_radius:.3g} arcmin at which a King "
            "profile would end the cluster."
        )
    else:
        if logs.low is not None and logs.high is not None:
            logs = logs._replace(low=min(logs.low, *others), high=max(logs.high, *others))
        return from_logs(logs, "The counts cannot tell the cluster from its surroundings.")
    lowest = 0 if logs.lowest is None else float(np.exp(logs.lowest))
    return Measured(lower_limit=min(max(lowest, held / _EDGE_MARGIN), outer) or None, reason=reason)


def _cautions(fit: ProfileFit, plain: ProfileFit, tidal: Measured, lobes: bool) -> Iterator[str]:
    if fit.inflation > 1:
        yield (
            f"A King profile fits poorly (reduced chi-squared {fit.misfit:.1f}), so the errors "
            f"are widened {fit.inflation:.1f} times, and the radii depend on the range fitted."
        )
    if fit is not plain and tidal.value:
        yield (
            "The stars beyond the tidal radius are put down to "
            + ("tails." if lobes else "tails, but show no axis and may be the cluster's own.")
            + f" With no term for them, the best fit is {plain.model.tidal_radius:.3g} arcmin."
        )


def _derive(
    fit: ProfileFit, profile: RadialProfile, core: Measured, tidal: Measured
) -> dict[str, float | None]:
    model = fit.model
    derived: dict[str, float | None] = {"reduced_chi_squared": fit.misfit}
    error = fit.error(lambda each: each.background)
    if tidal.value or model.background > 3 * error:
        derived |= {"background_arcmin2": model.background, "background_arcmin2_error": error}
    if core.value:
        derived["central_density_arcmin2"] = model.central_density
        derived["central_density_arcmin2_error"] = fit.error(lambda each: each.central_density)
    if core.value and tidal.value:
        derived["concentration"] = tidal.value / core.value
        derived["concentration_error"] = float(
            np.hypot(
                fit.error(lambda each: each.tidal_radius / each.core_radius),
                profile.blur_arcmin * tidal.value / core.value**2,
            )
        )
        derived["k_arcmin2"] = model.k
    return derived


def _columns(annuli: Annuli) -> dict[str, Any]:
    return {
        "inner_arcmin": annuli.edges[:, 0],
        "outer_arcmin": annuli.edges[:, 1],
        "radius_arcmin": annuli.radii,
        "stars": annuli.counts.astype(int),
        "area_arcmin2": annuli.areas,
        "density_arcmin2": annuli.counts / annuli.areas,
        "fitted": np.zeros(len(annuli), bool),
    }


def _fitted_columns(annuli: Annuli, fit: ProfileFit) -> dict[str, Any]:
    """Add up each annulus's rows, of which a crowded one has only the brighter."""
    rows, share = fit.annuli, fit.shares[fit.annuli.group]
    place = np.searchsorted(annuli.edges[:, 0], rows.edges[:, 0])
    stars, model, shares, groups = (
        np.bincount(place, column, len(annuli)).astype(float)
        for column in (rows.counts, rows.expected(fit.model, share), share, None)
    )
    model = np.where(groups, model, annuli.expected(fit.model))
    return {
        "fitted": groups == len(fit.shares),
        "fitted_stars": stars.astype(int),
        "fitted_share": shares,
        "model_stars": model,
        "residual_sigma": np.where(groups, deviance_residuals(stars, model), 0),
    }
