"""Galaxy types against Galaxy Zoo 1's volunteers, whose labels no method sees.

Run `python -m benchmarks.photoz_types` with SKYSIEVE_DATA set.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from skysieve.catalog.galaxies import read_galaxies
from skysieve.config.photoz import MixtureSettings, PaperNetworkSettings
from skysieve.photoz.evaluation import U_R_CUT
from skysieve.photoz.sample import gather_training
from skysieve.photoz.training import train_model


def main() -> None:
    path = Path(os.environ["SKYSIEVE_DATA"]) / "galaxies" / "galaxy-zoo-1.csv"
    galaxies, labels = gather_training(read_galaxies([path])), pd.read_csv(path)
    mixture, paper = (
        train_model(galaxies, settings).held_out
        for settings in (MixtureSettings(), PaperNetworkSettings())
    )
    u_r = paper.colours[:, 0]
    verdicts = {
        "mixture": (mixture.estimates.early, mixture.estimates.late),
        "k-means": (paper.estimates.early, paper.estimates.late),
        "u-r cut": (u_r > U_R_CUT, u_r <= U_R_CUT),
    }
    ellipticals, spirals = labels["elliptical"] == 1, labels["spiral"] == 1
    print(f"{ellipticals.sum()} ellipticals and {spirals.sum()} spirals. No type counts as wrong.")
    for name, (early, late) in verdicts.items():
        recalls = np.array([early[ellipticals].mean(), late[spirals].mean()])
        error = np.sqrt(np.sum(recalls * (1 - recalls) / [ellipticals.sum(), spirals.sum()])) / 2
        print(
            f"{name}: balanced accuracy {recalls.mean():.3f} +- {error:.3f} "
            f"(ellipticals {recalls[0]:.3f}, spirals {recalls[1]:.3f})"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
