"""A wide Gaia-like field around a cluster and its debris."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from skysieve.config.tails import Cluster
from skysieve.errors import InputError
from skysieve.simulate.stars.gaia.globular import Globular
from skysieve.simulate.stars.gaia.milky_way import galactic_field
from skysieve.simulate.stars.gaia.observing import (
    GaiaSky,
    as_catalog,
    thinned_by_distance,
    with_blanks,
    with_light,
)
from skysieve.simulate.stars.gaia.sequences import GLOBULAR
from skysieve.simulate.stars.gaia.space import Patch
from skysieve.simulate.stars.gaia.stripping import StrippingHistory
from skysieve.sky.projection import separation_deg

# A cluster loses its lightest stars first.
DEBRIS = GLOBULAR.tilted(0.1)
_FIRST_PAIRS, _MOST_PAIRS = 500, 200_000


def cluster_field(
    cluster: str | Cluster = "NGC 5466",
    seed: int = 0,
    debris_stars: int = 300,
    radius_deg: float = 8.0,
    density: float = 1.0,
    turn_deg: float = 0.0,
) -> pd.DataFrame:
    """Return a catalogue with the archive's columns and `TRUTH_COLUMNS`.

    It has exactly `debris_stars` of debris, all beyond the tidal radius. `density` multiplies the
    field alone, and `turn_deg` turns the debris from north through east. The other stars do not
    depend on the debris. `attrs["truth"]` describes the cluster and the Galaxy.
    """
    if debris_stars < 0 or density <= 0 or not 0 < radius_deg <= 20:
        raise InputError("Give debris_stars >= 0, density > 0, and radius_deg from 0 to 20.")
    listed = Cluster.model_validate(cluster)
    # One seed gives each cluster a Galaxy of its own.
    streams = np.random.default_rng([seed, round(listed.ra % 360 * 1000)]).spawn(4)
    for_sky, for_field, for_debris, for_order = streams
    globular, patch = Globular.near(listed, for_sky), Patch(listed.ra, listed.dec, 2 * radius_deg)
    sky, holes = GaiaSky.draw(for_sky), patch.draw_holes(for_sky)
    history = StrippingHistory.draw(globular, for_sky)

    def radii_deg(stars: pd.DataFrame) -> Any:
        return separation_deg(listed.ra, listed.dec, stars["ra"], stars["dec"])

    def observed(stars: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        stars = sky.reddened(stars.assign(crowding=globular.crowding(radii_deg(stars))))
        return with_blanks(sky.measured(sky.found(stars, rng), rng), rng)

    stars = pd.concat(
        [globular.draw(for_sky), galactic_field(patch, density, for_field)], ignore_index=True
    )
    parts = [observed(stars[patch.covers(stars, holes)], for_field)]
    found, released, pairs = 0, 0, _FIRST_PAIRS
    while found < debris_stars:
        if released + pairs > _MOST_PAIRS:
            raise InputError(
                f"Too little of this cluster's debris is visible within {radius_deg:g} deg to give "
                f"{debris_stars} stars. Ask for fewer, a wider field or a nearer cluster."
            )
        stars = history.tracers(globular, pairs, turn_deg, for_debris)
        outside = 60 * radii_deg(stars) > globular.profile.tidal_radius_arcmin
        stars = thinned_by_distance(stars[patch.covers(stars, holes) & outside], DEBRIS, for_debris)
        stars = observed(with_light(stars, DEBRIS, for_debris), for_debris)
        parts.append(stars.take(for_debris.permutation(len(stars))[: debris_stars - found]))
        found, released = found + len(parts[-1]), released + pairs
        pairs = round(1.2 * released * (debris_stars - found) / max(found, 1)) + 100

    catalog = as_catalog(pd.concat(parts, ignore_index=True), for_order)
    catalog.attrs["truth"] = {
        "cluster": asdict(globular.centre) | asdict(globular.profile),
        "galaxy": asdict(history),
        "stars": catalog["component"].value_counts().to_dict(),
    }
    return catalog
