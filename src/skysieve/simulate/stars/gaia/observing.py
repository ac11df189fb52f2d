"""Finds, loses and measures stars as Gaia DR3 would.

Noise-free stars have `ra`, `dec`, `g`, `colour`, `component`, and the columns that start `true_`.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skysieve.arrays import Floats
from skysieve.simulate.stars.gaia.sequences import StarSequence
from skysieve.simulate.stars.gaia.space import TO_GALACTIC, modulus_to_kpc, sky_axes
from skysieve.surveys import SURVEYS

FAINT_MAG = 20.5
ZERO_POINT_MAS = -0.017
TRUTH_COLUMNS = ["component", "side", "true_pmra", "true_pmdec", "true_modulus"]
_MEASURED = ("pmra", "pmdec", "parallax")
_ASTROMETRIC = [*_MEASURED, *(f"{name}_error" for name in _MEASURED), "pmra_pmdec_corr", "ruwe"]
_TRUE_OVER_STATED = 1.07
# Blends and binaries. Half of them show in RUWE.
_OUTLIER_SHARE, _OUTLIER_WIDTH = 0.015, 2.5
_DUST_HEIGHT_KPC, _POLAR_EBV = 0.12, 0.02
_WAVES = 12


def with_light(
    stars: pd.DataFrame, sequence: StarSequence, rng: np.random.Generator
) -> pd.DataFrame:
    """Give each star a magnitude above the limit, at its own distance, and a colour."""
    modulus = stars["true_modulus"].to_numpy()
    absolute, colour = sequence.sample(FAINT_MAG - modulus, rng)
    return stars.assign(g=absolute + modulus, colour=colour)


def thinned_by_distance(
    stars: pd.DataFrame, sequence: StarSequence, rng: np.random.Generator
) -> pd.DataFrame:
    """Keep fewer of the farther tracers, where less of the sequence is above the limit."""
    visible = sequence.brighter_than(FAINT_MAG - stars["true_modulus"].to_numpy())
    # A few tracers that pass close to the Sun must not empty all the rest.
    most = np.quantile(visible, 0.95) if len(stars) else 0
    return stars[most * rng.random(len(stars)) < visible]


@dataclass(frozen=True)
class _Ripples:
    """A smooth random function on the sphere, of unit variance."""

    waves: Floats
    phases: Floats

    @classmethod
    def draw(cls, shortest_deg: float, longest_deg: float, rng: np.random.Generator) -> Self:
        lengths = np.geomspace(shortest_deg, longest_deg, _WAVES)[:, None]
        waves = rng.normal(size=(_WAVES, 3)) / np.sqrt(2) * 360 / lengths
        return cls(waves, rng.uniform(0, 2 * np.pi, (_WAVES, 1)))

    def at(self, directions: Floats) -> Floats:
        angles = (self.waves @ directions + self.phases).astype(np.float32)
        return np.asarray(np.sqrt(2 / _WAVES) * np.cos(angles).sum(axis=0), float)


@dataclass(frozen=True)
class GaiaSky:
    """What changes from place to place: the dust, and the number and angles of the scans."""

    dust: _Ripples
    scans: _Ripples
    correlation: _Ripples
    offsets: tuple[_Ripples, ...]
    offset_mas: float
    """The size of the systematic errors in motion and parallax."""

    @classmethod
    def draw(cls, rng: np.random.Generator, offset_mas: float = 0.02) -> Self:
        dust, scans, correlation = (
            _Ripples.draw(*ends, rng) for ends in ((2, 30), (3, 40), (8, 60))
        )
        offsets = tuple(_Ripples.draw(1, 30, rng) for _ in _MEASURED)
        return cls(dust, scans, correlation, offsets, offset_mas)

    def reddened(self, stars: pd.DataFrame) -> pd.DataFrame:
        """The catalogue gives no extinction, as the archive gives none for most stars."""
        directions = _directions(stars)
        sine = np.maximum(np.abs(TO_GALACTIC[2] @ directions), 0.05)
        depth = 1 - np.exp(-modulus_to_kpc(stars["true_modulus"]) * sine / _DUST_HEIGHT_KPC)
        ebv = _POLAR_EBV / sine * depth * np.exp(0.4 * self.dust.at(directions))
        blue, green, red = SURVEYS["gaia"].extinction_per_ebv.values()
        return stars.assign(g=stars["g"] + green * ebv, colour=stars["colour"] + (blue - red) * ebv)

    def found(self, stars: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """Keep the detected stars. A column `crowding`, from 0 to 1, raises the limit."""
        half_lost = 21.1 + 0.2 * self.scans.at(_directions(stars)) - 3 * _crowding(stars)
        chance = 1 / (1 + np.exp((stars["g"] - half_lost) / 0.25))
        found: pd.DataFrame = stars[(rng.random(len(stars)) < chance) & (stars["g"] < FAINT_MAG)]
        return found

    def measured(
        self, stars: pd.DataFrame, rng: np.random.Generator, crowded_error_factor: float = 1.8
    ) -> pd.DataFrame:
        """Add the archive's columns. The factor is true over stated errors at full crowding."""
        count, g, directions = len(stars), stars["g"].to_numpy(), _directions(stars)
        typical = (0.015 + 0.45 * 10 ** (0.28 * (g - 20))) * np.exp(
            -0.15 * self.scans.at(directions)
        )
        stated = typical * rng.lognormal(0, 0.15, count) * rng.lognormal(0, 0.12, (3, count))
        correlation = np.tanh(0.3 * self.correlation.at(directions) + rng.normal(0, 0.2, count))
        noise = rng.standard_normal((3, count))
        noise[1] = correlation * noise[0] + np.sqrt(1 - correlation**2) * noise[1]
        outlier = rng.random(count) < _OUTLIER_SHARE
        excess = _TRUE_OVER_STATED + (crowded_error_factor - _TRUE_OVER_STATED) * _crowding(stars)
        noise *= stated * excess * np.where(outlier, _OUTLIER_WIDTH, 1)
        parallax = 1 / modulus_to_kpc(stars["true_modulus"]) + ZERO_POINT_MAS
        columns = {}
        for n, true in enumerate((stars["true_pmra"], stars["true_pmdec"], parallax)):
            offset = self.offset_mas * self.offsets[n].at(directions)
            columns[_MEASURED[n]] = np.asarray(true) + offset + noise[n]
            columns[f"{_MEASURED[n]}_error"] = stated[n]
        columns["pmra_pmdec_corr"] = correlation
        columns["ruwe"] = rng.lognormal(0.01, 0.05, count) + outlier * rng.exponential(0.55, count)
        return stars.assign(**columns, **_photometry(stars, rng))


