"""The photometric ratio of a population to the field, at any distance and with no cap."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.catalog.stars import Stars
from skysieve.tails.candidates import FOLDS, fold_of
from skysieve.tails.debris.kernels import FieldDiagram
from skysieve.tails.debris.likelihood import MODULI
from skysieve.tails.likelihood_ratio.model import LikelihoodRatio

# Only keeps the arithmetic finite: the networks' weight decay holds them well below it.
_NO_CAP = 1e6
# The share of members whose photometry says nothing: blends, variables and blue stragglers.
OFF_SEQUENCE = 0.02
# These fix the networks' mean ratio in the field to about 2%.
_NORMALISING_STARS = 30_000


def network_ratio(model: LikelihoodRatio, stars: Stars, modulus: Floats | float) -> Floats:
    return replace(model, max_weight=_NO_CAP).score(brought_back(stars, modulus)).weight


def brought_back(stars: Stars, modulus: Floats | float) -> Stars:
    """Return stars that lie `modulus` beyond the target, as they would look at its distance."""
    shift = np.asarray(modulus, np.float32)
    return replace(stars, mags=stars.mags - shift[..., None], cut_mag=stars.cut_mag - shift)


@dataclass(frozen=True)
class StreamPhotometry:
    """A blend of the networks' ratio, if there are networks, and that of kernels."""

    model: LikelihoodRatio | None
    diagram: FieldDiagram
    densities: Floats
    """Of the members, without each fold's own."""
    kernel_share: float
    seed: int
    magnitudes: Floats
    """Evenly spaced quantiles of the members'."""
    mean_magnitudes: Floats
    means: Floats
    """The networks' and the kernels' mean ratios in the field. Both are at each of `MODULI`."""
    ridge: Floats | None
    """Without networks, the kernels slide along this. Only that measures distances fairly."""

    @classmethod
    def learn(
        cls,
        members: Stars,
        weights: Floats,
        diagram: FieldDiagram,
        seed: int,
        networks: tuple[LikelihoodRatio, Stars] | None = None,
    ) -> Self:
        """The members are `brought_back`. With `networks` come field stars, in random order."""
        if not networks:  # Those that lie past the limit, once brought back, have no row.
            shown = members.cut_mag <= max(diagram.limit_mag, float(np.median(members.cut_mag)))
            members, weights = members[shown], weights[shown]
        model, smooth, other = None, np.ones(len(MODULI)), np.ones(len(members))
        if networks:
            model, field = networks[0], networks[1][:_NORMALISING_STARS]
            # The mean changes slowly with distance, so every fourth modulus is enough.
            coarse = [network_ratio(model, field, each).mean() for each in MODULI[::4]]
            smooth = np.exp(np.interp(MODULI, MODULI[::4], np.log(coarse)))
            other = network_ratio(model, members, 0.0) / smooth[len(MODULI) // 2] + OFF_SEQUENCE
        bandwidth, share = diagram.best_kernels(members, weights, other)
        folds = fold_of(members, seed)
        own = [diagram.density(members[f], weights[f], bandwidth) for f in folds == np.c_[:FOLDS]]
        left = weights.sum() - np.bincount(folds, weights, FOLDS) + 1e-9
        densities = np.maximum(np.sum(own, axis=0) - own, 0) / left[:, None, None].astype("f4")
        whole = densities.mean(axis=0)
        sharp, mean_magnitudes = diagram.means(whole, MODULI * bool(networks))
        levels = (np.arange(50) + 0.5) / 50
        magnitudes = np.quantile(members.cut_mag, levels, weights=weights, method="inverted_cdf")
        means, ridge = np.array([smooth, sharp]), None if networks else diagram.ridge(whole)
        return cls(
            model, diagram, densities, share, seed, magnitudes, mean_magnitudes, means, ridge
        )

    def ratio(self, stars: Stars, modulus: Floats | float) -> Floats:
        """No star has a part in its own ratio."""
        of_networks, of_kernels = (np.interp(modulus, MODULI, each) for each in self.means)
        smooth = network_ratio(self.model, stars, modulus) / of_networks if self.model else 1
        folds = fold_of(stars, self.seed)
        if self.ridge is None:
            sharp = self.diagram.ratio(self.densities, stars, modulus, folds)
        else:
            sharp = self.diagram.sliding_ratio(self.densities, self.ridge, stars, modulus, folds)
        blend = smooth + self.kernel_share * (sharp / of_kernels - smooth)
        return np.asarray(OFF_SEQUENCE + (1 - OFF_SEQUENCE) * blend)
