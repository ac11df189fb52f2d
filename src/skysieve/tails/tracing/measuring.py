"""Measuring a tail that the search has found: its track, width and density."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc

from skysieve.arrays import Floats
from skysieve.sky.projection import compass_name, position_angle_deg
from skysieve.sky.track import Track
from skysieve.tails.response import Response
from skysieve.tails.tail import Bin, Estimate, Stretch, Tail, as_sigma
from skysieve.tails.tracing.clumps import find_features
from skysieve.tails.tracing.excess import Excess
from skysieve.tails.tracing.rings import REFERENCE_WIDTH_DEG
from skysieve.tails.tracing.search import TrialTail, bending_rad
from skysieve.tails.tracing.strip import Strip

# Nodes are a little over a ring apart, and a bin is a few widths long.
_NODE_DEG, _BIN_DEG = 0.25, 0.5
# The signal that a stretch needs for a width of its own.
_SIGMA_PER_WIDTH = 8
# A bin with less sky than this gets no density: it would be mostly extrapolation.
_LEAST_COVERAGE = 0.25
# The end may move by three rings. The stretch before that sets the density to expect there.
_TIP_RANGE_DEG, _OUTER_DEG = 0.6, 2.0
# How often a tail of even width may be said to vary.
_VARYING_CHANCE = 0.05


def fit_profile(strip: Strip, offset_error_deg: float = 0.02) -> tuple[Estimate, Estimate]:
    """Return the width and density. Each needs the other, for the tail's own shot noise."""
    width, density = Estimate(REFERENCE_WIDTH_DEG, 0), strip.density(REFERENCE_WIDTH_DEG)
    for _ in range(2):
        width = strip.width(width.value, density.value, offset_error_deg)
        density = strip.density(width.value, density.value)
    return width, density


def _refit_track(
    track: Track, excess: Excess, response: Response, start_deg: float
) -> tuple[Track, Floats]:
    """Move the nodes sideways to fit the pixels and stay smooth. Returns their errors too."""
    count = max(int(track.length_deg / _NODE_DEG), 2) + 1
    for _ in range(4):
        marks = np.linspace(0, track.length_deg, count)
        track, step = Track(*track.at(marks)), marks[1]
        strip = Strip.around(track, excess, response, start_deg)
        width, density = fit_profile(strip)
        model = density.value * strip.template(width.value)
        slope = model * strip.across / strip.blurred(width.value) ** 2
        weight = slope / strip.noise(model)
        node = np.rint(strip.along / step).astype(int)
        # A clump pulls harder than the mean density predicts, so its step is scaled back.
        local = np.bincount(node, strip.stars * model, count) / (
            np.bincount(node, model**2, count) + 1e-9
        )
        pull = np.bincount(node, weight * strip.stars, count) / np.maximum(local, 1)
        information = np.bincount(node, weight * slope, count)

        turns = np.diff(np.unwrap(np.arctan2(np.diff(track.y), np.diff(track.x))))
        turn_by_shift = np.diff(np.eye(count), 2, axis=0) / step
        stiffness = turn_by_shift.T / (bending_rad(marks[:-2]) ** 2 * step)
        normal = np.diag(information + 1e-3) + stiffness @ turn_by_shift
        covariance = np.zeros_like(normal)  # The first node is the cluster's centre, and stays.
        covariance[1:, 1:] = np.linalg.inv(normal[1:, 1:])
        shift = covariance @ (pull - stiffness @ turns)
        track = Track(*track.at(track.distances_deg, np.clip(shift, -width.value, width.value)))
    return track, np.sqrt(np.diag(covariance))


def _with_tip_refitted(track: Track, excess: Excess, response: Response, start_deg: float) -> Track:
    """Place the tail's end to a pixel, where the search knew it only to a ring."""
    length, marks = track.length_deg, track.distances_deg
    longer = Track(*track.at(np.append(marks, length + _TIP_RANGE_DEG)))
    strip = Strip.around(longer, excess, response, start_deg)
    first = max(length - _TIP_RANGE_DEG, (start_deg + length) / 2)
    outer, tip = strip.between(first - _OUTER_DEG, first), strip.between(first, np.inf)
    if not len(outer.along) or not len(tip.along):
        return track
    width = fit_profile(strip.between(0, length))[0].value
    model = max(outer.density(width).value, 0) * tip.template(width)
    order = np.argsort(tip.along)
    evidence = np.cumsum((model * (tip.stars - model / 2) / tip.noise(model / 2))[order])
    # Weighting by the template keeps the end out of holes.
    posterior = np.exp(evidence - evidence.max()) * tip.template(width)[order]
    if not posterior.any():
        return track
    end = np.quantile(tip.along[order], 0.5, weights=posterior, method="inverted_cdf")
    return Track(*longer.at(marks * end / length))


def _covered(track: Track, excess: Excess, along: Floats, width_deg: float) -> float:
    """Return the share of a tail's stars, at these distances, that fall on usable sky."""
    across = width_deg * np.array([-1.28, -0.52, 0, 0.52, 1.28])  # Midpoints of Gaussian fifths.
    x, y = track.at(np.repeat(along, len(across)), np.tile(across, len(along)))
    return float(excess.grid.lookup(excess.exposure, x, y).mean())


def _with_width_error(density: Estimate, typical: float, width: Estimate, scale: float) -> Estimate:
    """Add the errors of the assumed width (which enters by its root) and of the weights' scale."""
    relative = np.hypot(0.5 * width.error / width.value, scale)
    return Estimate(float(density.value), float(np.hypot(density.error, typical * relative)))