def _directions(stars: pd.DataFrame) -> Floats:
    return np.asarray(sky_axes(stars["ra"].to_numpy(), stars["dec"].to_numpy())[0])


def _crowding(stars: pd.DataFrame) -> Floats:
    return np.asarray(stars.get("crowding", 0.0), float)


def _photometry(stars: pd.DataFrame, rng: np.random.Generator) -> dict[str, Floats]:
    g, colour = stars["g"].to_numpy(), stars["colour"].to_numpy()
    red = g - (0.04 + 0.70 * colour - 0.085 * colour**2)
    # A neighbour's light leaks into the two wide windows, but not into G.
    leak = 0.15 * _crowding(stars) * 10 ** (0.2 * (g - 19)) * rng.exponential(1, (2, len(g)))
    blue, red = [
        true + rng.normal(0, 0.007 + 0.075 * 10 ** (0.35 * (np.minimum(true, 21.3) - at)))
        for true, at in ((red + colour, 20.2), (red, 19.5))
    ] - leak
    green = g + rng.normal(0, 0.002 + 0.005 * 10 ** (0.3 * (g - 20)))
    return {"phot_g_mean_mag": green, "phot_bp_mean_mag": blue, "phot_rp_mean_mag": red}


def with_blanks(stars: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Take the astrometry or the colour from some stars, mostly faint or crowded ones."""
    chance = 0.005 + 0.04 * 10 ** (0.8 * (stars["g"] - FAINT_MAG)) + 0.4 * _crowding(stars)
    stars = stars.copy()
    for columns in (_ASTROMETRIC, ["phot_bp_mean_mag", "phot_rp_mean_mag"]):
        stars.loc[rng.random(len(stars)) < chance, columns] = np.nan
    return stars


def as_catalog(
    stars: pd.DataFrame, rng: np.random.Generator, id_column: str = "source_id"
) -> pd.DataFrame:
    """Shuffle and number the stars, so that neither order nor id tells the component."""
    stars = stars.drop(columns=["g", "colour", "crowding"], errors="ignore")
    stars = stars.take(rng.permutation(len(stars))).reset_index(drop=True)
    stars.insert(0, id_column, np.arange(len(stars)))
    side = stars["side"].fillna("") if "side" in stars else ""
    return stars.assign(side=side).astype({"component": "category", "side": "category"})
