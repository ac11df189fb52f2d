"""Redshifts of real SDSS galaxies: skysieve beside SDSS's own, LightGBM and FlexCode.

Run `python -m benchmarks.photoz_accuracy` with SKYSIEVE_DATA set. Every estimator is trained on
three quarters of main-sample.csv and tested on the fourth, four times over. skysieve's defaults
were chosen without the galaxies of the first quarter, which is therefore also reported alone.
"""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.photoz_peers import Answer, run_flexcode, run_lightgbm
from skysieve.catalog.galaxies import Galaxies, read_galaxies
from skysieve.photoz.distributions import cde_losses, pit
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.metrics import bootstrap_rms, point_metrics
from skysieve.photoz.sample import gather_training
from skysieve.photoz.training import train_model

QUARTERS = 4


def _per_galaxy(estimates: Estimates, z_spec: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "z_phot": estimates.z_phot,
        "cde_loss": cde_losses(estimates.quantiles, z_spec),
        "pit": pit(estimates.quantiles, z_spec),
    }


def run_skysieve(training: Galaxies, test: Galaxies) -> Answer:
    start = time.process_time()
    model = train_model(training).model
    trained = time.process_time()
    estimates = model.estimate(test)
    seconds = (trained - start, time.process_time() - trained)
    return Answer(_per_galaxy(estimates, test.redshift), *seconds)


def cross_validate(run, galaxies: Galaxies, quarter: np.ndarray) -> pd.DataFrame:
    parts = []
    for number in range(QUARTERS):
        test = quarter == number
        answer = run(galaxies[~test], galaxies[test])
        print(
            f"{run.__name__}, quarter {number}: {answer.training_s:.1f} s to train, "
            f"{1e6 * answer.predicting_s / test.sum():.1f} us a galaxy to predict",
            flush=True,
        )
        parts.append(pd.DataFrame(answer.per_galaxy, index=np.flatnonzero(test)))
    return pd.concat(parts).sort_index()


def scores(results: pd.DataFrame, z_spec: np.ndarray, sdss: np.ndarray | None) -> dict[str, float]:
    z_phot = results["z_phot"].to_numpy()
    assert np.isfinite(z_phot).all(), "every estimator must answer for the same galaxies"
    found = point_metrics(z_phot, z_spec)
    if "pit" in results:
        found["cde_loss"] = results["cde_loss"].mean()
        for percent in (68, 95):
            found[f"coverage_{percent}"] = np.mean(abs(results["pit"] - 0.5) <= percent / 200)
    if sdss is not None:
        rival = point_metrics(sdss, z_spec)
        ratios = np.divide(*bootstrap_rms([z_phot - z_spec, sdss - z_spec], 500, 0).T)
        found |= {f"{name}_ratio": found[name] / rival[name] for name in ("rms", "nmad")}
        found["rms_ratio_error"] = ratios.std()
    return found


def main() -> None:
    path = Path(os.environ["SKYSIEVE_DATA"]) / "galaxies" / "main-sample.csv"
    galaxies, table = gather_training(read_galaxies([path])), pd.read_csv(path)
    quarter, sdss = table["objID"].to_numpy() % QUARTERS, table["photoZ"].to_numpy()
    results = {}
    for seed in range(3):
        start = time.process_time()
        own = _per_galaxy(train_model(galaxies, seed=seed).held_out.estimates, galaxies.redshift)
        print(f"Training on all {len(galaxies):,} galaxies: {time.process_time() - start:.1f} s")
        results[f"skysieve's own folds, seed {seed}"] = pd.DataFrame(own)
    results |= {
        "skysieve": cross_validate(run_skysieve, galaxies, quarter),
        "LightGBM": cross_validate(run_lightgbm, galaxies, quarter),
        "FlexCode": cross_validate(run_flexcode, galaxies, quarter),
    }
    parts = {"All": quarter >= 0, "Design quarters": quarter > 0, "Reserved quarter": quarter == 0}
    for title, part in parts.items():
        for with_sdss in (False, True):
            rows = part & np.isfinite(sdss) if with_sdss else part
            rivals = results | ({"SDSS": pd.DataFrame({"z_phot": sdss})} if with_sdss else {})
            found = {
                name: scores(each[rows], galaxies.redshift[rows], sdss[rows] if with_sdss else None)
                for name, each in rivals.items()
            }
            print(f"\n{title}{', with a photoZ' * with_sdss}")
            print(pd.DataFrame(found).T.round(5).to_string(na_rep=""))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
