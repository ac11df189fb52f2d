"""A simulated field with Gaia's columns: a cluster on a flat sky of other stars."""

import numpy as np
import pyarrow as pa

from skysieve.sky.projection import Projection

# Neighbours of this differ by less than a float can hold.
FIRST_ID = 5557658685702796545


def gaia_field(ra, dec, radius_deg, stars, members=0):
    rng = np.random.default_rng(0)
    count = stars + members
    is_member = np.arange(count) >= stars

    def mixed(member, field):
        return np.where(is_member, member, field)

    share = rng.uniform(0, 1, count)
    distance = mixed(0.04 * np.sqrt(share / (1.03 - share)), radius_deg * np.sqrt(share))
    offset = distance * np.exp(2j * np.pi * rng.uniform(0, 1, count))
    sky = Projection(ra, dec).to_sky(offset.real, offset.imag)
    g = 20.5 - np.minimum(rng.exponential(1.8, count), 9)
    error = 0.02 + 0.6 * 10 ** (0.3 * (g - 20))
    colour = mixed(rng.normal(0.7 + 0.08 * abs(g - 18.5), 0.02), rng.uniform(0.5, 2.5, count))
    astrometry = {
        "parallax": mixed(0.12, rng.exponential(0.7, count)) + rng.normal(0, error),
        "pmra": mixed(-4.9, rng.normal(0, 6, count)) + rng.normal(0, error),
        "pmdec": mixed(-0.6, rng.normal(-3, 6, count)) + rng.normal(0, error),
    }
    single = {f"{name}_error": error for name in astrometry}
    single |= {"pmra_pmdec_corr": rng.uniform(-0.4, 0.4, count), "ruwe": rng.normal(1, 0.05, count)}
    colours = {"phot_bp_mean_mag": g + 0.4 * colour, "phot_rp_mean_mag": g - 0.6 * colour}
    velocity = {"radial_velocity": rng.normal(0, 50, count), "radial_velocity_error": 50 * error}
    unsolved, colourless = rng.uniform(0, 1, (2, count)) < 0.03

    def floats(columns, missing):
        return {k: pa.array(v.astype(np.float32), mask=missing) for k, v in columns.items()}

    return pa.table(
        {"source_id": FIRST_ID + rng.permutation(count), "ra": sky[0] % 360, "dec": sky[1]}
        | {name: pa.array(values, mask=unsolved) for name, values in astrometry.items()}
        | floats(single, unsolved)
        | floats({"phot_g_mean_mag": g}, None)
        | floats(colours, colourless)
        | floats(velocity, g > 15)
    )
