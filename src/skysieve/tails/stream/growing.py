"""Growing a stream both ways from its seeds, a few degrees at a time.

Each new stretch is foretold from the ones before it, and only then learned from. The product of
those forecasts' likelihood ratios has a mean of 1 if there is no stream, however the growth went,
so its peak is a fair Bayes factor (Ville's inequality). The seeds themselves are left out of it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.special import logsumexp

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import Stars
from skysieve.sky.draws import position_draws
from skysieve.sky.footprint import Footprint
from skysieve.sky.frame import StreamFrame
from skysieve.tails.astrometry.measurements import AstrometricStars, colour_bands
from skysieve.tails.debris.field_motions import MOST_FIELD_STARS, FieldMotions, in_frame
from skysieve.tails.debris.fitter import forecast, improve, judge
from skysieve.tails.debris.kernels import FieldDiagram
from skysieve.tails.debris.photometry import StreamPhotometry, brought_back
from skysieve.tails.debris.picks import Picks, Sieve
from skysieve.tails.debris.scene import StreamScene
from skysieve.tails.debris.strands import NODE_DEG, nodes_between
from skysieve.tails.stream.grown import GrownStream
from skysieve.tails.stream.seeds import Seeds
from skysieve.tails.stream.sprouting import sprout
from skysieve.tails.tail import SeedReport

FARTHEST_ACROSS_DEG = 20.0
"""How far a stream may stray from its seeds' great circle."""
# How far the stream is extended. Each longer step is tried if the last gained nothing, to cross a
# gap or a hole.
_STEPS_DEG = (4.0, 8.0, 14.0)
_MOST_ROUNDS = 60
# With no evidence after this many rounds, there is nothing to grow.
_PATIENCE = 4
# In log likelihood. A stretch with less is not grown on from.
_LEAST_GAIN_PER_DEG = 0.2
# Stars per degree that the first stretch may have, and then each one's against the last's.
_FIRST_DENSITIES = np.geomspace(0.5, 500, 10)
_DENSITY_CHANGES = np.array([0, 0.25, 0.5, 1, 1, 2])
# The corridor holds the wings and some field beside them: this many widths, or at least 1.5 deg.
_CORRIDOR_WIDTHS, _LEAST_CORRIDOR_DEG, _MOST_CORRIDOR_DEG = 10.0, 1.5, 6.0
# The field is learned from stars farther from the track than this many widths.
_CLEAR_WIDTHS, _LEAST_CLEAR_SHARE = 3.5, 0.2
# Added to the sieve's spread in motion, so that the fit has room to move.
_SIEVE_MARGIN_MAS_YR = 0.3
# Less likely members teach only by lot, with this weight. A cut would lose the field-like ones.
_LEAST_TEACHER = 0.3
# The growth needs only a rough field. The last fit gets a fine one.
_ROUGH_FIELD_STARS = 12_000
_MOST_FAVOUR = 2.0
_DIAGRAM_STARS = 400_000


@dataclass(frozen=True)
class _Surroundings:
    """The field, as learned away from the stream."""

    motions: FieldMotions
    diagram: FieldDiagram
    density: Floats


