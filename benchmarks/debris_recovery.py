"""How well debris is recovered from simulated Gaia fields, with the default settings.

    python -m benchmarks.debris_recovery simulate "NGC 5466" STARS TURN_DEG SEED... >> runs.jsonl
    python -m benchmarks.debris_recovery read CLUSTER-SEED.parquet... >> runs.jsonl
    python -m benchmarks.debris_recovery summarise runs.jsonl

A file that is read has beside it CLUSTER-SEED.truth.parquet, whose `kind` is `tail`, `field`, or
`cone` for stars that are not scored. To save time, a cluster's sprays are reused while its measured
motion stays within 0.01 mas/yr, and no detection limit is set.
"""

import json
import sys
from pathlib import Path
from time import process_time
from unittest.mock import patch

import numpy as np
import pandas as pd

from skysieve.api import find_tails
from skysieve.config.tails import Cluster
from skysieve.simulate.stars.gaia.cluster_field import cluster_field
from skysieve.simulate.stars.gaia.observing import TRUTH_COLUMNS
from skysieve.sky.projection import separation_deg
from skysieve.tails import analysis
from skysieve.tails.debris import spray
from skysieve.tails.debris.injection import Injector

RADIUS_DEG = 6.0
EDGES = [0.1, 0.3, 0.5, 0.6, 0.8, 0.9, 1.01]
_SPRAYED = []


def _remembered(cluster, count, seed, spray_family=spray.spray_family):
    for other, sprays in _SPRAYED:
        change = np.hypot(other.pmra - cluster.pmra, other.pmdec - cluster.pmdec)
        if other.name == cluster.name and change < 0.01:
            return sprays
    _SPRAYED.append((cluster, list(spray_family(cluster, count, seed))))
    return _SPRAYED[-1][1]


class _Searched(Exception):
    """Ends a run once its search is done."""


def _only_search(*arguments, search_target=analysis.search_target):
    raise _Searched(search_target(*arguments)[0].debris)


def measure(stars, is_debris, scored, cluster):
    started = process_time()
    with patch.object(spray, "spray_family", _remembered), patch.object(Injector, "limit") as limit:
        limit.return_value = None
        if not is_debris.any():
            try:
                with patch.object(analysis, "search_target", _only_search):
                    find_tails(stars, cluster)
            except _Searched as searched:
                debris = searched.args[0]
            return {
                "cluster": cluster,
                "true_stars": 0,
                "significance": debris and debris.significance,
            }
        answer = find_tails(stars, cluster, members={"min_probability": EDGES[0]})
    found = pd.Series(answer.members["membership"].value, answer.members["id"].value)
    chance, truth = (
        found.reindex(stars["source_id"]).fillna(0).to_numpy()[scored],
        is_debris[scored],
    )
    chosen, summary = chance > 0.5, answer.summary
    distance = separation_deg(*summary["cluster"].values(), stars["ra"], stars["dec"])
    start = summary["debris"]["beyond_deg"] if summary["debris"] else 0
    return {
        "cluster": cluster,
        "true_stars": int(truth.sum()),
        "true_beyond": int(np.sum(is_debris & (distance > start))),
        "f1": 2 * np.sum(chosen & truth) / (chosen.sum() + truth.sum()),
        **(answer.summary["debris"] or dict.fromkeys(("significance", "stars", "stars_error"))),
        "tails": [
            (each["side"], round(each["position_angle_deg"])) for each in answer.summary["tails"]
        ],
        "bins": [
            np.histogram(chance, EDGES, weights=w)[0].tolist() for w in (None, chance, truth * 1)
        ],
        "cpu_s": round(process_time() - started, 1),
    }


def simulated(cluster, count, turn_deg, *seeds):
    for seed in map(int, seeds):
        stars = cluster_field(cluster, seed, int(count), RADIUS_DEG, turn_deg=float(turn_deg))
        kind = stars["component"].to_numpy()
        # Field stars on the cluster's face are left out with it, or they would count as strays.
        centre = Cluster.model_validate(cluster)
        distance = np.asarray(separation_deg(centre.ra, centre.dec, stars["ra"], stars["dec"]))
        scored = (distance > distance[kind == "cluster"].max()) & (kind != "envelope")
        found = measure(stars.drop(columns=list(TRUTH_COLUMNS)), kind == "debris", scored, cluster)
        yield {"seed": seed, "turn_deg": float(turn_deg), **found}


def read(*paths):
    for path in map(Path, paths):
        cluster, seed = path.stem.split("-")[:2]
        kind = pd.read_parquet(path.with_suffix(".truth.parquet"))["kind"].to_numpy()
        found = measure(pd.read_parquet(path), kind == "tail", kind != "cone", cluster)
        yield {"seed": int(seed), "turn_deg": 0, **found}


def summarise(*paths):
    runs = pd.concat(pd.read_json(path, lines=True) for path in paths)
    empty, full = runs[runs["true_stars"] == 0], runs[runs["true_stars"] > 0]
    print(f"Without debris: {empty['significance'].count()} detections in {len(empty)} fields")
    if len(full):
        print(full.drop(columns="bins").round(2).to_string(index=False))
        found = full.dropna(subset="stars")
        miss = (found["stars"] - found["true_beyond"]).abs()
        print(f"Mean F1 {full['f1'].mean():.3f}, with {len(found)} of {len(full)} detected")
        print(f"Median miss in the number of stars: {(miss / found['true_beyond']).median():.1%}")
        print("Within 1 and 2 errors:", [int(sum(miss < n * found["stars_error"])) for n in (1, 2)])
        for low, (count, given, real) in zip(EDGES, np.sum(list(full["bins"]), 0).T, strict=False):
            print(
                f"From {low}: {count:.0f} stars, given {given / count:.2f}, are {real / count:.2f}"
            )


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    if command == "summarise":
        summarise(*arguments)
    else:
        for run in {"simulate": simulated, "read": read}[command](*arguments):
            print(json.dumps(run), flush=True)
