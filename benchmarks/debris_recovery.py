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
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from skysieve.catalog.stars import read_stars
from skysieve.config.run import parse_config
from skysieve.simulate.stars.gaia.cluster_field import cluster_field
from skysieve.simulate.stars.gaia.observing import TRUTH_COLUMNS
from skysieve.tails.debris import spray
from skysieve.tails.debris.injection import Injector
from skysieve.tails.debris.prediction import predict_debris
from skysieve.tails.reading import partition_target, region_files
from skysieve.tails.scoring import score_region
from skysieve.tails.searching import Scored, search_target
from skysieve.tails.survey import survey_target
from skysieve.tails.target import plan_target
from skysieve.tails.training import train_method

EDGES = [0.1, 0.3, 0.5, 0.6, 0.8, 0.9, 1.01]
_SPRAYED = []


def _remembered(cluster, count, seed, spray_family=spray.spray_family):
    for other, sprays in _SPRAYED:
        change = np.hypot(other.pmra - cluster.pmra, other.pmdec - cluster.pmdec)
        if other.name == cluster.name and change < 0.01:
            return sprays
    _SPRAYED.append((cluster, list(spray_family(cluster, count, seed))))
    return _SPRAYED[-1][1]


def search(stars, cluster):
    """Run the workflow's steps as far as the search. Return the field and what was found."""
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        folder = Path(scratch)
        stars.to_parquet(folder / "stars.parquet")
        tails = {"catalog": str(folder / "stars.parquet"), "cluster": cluster, "tiles": 1}
        settings = parse_config({"name": "study", "tails": tails}).tails
        described = partition_target(plan_target(settings).stars, (), settings, folder)
        regions = region_files(folder, list(described["kept"]))
        field, sample = survey_target(lambda: read_stars(regions), settings, 0)
        prediction = predict_debris(field, sample, settings, 0)
        model, response = train_method("likelihood-ratio", sample, field, settings, 0)
        scores, picks = folder / "scores.parquet", folder / "picks.npz"
        sums, picked = score_region(regions[0], model, field, scores, prediction.sieve)
        picked.save(picks)
        scored = Scored(regions, [scores], [picks], sums, field, sample, model, prediction)
        return field, search_target(scored, response, settings, 0)[0]


def measure(stars, is_debris, scored, cluster):
    started = process_time()
    with patch.object(spray, "spray_family", _remembered), patch.object(Injector, "limit"):
        tracing = search(stars, cluster)[1]
    chance = np.zeros(len(stars))
    if members := tracing.members:
        known = pd.Series(members.chance, members.places)
        known = known[~known.index.duplicated()]
        chance = known.reindex(stars["ra"] + 1j * stars["dec"]).fillna(0).to_numpy()
    chance, truth, debris = chance[scored], is_debris[scored], tracing.debris
    chosen = chance > 0.5
    return {
        "cluster": cluster,
        "true_stars": int(truth.sum()),
        "f1": 2 * np.sum(chosen & truth) / max(chosen.sum() + truth.sum(), 1),
        "significance": debris and debris.significance,
        "stars": debris and debris.stars.value,
        "stars_error": debris and debris.stars.error,
        "tails": [(each.side, round(each.position_angle_deg)) for each in tracing.tails],
        "bins": [
            np.histogram(chance, EDGES, weights=w)[0].tolist() for w in (None, chance, truth * 1)
        ],
        "cpu_s": round(process_time() - started, 1),
    }


def simulated(cluster, count, turn_deg, *seeds):
    for seed in map(int, seeds):
        stars = cluster_field(cluster, seed, int(count), turn_deg=float(turn_deg))
        kind = stars["component"].to_numpy()
        scored = ~np.isin(kind, ["cluster", "envelope"])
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
        miss = (found["stars"] - found["true_stars"]).abs()
        print(f"Mean F1 {full['f1'].mean():.3f}, with {len(found)} of {len(full)} detected")
        print(f"Median miss in the number of stars: {(miss / found['true_stars']).median():.1%}")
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