class Grower:
    def __init__(
        self,
        stars: Stars,
        sample: Stars,
        seeds: Seeds,
        frame: StreamFrame,
        sky: Footprint,
        seed: int,
    ) -> None:
        """`stars` could be members, and `sample` is a fair draw of all. Neither has the seeds."""
        self.stars, self.sample, self.sky, self.seed = stars, sample, sky, seed
        self.colour, self.rng = colour_bands(sample), np.random.default_rng(seed)
        x, y = (axis[sky.usable > 0] for axis in np.broadcast_arrays(*sky.grid.centres()))
        self.pixels = frame.from_sky(*sky.projection.to_sky(x, y))
        self.places = frame.from_sky(stars.ra, stars.dec)
        along = self.pixels[0][np.abs(self.pixels[1]) < FARTHEST_ACROSS_DEG]
        phi1 = nodes_between(min(along.min(), -1), max(along.max(), 1))
        measured = in_frame(AstrometricStars.of(seeds.stars, self.colour), frame)
        self.fit, right = sprout(measured, frame, phi1)
        set_aside = tuple(seeds.labels[n] for n in np.flatnonzero(~right))
        self.seeds = seeds.stars[right]
        self.report = SeedReport(len(self.seeds), set_aside, seeds.missing)
        self.seed_nodes = self.fit.guide.node_of(frame.from_sky(self.seeds.ra, self.seeds.dec)[0])
        self.members, self.weights = self.seeds, np.ones(len(self.seeds))

    def grow(self) -> GrownStream:
        sown = np.isin(np.arange(len(self.fit.gains)), self.seed_nodes)
        support, seen = sown, np.zeros_like(sown)
        total = peak = 0.0
        stalled, field = 0, self._learn_field(seen, _ROUGH_FIELD_STARS)
        for number in range(_MOST_ROUNDS):
            window = seen | _widened(support, _STEPS_DEG[stalled])
            scene, picks = self._scene(window, field)
            total += self._forecast(scene, window & ~seen, first=not number)
            peak, seen = max(peak, total), window
            self._learn(scene, picks, blurred=True)
            grown = sown | (window & (self.fit.survival > 0.5) & self._lit())
            stalled = 0 if (grown & ~_widened(support, 1)).any() else stalled + 1
            support = support | grown
            if stalled == len(_STEPS_DEG) or (number >= _PATIENCE and peak < 1):
                break
            if number == 1:
                field = self._learn_field(seen, _ROUGH_FIELD_STARS)
        window = _widened(sown | (support & (self.fit.survival > 0.2)), _STEPS_DEG[1])
        field = self._learn_field(window, MOST_FIELD_STARS) if peak > 1 else field
        for _ in range(2 if peak > 1 else 0):
            self._learn(*self._scene(window, field), blurred=False)
        return GrownStream(
            replace(self.fit, seeded=None),
            self._sieve(window, field),
            field.density.astype("f4"),
            peak,
            self.members,
            self.weights,
            self.seeds,
            self.report,
        )

    def _lit(self) -> Bools:
        """Return the nodes near which the stream has evidence of its own."""
        gains = ndimage.uniform_filter1d(self.fit.gains, round(_STEPS_DEG[0] / NODE_DEG))
        return np.asarray(gains / NODE_DEG > _LEAST_GAIN_PER_DEG)

    def _within(self, places: tuple[Floats, Floats], window: Bools, reach_deg: Floats) -> Bools:
        strands = self.fit.strands
        node = strands.node_of(places[0])
        offset = places[1] - strands.sections.middle[0].take(node, mode="clip")
        reach = np.where(window, reach_deg, 0).take(node, mode="clip")
        return np.asarray((np.abs(offset) < reach) & (node >= 0) & (node < len(window)))

    def _image(self, window: Bools, reach_deg: Floats) -> Bools:
        image = self.sky.usable > 0
        image[image] = self._within(self.pixels, window, reach_deg)
        return image

    def _learn_field(self, window: Bools, count: int) -> _Surroundings:
        frame, reach = self.fit.guide.frame, _CLEAR_WIDTHS * self.fit.strands.width_deg
        off = ~self._within(frame.from_sky(self.sample.ra, self.sample.dec), window, reach)
        # A strip that the stream fills has no other sky to offer.
        if off.mean() < _LEAST_CLEAR_SHARE:
            off, window = off | True, window & False
        stars = self.sample[off][:_DIAGRAM_STARS]
        diagram = FieldDiagram.of(stars)
        # Favour stars with the stream's colours, so that the Gaussians go where they matter.
        photometry = StreamPhotometry.learn(self.members, self.weights, diagram, self.seed)
        favour = np.minimum(photometry.ratio(stars, 0.0), _MOST_FAVOUR)
        lots = position_draws(stars.ra, stars.dec, self.seed, "field motions")
        drawn = stars[np.sort(np.argsort(lots / favour)[:count])]
        return _Surroundings(
            FieldMotions.fit(in_frame(AstrometricStars.of(drawn, self.colour), frame), frame),
            diagram,
            self.sky.smooth_density(~self._image(window, reach)),
        )

    @property
    def _corridor_deg(self) -> Floats:
        reach = np.maximum(_CORRIDOR_WIDTHS * self.fit.strands.width_deg, _LEAST_CORRIDOR_DEG)
        return np.asarray(np.minimum(reach + 3 * self.fit.errors.across, _MOST_CORRIDOR_DEG))

    def _sieve(self, window: Bools, field: _Surroundings) -> Sieve:
        strands, errors = self.fit.strands, self.fit.errors
        own = strands.sections
        parallax, error = self.members.extra("parallax"), self.members.extra("parallax_error")
        weights = np.where(np.isfinite(parallax), self.weights / np.fmax(error, 0.05) ** 2, 0)
        mean = float(np.nan_to_num(parallax) @ weights / (weights.sum() + 1e-9))
        spreads = [
            variance[0] + (2 * error) ** 2 + _SIEVE_MARGIN_MAS_YR**2
            for variance, error in (
                (own.variance1, errors.motion1),
                (own.variance2, errors.motion2),
            )
        ]
        places = np.copysign(np.hypot(strands.phi1, own.middle[0]), strands.phi1)
        return Sieve(
            self.colour,
            field.motions,
            (self.sky.usable * self._image(window, self._corridor_deg)).astype("f4"),
            mean,
            max(mean, 0),
            np.maximum.accumulate(places),
            np.array([own.motion1[0], own.motion2[0], *spreads, 0 * places, own.modulus[0]]),
            max(float(own.error_variance.max()), 1),
        )

    def _scene(self, window: Bools, field: _Surroundings) -> tuple[StreamScene, Picks]:
        sieve = self._sieve(window, field)
        photometry = StreamPhotometry.learn(self.members, self.weights, field.diagram, self.seed)
        near = self.stars[self._within(self.places, window, self._corridor_deg)]
        picks = sieve.pick(near, photometry.ratio, self.sky, self.seed)[0]
        return StreamScene.of(picks, self.sky, sieve, photometry, 0.0, field.density), picks

    def _forecast(self, scene: StreamScene, new: Bools, first: bool) -> float:
        """Return the new stretches' log likelihood ratio, from a fit that has not seen them."""
        fit = self.fit.blurred()
        if first:
            gains = forecast(fit, scene, _FIRST_DENSITIES)[:, new].sum(axis=1)
            guide, best = fit.guide, _FIRST_DENSITIES[np.argmax(gains)]
            own = guide.sections
            self.fit = replace(
                self.fit, guide=guide.with_sections(own._replace(density=own.density * best))
            )
            return float(logsumexp(gains, b=1 / len(gains)))
        gains = forecast(fit, scene, _DENSITY_CHANGES)
        runs, count = ndimage.label(new)
        each = (gains[:, runs == run].sum(axis=1) for run in range(1, count + 1))
        return float(sum(logsumexp(run, b=1 / len(run)) for run in each))

    def _further(self, scene: StreamScene) -> float:
        """Measure it beside the stream, which must not take in what the field's model misses."""
        usable = scene.sieve.usable * scene.field_density
        whole, reach = (
            np.ones(len(self.fit.gains), bool),
            _CLEAR_WIDTHS * self.fit.strands.width_deg,
        )
        share = 1 - usable[self._image(whole, reach)].sum() / usable.sum()
        if share < _LEAST_CLEAR_SHARE:
            return self.fit.further_stars
        stars = scene.stars[
            ~self._within(self.fit.guide.frame.place(scene.stars.vectors), whole, reach)
        ]
        flanks = replace(scene, stars=replace(stars, likeness=stars.likeness / share))
        return float(flanks.best_further() / share)

    def _learn(self, scene: StreamScene, picks: Picks, blurred: bool) -> None:
        self.fit = replace(self.fit, further_stars=self._further(scene))
        if blurred:
            self.fit = improve(self.fit.blurred(), scene, growing=True)
        self.fit = improve(replace(self.fit, blur=None), scene, growing=blurred)
        verdicts = judge(self.fit, scene, self.rng)
        lots = position_draws(picks.stars.ra, picks.stars.dec, self.seed, "teacher")
        likely = lots * _LEAST_TEACHER < verdicts.membership
        moduli = self.fit.strands.sections.modulus[0, self.seed_nodes]
        found = brought_back(picks.stars[likely], verdicts.modulus[likely])
        self.members = Stars.concatenate([brought_back(self.seeds, moduli), found])
        weights = np.maximum(verdicts.membership[likely], _LEAST_TEACHER)
        self.weights = np.append(np.ones(len(self.seeds)), weights)


def _widened(nodes: Bools, by_deg: float) -> Bools:
    return np.asarray(ndimage.maximum_filter1d(nodes, 2 * round(by_deg / NODE_DEG) + 1))
