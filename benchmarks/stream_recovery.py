"""How well streams are grown from seeds, with the default settings.

    python -m benchmarks.stream_recovery gd1 DATA members|strangers|alike SEED... >> runs.jsonl
    python -m benchmarks.stream_recovery simulate motions|photometry SEED... >> runs.jsonl
    python -m benchmarks.stream_recovery summarise runs.jsonl

DATA holds gaia/gd1.csv and gaia/gd1-members.csv. `members` draws nine listed members and one
other star: for even seeds from the whole stream, and for odd ones from a stretch of it. `strangers`
draws ten stars that are not listed, and `alike` ten such stars that share a motion, for odd seeds
also from one patch of sky.
"""

import json
import sys
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

from skysieve.api import find_tails
from skysieve.simulate.stars.gaia.observing import TRUTH_COLUMNS
from skysieve.simulate.stars.gaia.space import Patch
from skysieve.simulate.stars.gaia.stream_strip import TrueStream, stream_strip
from skysieve.sky.projection import separation_deg


def grow(stars, seeds, members):
    """The first column identifies the stars."""
    started = process_time()
    answer = find_tails(stars, stream={"members": seeds.iloc[:, :1]})
    found = answer.members[answer.members["membership"] > 0.5]
    right, summary = np.isin(found["id"], members).sum(), answer.summary
    return answer, {
        "found": summary["debris"] is not None,
        "f1": 2 * right / (len(found) + len(members)),
        "length_deg": sum(piece["length_deg"] for piece in summary["tails"]),
        "set_aside": len(summary["seeds"]["set_aside"]),
        "gaps": sum(len(piece["gaps"]) for piece in summary["tails"]),
        "clumps": sum(len(piece["clumps"]) for piece in summary["tails"]),
        "cpu_s": round(process_time() - started, 1),
    }


def _near(stars, star, count):
    return stars.iloc[np.argsort(separation_deg(star.ra, star.dec, stars.ra, stars.dec))[:count]]


def draw_seeds(stars, is_member, kind, seed):
    rng = np.random.default_rng(seed)
    members, others = stars[is_member], stars[~is_member]
    if kind == "strangers":
        return others.sample(10, random_state=rng)
    pool = members if kind == "members" else others
    star = pool.sample(random_state=rng).iloc[0]
    if seed % 2:
        pool = _near(pool, star, len(pool) // 5)
    if kind == "members":
        return pd.concat([pool.sample(9, random_state=rng), others.sample(random_state=rng)])
    return pool.iloc[np.argsort(np.hypot(pool.pmra - star.pmra, pool.pmdec - star.pmdec))[:10]]


def gd1(data, kind, *seeds):
    stars = pd.read_csv(Path(data, "gaia/gd1.csv"))
    members = pd.read_csv(Path(data, "gaia/gd1-members.csv"))["source_id"]
    for seed in map(int, seeds):
        drawn = draw_seeds(stars, stars["source_id"].isin(members), kind, seed)
        yield {"kind": kind, "seed": seed, **grow(stars, drawn, members)[1]}


def pulls(track, truth, patch):
    """Return each fitted function's errors, in its own sigmas, at every fifth row."""
    along, across = patch.coordinates(track["ra"].value, track["dec"].value)
    origin = np.interp(0, np.sort(track["phi1"]), along[np.argsort(track["phi1"])])

    def true(name, at=along):
        return np.interp(at, truth["along_deg"], truth[name])

    misses = {
        "position": across - true("across_deg"),
        "width": track["width"] - true("width_deg"),
        "distance_modulus_offset": track["distance_modulus_offset"]
        - (true("modulus") - true("modulus", origin)),
    }
    misses |= {name: track[name] - true(name) for name in ("pmra", "pmdec") if name in truth}
    inside = (true("relative_density") > 0.3) & (np.abs(along) < truth["along_deg"].max())
    ratios = (
        np.asarray(miss / track[f"{name}_error"])[inside][::5] for name, miss in misses.items()
    )
    return {
        name: each[np.isfinite(each)].round(2).tolist()
        for name, each in zip(misses, ratios, strict=True)
    }


def simulated(kind, *seeds):
    """Strips at high latitude, with streams of many widths, speeds and distances."""
    for seed in map(int, seeds):
        rng, moving = np.random.default_rng(seed), kind == "motions"
        length = rng.uniform(30, 60) if moving else 25
        patch = Patch(rng.uniform(160, 220), rng.uniform(10, 50), length, 6, rng.uniform(0, 180))
        stream = TrueStream(
            stars=int(length * rng.uniform(10, 25) * (1 if moving else 15)),
            width_deg=rng.uniform(0.1, 0.35),
            bow_deg=rng.uniform(-1.5, 1.5),
            distance_kpc=rng.uniform(7, 14),
            modulus_per_deg=rng.uniform(-0.015, 0.015),
            speed_kms=rng.choice([-1, 1]) * rng.uniform(180, 320),
        )
        stars, truth = stream_strip(seed, patch, stream, density=0.5, astrometry=moving)
        is_member = stars["component"] == "stream"
        stars = stars.drop(columns=list(TRUTH_COLUMNS), errors="ignore")
        members = stars[is_member]
        # Those that a user would know: the brighter ones, along a third of it.
        known = _near(members, members.sample(random_state=rng).iloc[0], len(members) // 3)
        known = known.nsmallest(len(known) // 2, "phot_g_mean_mag" if moving else "dered_r")
        count = 9 if moving else 45
        drawn = [
            known.sample(count, random_state=rng),
            stars[~is_member].sample(count // 9, random_state=rng),
        ]
        answer, run = grow(stars, pd.concat(drawn), members.iloc[:, 0])
        run |= {"true_length_deg": stream.span * length, "true_stars": stream.stars}
        if run["found"]:
            run |= {
                "stars": answer.summary["debris"]["stars"],
                "pulls": pulls(answer.track, truth, patch),
            }
        yield {"kind": kind, "seed": seed, **run}


def summarise(*paths):
    for kind, runs in pd.concat(pd.read_json(each, lines=True) for each in paths).groupby("kind"):
        print(f"\n{kind}: a stream in {runs['found'].sum()} of {len(runs)}")
        runs = runs[runs["found"]].dropna(axis=1, how="all")
        if len(runs):
            print(runs.drop(columns="pulls", errors="ignore").round(2).to_string(index=False))
            print(f"F1: median {runs['f1'].median():.3f}, least {runs['f1'].min():.3f}")
        for name, each in pd.DataFrame(list(runs.get("pulls", []))).items():
            if len(sigmas := np.abs(np.concatenate(list(each)))):
                print(
                    f"{name}: {np.mean(sigmas < 1):.0%} in 1 sigma, {np.mean(sigmas < 2):.0%} in 2"
                )


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    if command == "summarise":
        summarise(*arguments)
    else:
        for run in {"gd1": gd1, "simulate": simulated}[command](*arguments):
            print(json.dumps(run), flush=True)
