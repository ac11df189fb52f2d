"""Whether a network for each type beats one for all, over ten seeds of the `paper` method.

Run `python -m benchmarks.photoz_splitting` with SKYSIEVE_DATA set.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from skysieve.catalog.galaxies import read_galaxies
from skysieve.config.photoz import PaperNetworkSettings
from skysieve.photoz.metrics import point_metrics
from skysieve.photoz.sample import gather_training
from skysieve.photoz.training import train_model


def main() -> None:
    for name in ("petrosian-and-model-fluxes.fits", "main-sample.csv"):
        path = Path(os.environ["SKYSIEVE_DATA"]) / "galaxies" / name
        galaxies, changes = gather_training(read_galaxies([path])), []
        for seed in range(10):
            found = train_model(galaxies, PaperNetworkSettings(), seed=seed).held_out
            rows = found.tested & np.isfinite(found.z_baseline)
            mixed, unsplit = (
                point_metrics(z_phot[rows], found.z_spec[rows])
                for z_phot in (found.estimates.z_phot, found.z_baseline)
            )
            changes.append({key: mixed[key] - unsplit[key] for key in ("rms", "nmad")})
        print(f"{name}: mixed less unsplit\n{pd.DataFrame(changes).agg(['mean', 'std']).round(5)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
