"""Trains the `paper` method, and tests whether a network for each type beats one for all."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.catalog.galaxies import Galaxies
from skysieve.config.photoz import PaperNetworkSettings
from skysieve.errors import InputError
from skysieve.network.ensemble import side_by_side
from skysieve.photoz.distributions import error_quantiles
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.evaluation import U_R_CUT, HeldOut, type_colours
from skysieve.photoz.features import Inputs
from skysieve.photoz.measurements import complete_rows
from skysieve.photoz.metrics import bootstrap_rms, point_metrics, rms
from skysieve.photoz.paper.model import TypeClusters, ZhangModel
from skysieve.photoz.paper.regression import SET_SIZES, Regression, Split
from skysieve.photoz.sample import (
    Selection,
    choose_kind,
    measurements_of,
    redshifts_of,
    shuffled_places,
)
from skysieve.photoz.trained import Trained
from skysieve.photoz.training_range import TrainingRange

_FEWEST_PER_TYPE = 50
_BOOTSTRAP_SAMPLES = 200


def fit_types(
    galaxies: Galaxies, inputs: Inputs, settings: PaperNetworkSettings, seed: int
) -> TypeClusters:
    wanted = settings.type_magnitudes or ("petrosian" if "petrosian" in galaxies.mags else None)
    kind = inputs.kind if wanted is None else choose_kind(galaxies, wanted)
    return TypeClusters.fit(galaxies, kind, inputs.bands, settings.kmeans_restarts, seed)


def paper_samples(
    galaxies: Galaxies, spectra: Selection, complete: Bools, p_early: Floats, limit: float | None
) -> tuple[Selection, dict[str, Bools]]:
    """Apply the paper's cuts, and return the members of its three samples."""
    selection = spectra.cut("an input is missing", complete & np.isfinite(p_early))
    if limit is not None and "petrosian" in galaxies.mags and "r" in galaxies.bands:
        bright = measurements_of(galaxies, "petrosian").mag("r") < limit
        selection = selection.cut(
            f"Petrosian r not below {limit:g} (`paper.max_petrosian_r`)", bright
        )
    kept = selection.kept
    samples = {"all": kept, "early": kept & (p_early == 1), "late": kept & (p_early == 0)}
    for name, members in samples.items():
        if (count := len(np.unique(galaxies.object_key[members]))) < _FEWEST_PER_TYPE:
            raise InputError(
                f"The `paper` method needs {_FEWEST_PER_TYPE} galaxies of each type, and its "
                f"`{name}` sample has {count}. Use more galaxies, or the `mixture` method."
            )
    return selection, samples


def _against_colour_cut(held_out: HeldOut) -> dict[str, float] | None:
    if held_out.colour_names[0] != "u-r":
        return None
    typed = np.isfinite(held_out.estimates.p_early)
    early, red = held_out.estimates.early[typed], held_out.colours[typed, 0] > U_R_CUT
    return {
        "agreement": float(np.mean(early == red)),
        "early_but_blue": int(np.sum(early & ~red)),
        "late_but_red": int(np.sum(~early & red)),
    }


def _describe(split: Split, fit: Regression, z_phot: Floats, z_spec: Floats) -> dict[str, Any]:
    sizes = {name: int(rows.sum()) for name, rows in vars(split).items()}
    tested = split.test & np.isfinite(z_phot)
    return sizes | {"best_epoch": fit.best_epoch} | point_metrics(z_phot[tested], z_spec[tested])


def train_zhang(
    galaxies: Galaxies,
    inputs: Inputs,
    spectra: Selection,
    settings: PaperNetworkSettings,
    seed: int,
    threads: int = 1,
) -> Trained:
    values, z_spec = inputs.read(galaxies), redshifts_of(galaxies)
    features, types = inputs.features(values), fit_types(galaxies, inputs, settings, seed)
    complete, p_early = complete_rows(values), types.p_early(galaxies)
    selection, samples = paper_samples(
        galaxies, spectra, complete, p_early, settings.max_petrosian_r
    )
    places = shuffled_places(galaxies.object_key, seed)
    splits = {name: SET_SIZES[name].split(places, members) for name, members in samples.items()}
    # Two more networks learn from the test sets, to estimate the rows that the first two saw.
    swaps = [
        replace(SET_SIZES[name], test=0).split(places, splits[name].test)
        for name in ("early", "late")
    ]
    unsplit, early, late, early_swap, late_swap = side_by_side(
        lambda split: Regression.fit(features, z_spec, split, settings, seed, galaxies.weight),
        [*splits.values(), *swaps],
        threads,
    )
    tests = [splits[name].test for name in ("late", "early")]
    used = [splits[name].training | splits[name].validation for name in ("late", "early")]

    def offsets(fits: Iterable[Regression], sets: Iterable[Bools]) -> Floats:
        pairs = zip(fits, sets, strict=True)
        return np.stack([error_quantiles(z_spec[s] - fit.z_phot(features[s])) for fit, s in pairs])

    # Each pair takes its intervals from the other's errors. A validation set is too small for
    # that, and flatters the network that it stopped.
    limits = TrainingRange.of(features[selection.kept])
    model = ZhangModel(inputs, types, limits, early, late, offsets((late_swap, early_swap), used))
    swapped = replace(
        model, early=early_swap, late=late_swap, offsets=offsets((late, early), tests)
    )

    seen = np.zeros(len(values), bool)
    for value, rows in enumerate(used):
        seen |= (p_early == value) & np.isin(places, places[rows])
    parts = [model.estimate(galaxies[~seen]), swapped.estimate(galaxies[seen])]
    estimates = Estimates.concatenate(parts)[np.argsort(np.argsort(seen, kind="stable"))]

    tested = np.logical_or(*tests) & np.isfinite(estimates.z_phot)
    z_unsplit = np.full(len(values), np.nan, np.float32)
    z_unsplit[splits["all"].test] = unsplit.z_phot(features[splits["all"].test])
    colours, names = type_colours(types.mags(galaxies), types.bands)
    held_out = HeldOut(
        estimates, z_spec, tested, inputs.magnitude(values), colours, names, z_unsplit
    )
    shared = tested & splits["all"].test
    errors = (z_unsplit[shared] - z_spec[shared], estimates.z_phot[shared] - z_spec[shared])
    aside = "" if types.kind == "petrosian" else ", where the paper has Petrosian ones"
    return Trained.of(
        model,
        galaxies,
        held_out,
        selection,
        [f"k-means used the colours of {types.kind} magnitudes{aside}."],
        samples={
            "all": _describe(splits["all"], unsplit, z_unsplit, z_spec),
            "early": _describe(splits["early"], early, estimates.z_phot, z_spec),
            "late": _describe(splits["late"], late, estimates.z_phot, z_spec),
        },
        split_gain=split_gain(*errors, _BOOTSTRAP_SAMPLES, seed),
        colour_cut=_against_colour_cut(held_out),
    )


def split_gain(unsplit: Floats, mixed: Floats, samples: int, seed: int) -> dict[str, float]:
    """Compare two sets of dz for the same galaxies. `gain` is the rms that splitting saves."""
    gains = np.subtract(*bootstrap_rms([unsplit, mixed], samples, seed).T)
    return {"count": len(mixed), "gain": rms(unsplit) - rms(mixed), "error": float(gains.std())}
