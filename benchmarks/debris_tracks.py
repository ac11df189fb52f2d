"""The sprays' tracks and motions, unfitted, against StarStream's candidates around real clusters.

python -m benchmarks.debris_tracks starstream-members.csv.gz
"""

import sys

import numpy as np
import pandas as pd

from skysieve.config.tails import Cluster
from skysieve.sky.frame import StreamFrame
from skysieve.sky.projection import separation_deg
from skysieve.tails.debris.guides import list_guides
from skysieve.tails.debris.spray import spray_family
from skysieve.tails.orbit import sky_orbit

SPRAYS, REACH_DEG, LEAST_STARS = 6, 8, 50
# Fainter stars' errors are above 0.3 mas/yr, and would hide the comparison.
FAINTEST_MAG = 19.5


def compare(cluster, stars):
    """Return medians over the stars, and then over the sprays."""
    frame = StreamFrame.through(cluster.ra, cluster.dec, sky_orbit(cluster, REACH_DEG).heading_deg)
    own = frame.motion_rotation(cluster.ra, cluster.dec) @ [cluster.pmra, cluster.pmdec]
    rotation = frame.motion_rotation(stars["ra"].to_numpy(), stars["dec"].to_numpy())
    motion = np.einsum("ijn,nj->in", rotation, stars[["pmra", "pmdec"]].to_numpy())
    guides, rows = list_guides(spray_family(cluster, SPRAYS, 0), frame, own, REACH_DEG), []
    for strands in (each.strands for each in guides if each.kind == "spray"):
        along, across = strands.frame.from_sky(stars["ra"], stars["dec"])
        node, sections = strands.node_of(along).clip(0, len(strands.phi1) - 1), strands.sections
        offset = np.abs(across - strands.mean(sections.centre)[node])
        due = np.array([strands.mean(each)[node] for each in (sections.motion1, sections.motion2)])
        inside = np.mean(offset < 2 * strands.width_deg[node])
        rows.append([np.median(offset), inside, np.median(np.hypot(*motion - due))])
    return *np.median(rows, axis=0), np.median(np.hypot(*motion - own[:, None]))


if __name__ == "__main__":
    candidates = pd.read_csv(sys.argv[1]).query("probability > 0.5 and G < @FAINTEST_MAG")
    for name, stars in candidates.groupby("cluster"):
        cluster = Cluster.model_validate(name)
        distance = separation_deg(cluster.ra, cluster.dec, stars["ra"], stars["dec"])
        if len(stars := stars[(distance > 1) & (distance < REACH_DEG)]) >= LEAST_STARS:
            figures = "{:.2f} | {:.0%} | {:.2f} | {:.2f}".format(*compare(cluster, stars))
            print(f"| {name.replace('_', ' ')} | {len(stars)} | {figures} |", flush=True)
