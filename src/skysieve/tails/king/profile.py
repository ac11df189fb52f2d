"""Which stars and annuli describe a cluster, about which centre, and with what around them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from skysieve.arrays import Floats
from skysieve.config.king import KingFitSettings
from skysieve.tails.king.counts import SECTOR_ANGLES, Counted, better_centre
from skysieve.tails.king.crowding import whole_groups
from skysieve.tails.king.fit import SLOPE, TAILS, Annuli, ProfileFit, deviance_residuals

KING = {SLOPE: 2.0}
NO_TAILS = {TAILS: 0.0}

# Three more than the model has parameters.
_LEAST_ANNULI = 8
# Strict, since the best of many radii is taken.
_LEAST_CLUSTER_SIGMA = 5
# The memberships rest on a model of their own, so the field that they imply is only a guide.
_BACKGROUND_DOUBT = 0.25
# Lenient: fitting tails that are not there costs precision, but missing real ones is a bias.
_LOBES_SIGMA = 2.5
# They fix the spacing to 9%.
_SPACING_STARS = 30


@dataclass(frozen=True)
class RadialProfile:
    """A cluster's stars about their own centre, less those of magnitudes that crowding thins."""

    counted: Counted
    centre_arcmin: Floats
    limits: Floats
    """The faint limit of each group of stars. The last is infinite."""
    starts: Floats
    """The radius from which each group is fitted."""
    crowded: bool = False
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, counted: Counted, settings: KingFitSettings) -> Self:
        inner = settings.inner_radius_arcmin
        profile = cls(counted, np.zeros(2), np.array([np.inf]), np.array([inner or 0]))
        if too_little(profile.annuli):
            return profile
        if profile.annuli.edges[0, 0] == 0 and not inner:
            profile = profile._recentred()
        if inner is not None:
            return profile
        limits, starts = whole_groups(profile.counted, profile.annuli)
        if not starts.any():
            return profile
        note = "Stars are missing near the centre, as crowding would cause, so "
        if len(limits) == 1:
            note += f"the fit starts at {starts[0]:.1f} arcmin."
        else:
            note += (
                f"within {starts[-1]:.1f} arcmin only bright ones are fitted: those above "
                f"magnitude {limits[0]:.1f} from {starts[0]:.2g} arcmin outward."
            )
        notes = (*profile.notes, f"{note} Any further loss would go unseen.")
        return replace(profile, limits=limits, starts=starts, crowded=True, notes=notes)

    def _recentred(self) -> Self:
        """A wrong centre inflates the core."""
        for _ in range(3):
            model = ProfileFit(self.annuli, KING | NO_TAILS).model
            if not any(shift := better_centre(self.counted, model)):
                break
            centre = self.centre_arcmin + np.multiply(shift, self.counted.pixel_arcmin)
            note = (
                f"The stars' own centre lies {np.hypot(*centre):.2g} arcmin from tails.cluster, "
                "and the profile is measured about it."
            )
            counted = self.counted.shifted(*shift)
            self = replace(self, counted=counted, centre_arcmin=centre, notes=(note,))
        return self

    @cached_property
    def annuli(self) -> Annuli:
        """All the stars, at every radius."""
        return self.counted.annuli(self.counted.derived_edges())

    @cached_property
    def blur_arcmin(self) -> float:
        """The spacing of the bright stars in a crowded centre: losses on that scale go unseen."""
        if len(self.limits) == 1:
            return 0.0
        radii = np.sort(self.counted.radius[self.counted.mag <= self.limits[0]])[:_SPACING_STARS]
        return float(radii[-1] * np.sqrt(np.pi / len(radii)))

    def whole(self, annuli: Annuli) -> Annuli:
        """Return those of the annuli that have all their stars."""
        return annuli[annuli.edges[:, 0] >= self.starts[-1] - 1e-6]

    def rows(self, edges: Floats | None = None) -> Annuli:
        """Return what is fitted: each group's counts, in the annuli where it is complete."""
        counted = self.counted
        edges = counted.derived_edges() if edges is None else edges
        group = np.searchsorted(self.limits, counted.mag)
        field = np.bincount(group, self._field_weights(), len(self.limits)) + 0.5
        parts = []
        for number, mags in enumerate(zip([-np.inf, *self.limits], self.limits, strict=False)):
            own = counted.annuli(edges, mags)
            own = own[own.edges[:, 0] >= self.starts[number] - 1e-6]
            share = own.field_share * field[number] / field.sum()
            parts.append(vars(replace(own, group=own.group + number, field_share=share)).values())
        return Annuli(*map(np.concatenate, zip(*parts, strict=True)))

    def fit(self, held: Mapping[int, float], edges: Floats | None = None) -> ProfileFit:
        if self.counted.membership is None:
            return ProfileFit(self.rows(edges), held)
        # Where the catalogue ends inside the cluster, only the memberships can tell the field.
        stars, area = self._field_weights().sum(), self.counted.areas(self._outskirts)[0] + 1e-9
        error = np.hypot(_BACKGROUND_DOUBT * stars, np.sqrt(stars + 2))
        return ProfileFit(self.rows(edges), held, (stars / area, error / area))

    @property
    def _outskirts(self) -> Floats:
        return np.asarray(self.annuli.edges[-1, 1] * np.array([0.6, 1]))

    def _field_weights(self) -> Floats:
        """Return each star's part in the field of the outskirts."""
        radius, (inner, outer) = self.counted.radius, self._outskirts
        members = 0 if self.counted.membership is None else self.counted.membership
        return np.asarray(((radius > inner) & (radius < outer)) * (1.0 - members))

    def has_lobes(self, fit: ProfileFit) -> bool:
        """Say whether the stars that a fit puts down to tails lie along an axis, as tails do."""
        model, annuli = fit.model, self.whole(self.annuli)
        annuli = annuli[annuli.radii > model.tidal_radius]
        if not len(annuli):
            return False
        stars, sky = self.counted.sectors(annuli)
        even = sky * (stars.sum(axis=1) / (sky.sum(axis=1) + 1e-9))[:, np.newaxis]
        # Each annulus counts by the contrast that tails would have there.
        weight = 1 / (annuli.radii * (model.surroundings(annuli.radii) + 1e-9))
        stretch = abs(weight @ (stars - even) @ np.exp(2j * SECTOR_ANGLES))
        noise = np.sqrt(weight**2 @ even.sum(axis=1) / 2)
        # If the tails were thin, the stretch would be all their stars. Wide ones give half that.
        thin = weight @ (model.tail_density(annuli.radii) * annuli.areas)
        return bool(stretch > max(_LOBES_SIGMA * noise, thin / 3))


def too_little(annuli: Annuli) -> str | None:
    """Return the reason why these annuli cannot be fitted, if there is one."""
    if len(annuli) < _LEAST_ANNULI:
        return f"No King profile was fitted: only {len(annuli)} annuli have usable sky."
    within, area = np.cumsum(annuli.counts), np.cumsum(annuli.areas)
    even = (within[-1] + 1e-9) * area / area[-1]
    if deviance_residuals(within, even).max() < _LEAST_CLUSTER_SIGMA:
        return f"No King profile was fitted: the {within[-1]:.0f} counted stars show no clear peak."
    return None
