"""Blanco 1 from its position alone, beside ASteCA if that is installed.

usage: python benchmarks/blanco1.py DATA [MEMBERS.ecsv]

With MEMBERS.ecsv it scores that file, and needs only pandas and Astropy. ASteCA 0.7 needs
Python 3.12.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.table import Table

CENTRE = {"ra": 0.853, "dec": -29.958}
# From the list's medians: 2.2 km/s, and 35 pc, which is over three times the cone's radius.
MOTION_MAS_YR, PARALLAX_SHARE = 2.0, 0.15
# A listed star whose parallax is off by this share lies 60 pc or more from the cluster.
DISTANT_SHARE = 0.25


def read_blanco1(data: Path) -> pd.DataFrame:
    stars = pd.read_csv(data / "gaia" / "blanco1.csv.gz")
    listed = pd.read_csv(data / "gaia" / "blanco1-members.csv")["source_id"]
    return stars.assign(listed=stars["source_id"].isin(listed))


def score(stars: pd.DataFrame, chosen: pd.Series) -> dict[str, float]:
    """A stray is a chosen star outside a window about the list's medians, whoever chose it."""
    listed = stars["listed"]
    middle = stars.loc[listed, ["pmra", "pmdec", "parallax"]].median()
    east, north = stars["pmra"] - middle["pmra"], stars["pmdec"] - middle["pmdec"]
    off = (stars["parallax"] / middle["parallax"] - 1).abs()
    window = (np.hypot(east, north) < MOTION_MAS_YR) & (off < PARALLAX_SHARE)
    # The ring of motions around the window counts the field stars that the window itself holds.
    ring = np.hypot(east, north).between(2 * MOTION_MAS_YR, 4 * MOTION_MAS_YR)
    field_in_window = (ring & (off < PARALLAX_SHARE)).sum() / 12
    near = listed & (off < DISTANT_SHARE)
    return {
        "members": chosen.sum(),
        "listed": listed.sum(),
        "listed_found": chosen[listed].mean(),
        "listed_near": near.sum(),
        "listed_near_found": chosen[near].mean(),
        "strays": ((chosen & ~window).sum() + field_in_window) / chosen.sum(),
    }


def asteca_members(stars: pd.DataFrame) -> pd.Series:
    import asteca

    names = {"pmra": "pmra", "pmde": "pmdec", "plx": "parallax"}
    columns = {own: stars[name].to_numpy() for own, name in names.items()}
    columns |= {f"e_{own}": stars[f"{name}_error"].to_numpy() for own, name in names.items()}
    field = asteca.Cluster(ra=stars["ra"].to_numpy(), dec=stars["dec"].to_numpy(), **columns)
    field.get_center(radec_c=(CENTRE["ra"], CENTRE["dec"]))
    field.get_nmembers()
    asteca.Membership(field).fastmp(seed=0)
    return pd.Series(field.probs >= 0.5)


def main(data: Path, members_file: Path | None = None) -> None:
    stars = read_blanco1(data)
    if members_file:
        members = Table.read(members_file)
    else:
        from skysieve.api import find_tails

        members = find_tails(data / "gaia" / "blanco1.csv.gz", CENTRE).members
    ours = np.asarray(members["id"][members["membership"] >= 0.5])
    rows = {"skysieve": score(stars, stars["source_id"].isin(ours))}
    if find_spec("asteca"):
        rows["ASteCA"] = score(stars, asteca_members(stars))
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
