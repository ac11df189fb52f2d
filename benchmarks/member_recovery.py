"""Astrometric membership on simulated fields: calibration, errors, and empty fields.

python benchmarks/member_recovery.py [SEEDS [FIRST_SEED]]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from skysieve.api import find_tails
from skysieve.errors import InputError
from skysieve.simulate.validation.moving import MOVING_MOCKS, MovingMock
from skysieve.tails.astrometry.motion import KMS_PER_MAS_YR_KPC

EDGES = [0.1, 0.3, 0.5, 0.7, 0.9, 1.01]


def recover(mock: MovingMock, seed: int) -> tuple[dict[str, float], pd.DataFrame]:
    stars = replace(mock, systematics=True).draw(seed)
    centre = {"ra": mock.ra, "dec": mock.dec}
    try:
        answer = find_tails(stars, centre, members={"min_probability": EDGES[0]})
    except InputError:
        return {"found": 0}, pd.DataFrame()
    found, listed = answer.summary["astrometry"], answer.members.to_pandas()
    listed["real"] = stars.set_index("source_id")["is_member"][listed["id"]].to_numpy()
    likely = listed["real"][listed["membership"] >= 0.5]
    truth = {
        "pmra": mock.pmra,
        "pmdec": mock.pmdec,
        "parallax": 1 / mock.distance_kpc,
        "dispersion": mock.dispersion_kms / KMS_PER_MAS_YR_KPC / mock.distance_kpc,
    }
    row = {"found": 1, "complete": likely.sum() / stars["is_member"].sum(), "pure": likely.mean()}
    for name, value in truth.items():
        if found[name] is not None:
            row[f"{name}_covered"] = float(abs(found[name] - value) < found[f"{name}_error"])
    if limit := found["dispersion_upper_limit"]:
        row["limit_holds"] = float(truth["dispersion"] < limit)
    return row, listed[["membership", "real"]]


def is_accepted(mock: MovingMock, seed: int, guided: bool) -> bool:
    centre = {"ra": mock.ra, "dec": mock.dec}
    guide = {"pmra": mock.pmra, "pmdec": mock.pmdec} if guided else {}
    try:
        find_tails(mock.draw(seed).query("~is_member"), centre | guide)
    except InputError:
        return False
    return True


def main(count: int = 10, first: int = 100) -> None:
    rows, listed = [], []
    for number, (kind, mock) in enumerate(MOVING_MOCKS.items()):
        # Each kind has seeds of its own, so that their systematic errors are independent.
        seeds = range(first + number * count, first + (number + 1) * count)
        for seed in seeds:
            row, stars = recover(mock, seed)
            row["empty_accepted"] = is_accepted(mock, seed, guided=False)
            row["empty_accepted_guided"] = is_accepted(mock, seed, guided=True)
            rows.append({"kind": kind, **row})
            listed.append(stars.assign(kind=kind))
    table, stars = pd.DataFrame(rows).set_index("kind").astype(float), pd.concat(listed)
    print(table.groupby("kind").mean().T.assign(all=table.mean(), of=table.count()).round(2))
    stars["bin"], stars["real"] = (
        np.digitize(stars["membership"], EDGES),
        stars["real"].astype(float),
    )
    for keys in (["kind", "bin"], "bin"):
        groups = stars.groupby(keys)
        print(groups[["membership", "real"]].mean().assign(stars=groups.size()).round(3))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
