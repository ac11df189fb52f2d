"""What other profiles than King's say of a cluster's counts."""

import numpy as np

from skysieve.arrays import Floats
from skysieve.tails.king import KingAnalysis, core_radius, from_logs
from skysieve.tails.king.fit import SLOPE, TIDAL, ProfileFit
from skysieve.tails.king.profile import RadialProfile
from skysieve.tails.king_result import KingModel, Measured

_NO_EDGE = {TIDAL: np.inf}
# Fractions of the tidal radius, in steps of 6%, over which a model's stars are added up.
_STEPS = np.geomspace(1e-5, 1, 200)
# A radius that may be this many times larger, at 2 sigma, is only a limit.
_MOST_DOUBT = 3
# A model that fits worse has a radius that says more of the range fitted than of the cluster.
_MOST_INFLATION = 3


def _log_half_number_radius(model: KingModel) -> Floats:
    radius = np.atleast_2d(model.tidal_radius * _STEPS)
    per_step = (model.cluster(radius) * radius**2).reshape(-1, len(_STEPS))
    within = np.cumsum(per_step, axis=1) - per_step / 2
    half = [np.interp(row[-1] / 2, row, np.log(_STEPS)) for row in within]
    return np.asarray(np.log(np.ravel(model.tidal_radius)) + half)


def half_number_radius(free: ProfileFit, profile: RadialProfile) -> Measured:
    """Return the projected radius that holds half of the stars.

    `free` leaves both the slope and the edge free, so the interval allows for whatever the
    cluster may do inside a missing core, or beyond the catalogue.
    """
    first, outer = free.annuli.edges.min(), free.annuli.edges.max()
    logs = free.range(_log_half_number_radius)
    # Losses just outside a missing centre flatten the profile, and would hide the stars within.
    if (3 if profile.crowded else 2) * first > np.exp(logs.lowest or -np.inf):
        reason = f"Too many of the stars may lie within {first:.1f} arcmin, where none are fitted."
        return Measured(
            upper_limit=logs.highest and max(np.exp(logs.highest), first), reason=reason
        )
    if logs.highest and logs.highest > min(logs.best + np.log(_MOST_DOUBT), np.log(outer)):
        logs = logs._replace(highest=None)
    if logs.low is not None:  # Losses that go unseen can only make it look larger.
        below = np.hypot(logs.best - logs.low, profile.blur_arcmin / np.exp(logs.best))
        logs = logs._replace(low=logs.best - below)
    reason = f"Too many of the stars may lie beyond the {outer:.0f} arcmin that were counted."
    return from_logs(logs, reason if logs.highest is None else "The counts are too few to fix it.")


def outer_slope(king: KingAnalysis) -> Measured:
    """Return the power of the radius that the density tends to (Elson, Fall & Freeman 1987)."""
    fit = king.refit(_NO_EDGE)
    steepness = from_logs(fit.range(lambda model: np.log(model.slope)), "")
    if steepness.value and steepness.interval:
        return Measured(-steepness.value, (-steepness.interval[1], -steepness.interval[0]))
    upper, lower = (each and -each for each in (steepness.lower_limit, steepness.upper_limit))
    reason = "The counts do not fix a power law. A cluster with a sharp edge has none."
    return Measured(lower_limit=lower, upper_limit=upper, reason=reason)


def plummer_radius(king: KingAnalysis) -> tuple[Measured, float]:
    """Return the scale radius of Plummer's profile, and that fit's reduced chi-squared."""
    fit = king.refit(_NO_EDGE | {SLOPE: 4.0})
    if fit.inflation > _MOST_INFLATION:
        return Measured(reason="The cluster is nothing like Plummer's profile."), fit.misfit
    return core_radius(fit, king.profile, "Plummer radius"), fit.misfit


def log_concentration(king: KingAnalysis) -> Measured:
    """Return log10 of the tidal over the core radius, as Harris's catalogue quotes it."""
    core, tidal = king.result.core, king.result.tidal
    if king.fit and core.value and tidal.value:
        logs = king.fit.range(lambda model: np.log(model.tidal_radius / model.core_radius))
        if logs.low is not None and logs.high is not None:
            above = np.hypot(logs.high - logs.best, king.profile.blur_arcmin / core.value)
            return Measured(logs.best, (logs.low, logs.best + above)).scaled(1 / np.log(10))
    least_tidal = tidal.interval[0] if tidal.interval else tidal.lower_limit
    most_core = core.interval[1] if core.interval else core.upper_limit
    lower = float(np.log10(least_tidal / most_core)) if least_tidal and most_core else None
    return Measured(lower_limit=lower, reason="It needs both the core and the tidal radius.")
