"""From the picked stars to the debris: the search, the fits, a second pass, and the result."""

import logging
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from skysieve.catalog.stars import Stars
from skysieve.config.tails import TracingSettings
from skysieve.tails.debris.fitter import StreamFit, Verdicts, improve, judge
from skysieve.tails.debris.freedom import FREE, SPRAYED
from skysieve.tails.debris.injection import Injector
from skysieve.tails.debris.kernels import FieldDiagram
from skysieve.tails.debris.measuring import Measurer
from skysieve.tails.debris.photometry import StreamPhotometry, brought_back
from skysieve.tails.debris.picks import MOST_MAP_WEIGHT, Picks
from skysieve.tails.debris.prediction import Prediction
from skysieve.tails.debris.scene import StreamScene
from skysieve.tails.debris.search import Search
from skysieve.tails.field import Field
from skysieve.tails.likelihood_ratio.model import LikelihoodRatio
from skysieve.tails.response import Response
from skysieve.tails.sample import Sample
from skysieve.tails.tail import FittedMembers, Tracing, as_sigma
from skysieve.tails.tracing.excess import Excess
from skysieve.tails.tracing.rings import Rings

logger = logging.getLogger(__name__)

# The outermost members are the least crowded, and more would not sharpen their sequence.
_MOST_MEMBERS = 4000
# The likeliest guides are fitted tightly, and the first of them freely too.
_TIGHT_FITS, _FREE_FITS = 4, 2
_ROUNDS = 2
# A spray's sections are Gaussian, and real ones have wings: this share, twice as wide and as hot.
_WINGS = 0.15, 2.0, 2.0
# These fix the debris' mean weight on the map to a few per cent.
_WEIGHED_STARS = 1000
# The fits are few and their evidence approximate, so it is discounted when they are averaged.
_TEMPERING = 1.5
# Debris with fewer stars than this share of the cluster's would teach nothing new.
_WORTH_TEACHING = 0.1
# A tail is at least this many of its widths long. Anything stubbier is a fan or a cloud.
_LEAST_ELONGATION = 5.0
# Of the number of stars, for the shape and the photometry that the fit takes as known. The
# shape matters as far as the stars are lost in the field, so the second figure is for that share.
_MODEL_ERROR, _UNSEEN_ERROR = 0.03, 0.45


