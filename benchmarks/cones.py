"""Score a finished run of the Gaia cones against Vasiliev & Baumgardt (2021).

usage: python benchmarks/cones.py results/<name> DATA

DATA holds gaia/cones/KEY.txt.gz and reference/clusters.csv. The run's clusters are named by KEY.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.coordinates import SkyCoord
from astropy.table import Table

from skysieve.storage import read_json

# The settings were chosen on these cones, and on no others.
TUNING = (
    "am_4", "e_3", "liller_1", "ngc_0288", "ngc_1904", "ngc_2419", "ngc_5272",
    "ngc_5466", "ngc_5824", "ngc_6171", "ngc_6235", "ngc_6584", "ngc_6717", "ngc_6934",
    "ngc_7006", "ngc_7099", "palomar_03", "palomar_05", "palomar_11", "terzan_07",
)  # fmt: skip
LEAST_MEMBERS, LEAST_KEPT, MOST_STRAYS = 50, 0.95, 0.03
# "Bulge" is a line of sight through the bulge or the inner disc. Every other cluster is "halo".
BULGE_LONGITUDE_DEG, BULGE_LATITUDE_DEG = 30, 10


def read_cone(path: Path) -> pd.DataFrame:
    names = list(pd.read_csv(path, sep=r"\s+", nrows=0).columns[1:])
    return pd.read_csv(path, sep=r"\s+", skiprows=1, names=names)


def score_members(members: Table, cone: pd.DataFrame) -> dict[str, float]:
    """Among good stars: the share of sure members that we keep, and of ours that are strays."""
    good = cone[cone["qflag"] >= 2]
    ours = good["source_id"].isin(np.asarray(members["id"][members["membership"] >= 0.5]))
    sure, radius = good["memberprob"] > 0.9, np.hypot(good["x"], good["y"])
    outer = sure & (radius >= radius[sure].quantile(0.9))
    return {
        "sure": sure.sum(),
        "ours": ours.sum(),
        "kept": ours[sure].mean(),
        "kept_outer": ours[outer].mean(),
        "strays": (good["memberprob"][ours] < 0.1).mean(),
    }


def score_cluster(folder: Path, cone: Path, published: pd.Series) -> dict[str, object]:
    galactic = SkyCoord(published["ra"], published["dec"], unit="deg").galactic
    bulge = abs(galactic.l.wrap_at("180d").deg) < BULGE_LONGITUDE_DEG
    bulge &= abs(galactic.b.deg) < BULGE_LATITUDE_DEG
    # A cluster that was refused is scored as having no members, and not left out.
    members, found = Table({"id": np.empty(0, int), "membership": []}), None
    if (folder / "members.ecsv").exists() and (folder / "summary.json").exists():
        members = Table.read(folder / "members.ecsv")
        found = read_json(folder / "summary.json")["astrometry"]
    row = {"where": "bulge" if bulge else "halo", **score_members(members, read_cone(cone))}
    row |= {"motion_offset": np.nan, "parallax_offset": np.nan}
    if found:
        offsets = [found[axis] - published[axis] for axis in ("pmra", "pmdec")]
        row["motion_offset"] = np.hypot(*offsets)
        row["parallax_offset"] = found["parallax"] - 1 / published["distance"]
    return row


def report(name: str, table: pd.DataFrame) -> None:
    judged = table[(table["where"] == "halo") & (table["sure"] >= LEAST_MEMBERS)]
    passes = judged[["kept", "kept_outer"]].min(axis=1).ge(LEAST_KEPT)
    passes &= judged["strays"] <= MOST_STRAYS
    offsets = table["motion_offset"]
    print(f"\n{name}\n{table.to_string(float_format='{:.3f}'.format)}")
    print(
        f"{passes.sum()} of {len(judged)} halo clusters with {LEAST_MEMBERS} sure members pass. "
        f"Failing: {', '.join(judged.index[~passes]) or 'none'}.\n"
        f"Worst: kept {judged['kept'].min():.3f}, outer tenth {judged['kept_outer'].min():.3f}, "
        f"strays {judged['strays'].max():.3f}.\n"
        f"{offsets.count()} of {len(table)} have motions, off by a median of "
        f"{offsets.median():.3f} mas/yr. Parallax less 1 / distance: a median of "
        f"{table['parallax_offset'].median():+.3f} mas."
    )


def main(results: Path, data: Path) -> None:
    published = pd.read_csv(data / "reference" / "clusters.csv", index_col="key")
    rows = {
        folder.name: score_cluster(
            folder / "tails" / "likelihood-ratio",
            data / "gaia" / "cones" / f"{folder.name}.txt.gz",
            published.loc[folder.name],
        )
        for folder in sorted((results / "clusters").iterdir())
        if folder.is_dir()
    }
    table = pd.DataFrame.from_dict(rows, orient="index")
    tuned = table.index.isin(TUNING)
    for name, half in (("Cones that chose the settings", tuned), ("The other cones", ~tuned)):
        if half.any():
            report(name, table[half])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
