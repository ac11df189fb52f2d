"""A grown stream's last fit, with the networks that its members have taught."""

from dataclasses import replace

import numpy as np

from skysieve.config.tails import TracingSettings
from skysieve.sky.frame import unit_vectors
from skysieve.tails.debris.finding import settle
from skysieve.tails.debris.kernels import FieldDiagram
from skysieve.tails.debris.measuring import Measurer
from skysieve.tails.debris.photometry import StreamPhotometry
from skysieve.tails.debris.picks import Picks
from skysieve.tails.debris.scene import StreamScene
from skysieve.tails.field import Field
from skysieve.tails.likelihood_ratio.model import LikelihoodRatio
from skysieve.tails.sample import Sample
from skysieve.tails.stream.grown import GrownStream
from skysieve.tails.stream.sprouting import frame_along
from skysieve.tails.tail import Tracing, as_sigma

# A stream that most of the seeds are unlikely to belong to is not theirs, but one that they met.
_LEAST_SEED_MEMBERSHIP = 0.2


def find_stream(
    grown: GrownStream,
    picks: Picks,
    field: Field,
    sample: Sample,
    model: LikelihoodRatio,
    blank: Tracing,
    settings: TracingSettings,
) -> Tracing:
    rng = np.random.default_rng(model.seed)
    blank = replace(blank, frame=grown.fit.guide.frame, star_by_star=True, seeds=grown.report)
    if grown.log_bayes < -np.log(settings.false_alarm):
        return blank
    diagram, fit = FieldDiagram.of(sample.field), grown.fit
    fits = []
    # Kernels alone measure the stream, and with the networks they judge its stars.
    for networks in (None, (model, sample.field))[: 1 + bool(model.band_sets)]:
        photometry = StreamPhotometry.learn(
            grown.members, grown.weights, diagram, model.seed, networks
        )
        scene = StreamScene.of(picks, field, grown.sieve, photometry, 0.0, grown.field_density)
        (fit,), verdicts = settle([fit], scene, 1, rng)
        fits.append(fit)
    fit = fits[0]
    measurer, significance = Measurer(fit, scene, verdicts, False), as_sigma(grown.log_bayes)
    pieces = {s: measurer.tail(s, significance, settings.feature_false_alarm, rng) for s in (1, -1)}
    tails = {sign: piece for sign, piece in pieces.items() if piece}
    found = measurer.result(blank, tails, picks.stars, significance)
    assert found.members is not None
    odds = found.members.odds_of(grown.seeds).sum(axis=0)
    if not tails or np.median(odds / (1 + odds)) < _LEAST_SEED_MEMBERSHIP:
        note = "The growth met other stars that go together, but most of the seeds are not of them."
        return replace(blank, notes=(note,))
    origin = unit_vectors(
        *fit.guide.frame.to_sky(0, np.interp(0, fit.guide.phi1, fit.strands.sections.middle[0]))
    )
    return replace(found, frame=frame_along(scene.stars.vectors, verdicts.membership, origin))