@dataclass(frozen=True)
class DebrisFinder:
    field: Field
    sample: Sample
    model: LikelihoodRatio
    prediction: Prediction
    picks: Picks
    members: Stars
    search: Search

    @classmethod
    def prepare(
        cls,
        picks: Picks,
        field: Field,
        sample: Sample,
        model: LikelihoodRatio,
        prediction: Prediction,
    ) -> Self:
        """Learn the population from the cluster alone, and weigh the evidence with it."""
        assert prediction.sieve is not None
        members = sample.near[sample.picked]
        radius = field.projection.distance_deg(members.ra, members.dec)
        order = np.argsort(-radius, kind="stable")
        members = members[np.sort(order[radius[order] < prediction.start_deg][:_MOST_MEMBERS])]
        population = StreamPhotometry.learn(
            members,
            np.ones(len(members)),
            FieldDiagram.of(sample.field),
            model.seed,
            (model, sample.field),
        )
        chance = field.rough_membership(picks.stars)
        scene = StreamScene.of(
            picks, field, prediction.sieve, population, chance / (1 + 1e-9 - chance)
        )
        search = Search.run(prediction.guides, scene)
        return cls(field, sample, model, prediction, picks, members, search)

    def injector(self, settings: TracingSettings, known: FittedMembers | None = None) -> Injector:
        """`known` debris is taken out first."""
        search = self.search
        if known:
            odds = known.odds_of(self.picks.stars).sum(axis=0)
            scene = search.scene.only(search.scene.stars.draw * (1 + odds) < 1)
            search = Search.run(search.guides, scene)
        return Injector(search, self.members, self.sample.field, -np.log(settings.false_alarm))

    def _blank(self, excess: Excess, response: Response, rng: np.random.Generator) -> Tracing:
        """Return the result so far. Its noise is that of the map, for debris of the usual kind."""
        prediction, scene = self.prediction, self.search.scene
        usual = Injector(self.search, self.members, self.sample.field, 0)
        drawn = usual.picks(prediction.guides[0].strands, _WEIGHED_STARS, rng)
        weights = drawn.astrometric_ratio * self.model.score(drawn.stars).weight
        unit = Rings(excess, prediction.start_deg).unit_amplitude
        return Tracing(
            (),
            response,
            excess.scatter,
            unit / float(np.minimum(weights, MOST_MAP_WEIGHT).mean()),
            float(prediction.guides[0].strands.phi1[-1] - prediction.start_deg),
            orbit=prediction.orbit,
            frame=scene.sieve.field.frame,
            star_by_star=True,
            start_deg=prediction.start_deg,
            notes=prediction.notes,
        )

    def find(
        self, excess: Excess, response: Response, settings: TracingSettings, seed: int
    ) -> Tracing:
        search, rng = self.search, np.random.default_rng(seed)
        blank = self._blank(excess, response, rng)
        least = -np.log(settings.false_alarm)
        if search.log_bayes() < least:
            logger.info("No debris was found. Injecting some, to set a limit.")
            return replace(blank, limit=self.injector(settings).limit(2 * blank.reach_deg, rng))

        best = search.best(_TIGHT_FITS)
        sprays = [search.filled(n) for n in best if search.guides[n].kind == "spray"]
        starts = [(search.filled(n), FREE) for n in best[:_FREE_FITS]]
        starts += [(each.with_wings(*_WINGS), SPRAYED) for each in sprays]
        fits = [StreamFit.start(guide, free, search.counts[1]) for guide, free in starts]
        scene = search.scene
        fits, verdicts = settle(fits, scene, _ROUNDS, rng)
        if verdicts.stars > _WORTH_TEACHING * len(self.members):
            scene = self._taught(verdicts)
            fits, verdicts = settle(fits, scene, 1, rng)

        # A free fit's errors do not take the spray's own shape for granted.
        likeliest = max(range(_FREE_FITS), key=lambda n: fits[n].log_evidence)
        kernels = StreamPhotometry.learn(
            self.members, np.ones(len(self.members)), scene.population.diagram, seed
        )
        fair = replace(scene, population=kernels).showing(self.picks, scene.stars.outskirts)
        measurer = Measurer(improve(fits[likeliest], fair), scene, verdicts)
        tails = {}
        for sign in (1, -1):
            log_bayes = search.side_log_bayes(best[likeliest], sign)
            if log_bayes > least:
                tail = measurer.tail(sign, as_sigma(log_bayes), settings.feature_false_alarm, rng)
                if tail and tail.track.length_deg > _LEAST_ELONGATION * tail.width_deg.value:
                    tails[sign] = tail
        return measurer.result(blank, tails, self.picks.stars, as_sigma(search.log_bayes()))

    def _taught(self, verdicts: Verdicts) -> StreamScene:
        """Learn the population again with the debris' own stars. None teaches its own fold."""
        scene, likely = self.search.scene, verdicts.membership > 0.2
        found = brought_back(self.picks.stars[likely], verdicts.modulus[likely])
        weights = np.append(np.ones(len(self.members)), verdicts.membership[likely])
        population = StreamPhotometry.learn(
            Stars.concatenate([self.members, found]),
            weights,
            scene.population.diagram,
            self.model.seed,
            (self.model, self.sample.field),
        )
        return replace(scene, population=population).showing(self.picks, scene.stars.outskirts)


def settle(
    fits: list[StreamFit], scene: StreamScene, rounds: int, rng: np.random.Generator
) -> tuple[list[StreamFit], Verdicts]:
    """Improve the fits. Also return their verdicts, averaged by their evidence."""
    for _ in range(rounds):
        fits = [improve(each, scene) for each in fits]
    shares = softmax([each.log_evidence / _TEMPERING for each in fits])
    counted = np.flatnonzero(shares > 0.01)
    each, weights = [judge(fits[n], scene, rng) for n in counted], shares[counted]
    weights = weights / weights.sum()
    membership = weights @ np.array([v.membership for v in each])
    modulus = weights @ np.array([v.membership * v.modulus for v in each]) / (membership + 1e-30)
    stars = float(weights @ [v.stars for v in each])
    variance = weights @ [v.variance + (v.stars - stars) ** 2 for v in each]
    unseen = 1 - membership @ membership / (membership.sum() + 1e-9)
    variance += (stars * (_MODEL_ERROR + _UNSEEN_ERROR * unseen**1.5)) ** 2
    return fits, Verdicts(membership, modulus, stars, float(variance))
