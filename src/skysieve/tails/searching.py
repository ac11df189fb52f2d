"""From the merged regions to the tails: star by star if there are motions, or else by the map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from skysieve.config.tails import TailsSettings, TracingSettings
from skysieve.sky.frame import StreamFrame
from skysieve.sky.projection import position_angle_deg
from skysieve.storage import PathLike
from skysieve.tails.debris.finding import DebrisFinder
from skysieve.tails.debris.picks import Picks, RegionPicks
from skysieve.tails.debris.prediction import Prediction
from skysieve.tails.field import Field
from skysieve.tails.likelihood_ratio.model import LikelihoodRatio
from skysieve.tails.response import Response
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Model, Sums
from skysieve.tails.second_pass import second_pass, weighted_regions
from skysieve.tails.stream.finding import find_stream
from skysieve.tails.tail import Completeness, Debris, Estimate, Tracing
from skysieve.tails.tracing import corridor
from skysieve.tails.tracing.excess import Excess, subtract_background
from skysieve.tails.tracing.injection import (
    measure_completeness,
    planned_injection,
    trace_or_set_limit,
)


@dataclass(frozen=True)
class Scored:
    """All that one method has made of a catalogue, once its regions are scored."""

    regions: Sequence[PathLike]
    scores: Sequence[PathLike]
    picks: Sequence[PathLike]
    sums: Sums
    field: Field
    sample: Sample
    model: Model
    prediction: Prediction

    def picked(self) -> Picks | None:
        """Return None unless the regions' stars were sieved."""
        parts = [part for path in self.picks for part in RegionPicks.load(path).parts]
        return Picks.joined(parts) if parts else None

    def debris_finder(self, picks: Picks) -> DebrisFinder:
        assert isinstance(self.model, LikelihoodRatio)
        return DebrisFinder.prepare(picks, self.field, self.sample, self.model, self.prediction)


def search_target(
    scored: Scored, response: Response, settings: TailsSettings, seed: int
) -> tuple[Tracing, Excess]:
    sums, field, prediction = scored.sums, scored.field, scored.prediction
    if picks := scored.picked():
        excess = subtract_background(sums, field, settings.tracing.background_deg)
        tracing = _star_by_star(scored, picks, excess, response, settings.tracing, seed)
        if lit := [corridor(t.track, field.grid, t.width_deg.value) for t in tracing.tails]:
            excess = subtract_background(sums, field, settings.tracing.background_deg, lit)
        return tracing, excess
    tracing, excess = trace_or_set_limit(sums, field, response, settings.tracing, seed)
    weighted = weighted_regions(scored.regions, scored.scores)
    tracing = second_pass(tracing, scored.model, scored.sample, field, weighted, settings, excess)
    return _oriented(replace(tracing, orbit=prediction.orbit), field), excess


def _star_by_star(
    scored: Scored,
    picks: Picks,
    excess: Excess,
    response: Response,
    settings: TracingSettings,
    seed: int,
) -> Tracing:
    grown, field, model = scored.prediction.stream, scored.field, scored.model
    if grown is None:
        return scored.debris_finder(picks).find(excess, response, settings, seed)
    assert isinstance(model, LikelihoodRatio)
    blank = Tracing((), response, excess.scatter, np.nan, field.reach_deg)
    return find_stream(grown, picks, field, scored.sample, model, blank, settings)


def _oriented(tracing: Tracing, field: Field) -> Tracing:
    """Give the tails of a blind search their sides, their frame and their total."""
    tails, orbit = tracing.tails, tracing.orbit
    angle = orbit.heading_deg if orbit else 90.0
    if orbit:
        tails = tuple(replace(t, side=orbit.side_toward(t.position_angle_deg)) for t in tails)
    debris = None
    if tails:
        # The frame runs along the tails' long axis: forward if that is known, or else eastward.
        axis = np.sqrt(sum(np.sum((tail.track.x + 1j * tail.track.y) ** 2) for tail in tails))
        along = position_angle_deg(axis.real, axis.imag)
        angle = along if np.cos(np.radians(along - angle)) > 0 else along + 180
        values, errors = np.transpose([(tail.stars.value, tail.stars.error) for tail in tails])
        # The tails' errors are partly shared, so they are added whole.
        stars = Estimate(float(values.sum()), float(errors.sum()))
        debris = Debris(max(tail.significance for tail in tails), stars)
    frame = StreamFrame.through(field.grid.ra, field.grid.dec, angle)
    return replace(tracing, tails=tails, frame=frame, debris=debris)


def injected_share(
    scored: Scored, tracing: Tracing, step: int, settings: TailsSettings, seed: int
) -> Completeness:
    """Count the injected tails that are found, at the settings' density number `step`."""
    injection, search = settings.injection, settings.tracing
    if not (picks := scored.picked()):
        return measure_completeness(
            scored.sums, scored.field, tracing, step, injection, search, seed
        )
    wanted = planned_injection(tracing, step, injection)
    stars = max(round(wanted.density_per_deg * wanted.length_deg), 1)
    rng = np.random.default_rng([seed, step])
    trials = scored.debris_finder(picks).injector(search, tracing.members).trials(stars, rng)
    return replace(wanted, found=sum(islice(trials, wanted.trials)), stars=stars)
