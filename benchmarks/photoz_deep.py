"""Redshifts of deep surveys: accuracy beside FlexZBoost, the expected accuracy, and n(z).

Run `python -m benchmarks.photoz_deep CACHE` with SKYSIEVE_DATA set. FlexZBoost's densities are
kept in the folder CACHE, since they take longer than all the rest.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.photoz_deep_files import (
    BANDS,
    as_signed_fluxes,
    at_limits,
    deep_table,
    galaxy_file,
    undetected,
)
from benchmarks.photoz_flexzboost import RECIPES, run_flexzboost
from skysieve.api import RedshiftsAnswer, estimate_redshifts
from skysieve.photoz.estimates import Flag
from skysieve.photoz.metrics import point_metrics

FILES = {
    "dc2": ("dc2-training.hdf5", "dc2-validation.hdf5"),
    "dropouts": ("dropouts-training.parquet", "dropouts-test.parquet"),
}
_BINS = 5
_SHOWN = [
    "count",
    "nmad",
    "rms",
    "outlier_fraction",
    "outlier_fraction_015",
    "coverage_68",
    "coverage_95",
]


def _show(title: str, rows: dict[str, Any]) -> None:
    print(f"\n{title}\n{pd.DataFrame(rows).T.astype(float).round(5).to_string()}", flush=True)


def _scores(z_phot: np.ndarray, test: pd.DataFrame) -> dict[str, float]:
    """A row with no estimate counts as an outlier."""
    z_phot, z_spec = np.nan_to_num(z_phot, nan=99), test["redshift"].to_numpy()
    found = point_metrics(z_phot, z_spec)
    scores = {key: found[key] for key in ("nmad", "outlier_fraction", "outlier_fraction_015")}
    far = z_spec > 3
    for name, rows in {"z > 3": far, "drop-outs": far & undetected(test).any(axis=1)}.items():
        if rows.sum() > 100:
            scores[name] = point_metrics(z_phot[rows], z_spec[rows])["outlier_fraction_015"]
    return scores


def _peer_scores(
    name: str, training: pd.DataFrame, test: pd.DataFrame, cache: Path
) -> dict[str, Any]:
    scores, z_spec = {}, test["redshift"].to_numpy()
    for number, (title, recipe) in enumerate(RECIPES.items()):
        if not (path := cache / f"{name}-{number}.npz").exists():
            taught = at_limits(training), training["redshift"].to_numpy()
            np.savez(path, **run_flexzboost(*taught, at_limits(test), BANDS.index("i"), recipe))
        with np.load(path) as saved:
            density, grid, seconds = saved["density"], saved["grid"], float(saved["seconds"])
        density = density / np.trapezoid(density, grid)[:, np.newaxis]
        below = (density.cumsum(axis=1) - density / 2) * grid[1]
        at_truth = [np.interp(z, grid, curve) for z, curve in zip(z_spec, density, strict=True)]
        loss = np.mean(np.trapezoid(density**2, grid) - 2 * np.array(at_truth))
        points = {
            "mode": grid[density.argmax(axis=1)],
            "median": np.array([np.interp(0.5, curve, grid) for curve in below]),
            "mean": np.trapezoid(density * grid, grid),
        }
        for point, z_phot in points.items():
            extras = {"cde_loss": loss, "seconds": seconds}
            scores[f"FlexZBoost, {title}, {point}"] = _scores(z_phot, test) | extras
    return scores


def _show_expectation(title: str, answer: RedshiftsAnswer) -> None:
    summary, flags = answer.summary, answer.redshifts["flag"].to_numpy()
    parts = {"training set": answer.metrics}
    parts |= {key: summary[key] for key in ("expected", "measured", "measured_all") if summary[key]}
    for key in [key for key in ("expected", "measured") if key in parts]:
        parts[f"error of {key}"] = {name: parts[key].get(f"{name}_error") for name in _SHOWN}
    _show(
        f"{title}: {np.mean(flags & Flag.UNSUPPORTED > 0):.2%} flagged for support, "
        f"{np.mean(flags & Flag.AMBIGUOUS > 0):.2%} as ambiguous, "
        f"{np.mean(flags == 0):.2%} unflagged",
        {name: {key: part[key] for key in _SHOWN} for name, part in parts.items()},
    )


def _show_bins(title: str, answer: RedshiftsAnswer, z_spec: pd.Series) -> None:
    rows, (z_phot, flags) = {}, answer.redshifts[["z_phot", "flag"]].to_numpy(float).T
    for sample in answer.summary["nz"]:
        inside = (z_phot >= sample["z_phot_low"]) & (z_phot < (sample["z_phot_high"] or np.inf))
        if sample["mean"]:
            truth = z_spec[inside & (flags == 0)].mean()
            offset, error = (
                (sample["mean"] - truth) / (1 + truth),
                sample["mean_error"] / (1 + truth),
            )
            rows[sample["name"]] = {"true mean": truth, "offset": offset, "stated error": error}
    _show(f"{title}: mean redshifts, with offsets and errors over 1 + z", rows)


def compare_with_peer(name: str, cache: Path) -> None:
    training, test = map(deep_table, FILES[name])
    forms = {"magnitudes": (*map(galaxy_file, FILES[name]), {})}
    if name == "dropouts":
        fluxes = as_signed_fluxes(training, seed=1), as_signed_fluxes(test, seed=2)
        forms["signed fluxes"] = (*fluxes, {"flux_unit": "nJy"})
    scores = _peer_scores(name, training, test, cache)
    for form, (*catalogs, photometry) in forms.items():
        start = time.process_time()
        answer = estimate_redshifts(*catalogs, photometry=photometry, bins=_BINS)
        scores[f"skysieve, {form}"] = _scores(answer.redshifts["z_phot"].to_numpy(), test) | {
            "cde_loss": answer.summary["measured_all"]["cde_loss"],
            "seconds": time.process_time() - start,
        }
        _show_expectation(f"{name} as {form}", answer)
        _show_bins(f"{name} as {form}", answer, test["redshift"])
    _show(name, scores)


def unlike_training_sets() -> None:
    names = [f"{prefix}_{band}" for band in "ugriz" for prefix in ("dered", "err")] + ["redshift"]
    boss = pd.read_csv(galaxy_file("boss-colour-cut.csv"), skiprows=1, names=names)
    dc2, dropouts = (list(map(deep_table, pair)) for pair in FILES.values())
    rng = np.random.default_rng(2027)
    # Spectra of emission lines favour blue galaxies, and a cut in r loses faint red ones.
    blue = rng.random(len(dc2[0])) < np.where(dc2[0].eval("mag_g - mag_i") < 1, 0.8, 0.15)
    cases = {
        "dc2-bright for dc2-training": (deep_table("dc2-bright.parquet"), dc2[0]),
        "BOSS for the main sample": (
            boss,
            pd.read_csv(galaxy_file("main-sample.csv")).rename(columns={"z": "redshift"}),
        ),
        "Mostly blue DC2 galaxies for dc2-validation": (dc2[0][blue], dc2[1]),
        "dropouts-training to r = 24.5 for dropouts-test": (
            dropouts[0].query("mag_r < 24.5"),
            dropouts[1],
        ),
    }
    for title, (training, predict) in cases.items():
        answer = estimate_redshifts(training, predict, bins=_BINS)
        _show_expectation(title, answer)
        if answer.summary["expected"]:
            _show_bins(title, answer, predict["redshift"])
        print(f"No types, since {answer.metrics['why_no_types']}.")


def main() -> None:
    cache = Path(sys.argv[1])
    cache.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        compare_with_peer(name, cache)
    unlike_training_sets()


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