def _measure_bins(
    track: Track, strip: Strip, start_deg: float, node_errors: Floats, overall_width_deg: float
) -> tuple[tuple[Bin, ...], tuple[Stretch, ...]]:
    count = max(round((track.length_deg - start_deg) / _BIN_DEG), 1)
    edges = np.linspace(start_deg, track.length_deg, count + 1)
    centres = (edges[1:] + edges[:-1]) / 2
    errors = np.interp(centres, track.distances_deg, node_errors)
    coverage = np.array(
        [
            _covered(track, strip.source, np.linspace(*ends, 10), overall_width_deg)
            for ends in pairwise(edges)
        ]
    )
    # A width needs more signal than one bin has, so neighbouring bins share one.
    rough = [strip.between(*ends).density(overall_width_deg) for ends in pairwise(edges)]
    mean = strip.density(overall_width_deg).value
    signal = np.array([(mean / each.error) ** 2 for each in rough])
    groups = max(int(signal.sum() / _SIGMA_PER_WIDTH**2), 1)
    group = np.minimum((np.cumsum(signal) - signal / 2) / signal.sum() * groups, groups - 1).astype(
        int
    )
    bins, stretches = [], []
    for members in (np.flatnonzero(group == number) for number in np.unique(group)):
        first, last = float(edges[members[0]]), float(edges[members[-1] + 1])
        stretch = strip.between(first, last)
        stretch = stretch if coverage[members].max() >= _LEAST_COVERAGE else strip
        width, typical = fit_profile(stretch, float(errors[members].mean()))
        stretches.append(Stretch(first, last, width, typical))
        for n in members:
            density = Estimate(np.nan, np.nan)
            if coverage[n] >= _LEAST_COVERAGE:
                fit = strip.between(edges[n], edges[n + 1]).density(width.value, typical.value)
                density = _with_width_error(
                    fit, typical.value, width, strip.response.relative_error
                )
            bins.append(Bin(centres[n], coverage[n], errors[n], width, density))
    return tuple(bins), tuple(stretches)


def _width_varies(stretches: tuple[Stretch, ...]) -> bool:
    """Compare the widths' logs, since a width's error grows with the width."""
    width, error = np.transpose([(s.width_deg.value, s.width_deg.error) for s in stretches])
    weight = (width / error) ** 2
    squares = weight @ (np.log(width) - np.average(np.log(width), weights=weight)) ** 2
    return len(stretches) > 1 and bool(chdtrc(len(stretches) - 1, squares) < _VARYING_CHANCE)


def _mean_density(stretches: tuple[Stretch, ...], scale_error: float) -> Estimate:
    """Count each stretch at its own width. One narrow width would miss the wide parts' stars."""
    lengths = np.array([each.end_deg - each.start_deg for each in stretches])
    own = [
        _with_width_error(s.linear_density, s.linear_density.value, s.width_deg, 0)
        for s in stretches
    ]
    values, errors = np.transpose([(e.value, e.error) for e in own]) * lengths / lengths.sum()
    error = np.hypot(np.linalg.norm(errors), scale_error * values.sum())
    return Estimate(float(values.sum()), float(error))


def _whole_density(
    density: Estimate, width: Estimate, stretches: tuple[Stretch, ...], response: Response
) -> Estimate:
    if _width_varies(stretches):
        return _mean_density(stretches, response.relative_error)
    return _with_width_error(density, density.value, width, response.relative_error)


def measure_tail(
    candidate: TrialTail,
    excess: Excess,
    response: Response,
    start_deg: float,
    feature_false_alarm: float,
    rng: np.random.Generator,
) -> Tail:
    track, node_errors = _refit_track(candidate.track, excess, response, start_deg)
    track = _with_tip_refitted(track, excess, response, start_deg)
    strip = Strip.around(track, excess, response, start_deg)
    width, density = fit_profile(strip, float(np.median(node_errors)))
    bins, stretches = _measure_bins(track, strip, start_deg, node_errors, width.value)
    angle = position_angle_deg(track.x.mean(), track.y.mean())
    return Tail(
        name=compass_name(angle),
        track=track,
        start_deg=start_deg,
        position_angle_deg=angle,
        significance=as_sigma(candidate.log_bayes),
        length_errors_deg=candidate.length_errors_deg,
        length_is_lower_limit=candidate.open_ended,
        width_deg=width,
        linear_density=_whole_density(density, width, stretches, response),
        bins=bins,
        features=tuple(find_features(strip, width.value, density.value, feature_false_alarm, rng)),
        stretches=stretches,
        width_varies=_width_varies(stretches),
    )


def remeasure_tail(tail: Tail, excess: Excess, response: Response) -> Tail:
    """Measure the widths and densities along the same track, in a map of other weights."""
    track, start = tail.track, tail.start_deg
    rows = np.transpose([(each.distance_deg, each.position_error_deg) for each in tail.bins])
    node_errors = np.interp(track.distances_deg, *rows)
    strip = Strip.around(track, excess, response, start)
    width, density = fit_profile(strip, float(np.median(node_errors)))
    bins, stretches = _measure_bins(track, strip, start, node_errors, width.value)
    return replace(
        tail,
        width_deg=width,
        linear_density=_whole_density(density, width, stretches, response),
        bins=tuple(
            replace(new, position_error_deg=old.position_error_deg)
            for new, old in zip(bins, tail.bins, strict=True)
        ),
        stretches=stretches,
        width_varies=_width_varies(stretches),
    )
