"""The paper's Table 1: the rms of each sample, for each pattern of inputs."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.catalog.galaxies import Galaxies
from skysieve.config.photoz import PaperNetworkSettings
from skysieve.errors import InputError
from skysieve.network.ensemble import side_by_side
from skysieve.photoz.features import Inputs
from skysieve.photoz.measurements import complete_rows
from skysieve.photoz.metrics import bootstrap_rms, point_metrics
from skysieve.photoz.paper.layout import KINDS, PATTERNS, SAMPLES
from skysieve.photoz.paper.regression import SET_SIZES, Regression
from skysieve.photoz.paper.training import fit_types, paper_samples, split_gain
from skysieve.photoz.sample import (
    Selection,
    choose_kind,
    kinds_of,
    measurements_of,
    redshifts_of,
    shuffled_places,
)
from skysieve.storage import Record


@dataclass(frozen=True)
class TableSample(Record):
    """The galaxies that have every input, so that all cells share their sets."""

    features: dict[str, Floats]
    """By pattern, for those that the catalogue can supply."""
    skipped: dict[str, str]
    """The reason for each other pattern."""
    z_spec: Floats
    early: Bools
    places: Ints

    @classmethod
    def of(
        cls, galaxies: Galaxies, spectra: Selection, settings: PaperNetworkSettings, seed: int
    ) -> Self:
        kinds, features, skipped = kinds_of(galaxies), {}, {}
        for kind, (suffix, sizes) in product(KINDS, (("", False), ("-radii", True))):
            # SDSS's plain u, g, r, i and z are model magnitudes.
            source = "plain" if kind == "model" and kind not in kinds else kind
            if source not in kinds:
                skipped[kind + suffix] = f"the catalogue has no {kind} magnitudes"
                continue
            measured = measurements_of(galaxies, source)
            inputs = Inputs.choose(measured[spectra.kept], None, False, sizes)
            if sizes and not inputs.has_concentration:
                skipped[kind + suffix] = "the catalogue lacks petroR50 or petroR90"
            else:
                features[kind + suffix] = inputs.features(inputs.values(measured))
        if not features:
            raise InputError(
                "Table 1 needs Petrosian, model or dereddened magnitudes, and photoz.training has "
                f"only {', '.join(kinds)} ones."
            )
        usual = measurements_of(galaxies, choose_kind(galaxies, None))[spectra.kept]
        types = fit_types(galaxies, Inputs.choose(usual, None, False, False), settings, seed)
        p_early = types.p_early(galaxies)
        complete = complete_rows(np.column_stack(list(features.values())))
        kept = paper_samples(galaxies, spectra, complete, p_early, settings.max_petrosian_r)[0].kept
        return cls(
            {pattern: values[kept] for pattern, values in features.items()},
            skipped,
            redshifts_of(galaxies)[kept],
            p_early[kept] == 1,
            shuffled_places(galaxies.object_key, seed)[kept],
        )


@dataclass(frozen=True)
class Cell(Record):
    z_phot: Floats
    """NaN outside the cell's test set, and everywhere in a cell that is skipped."""
    hidden_layers: tuple[int, ...] = ()


def fit_cell(
    sample: TableSample,
    pattern: str,
    name: str,
    candidates: list[PaperNetworkSettings],
    seed: int,
    threads: int = 1,
) -> Cell:
    """Train each candidate on the sample `name`, and test the one that validates best."""
    z_phot = np.full(len(sample.z_spec), np.nan, np.float32)
    if pattern in sample.skipped:
        return Cell(z_phot)
    members = {"all": np.ones_like(sample.early), "early": sample.early, "late": ~sample.early}
    split, features = SET_SIZES[name].split(sample.places, members[name]), sample.features[pattern]
    fits = side_by_side(
        lambda settings: Regression.fit(features, sample.z_spec, split, settings, seed),
        candidates,
        threads,
    )
    best = int(np.argmin([fit.validation_rms for fit in fits]))
    z_phot[split.test] = fits[best].z_phot(features[split.test])
    return Cell(z_phot, candidates[best].hidden_layers)


def assemble_table(
    sample: TableSample, cells: dict[tuple[str, str], Cell], resamplings: int, seed: int
) -> dict[str, Any]:
    """Return `rows` (one per pattern and sample, `mixed` included), `split_gains` and `skipped`."""
    rows, gains, z_spec = [], {}, sample.z_spec
    for pattern in (pattern for pattern in PATTERNS if pattern not in sample.skipped):
        found = {name: cells[pattern, name] for name in SAMPLES}
        found["mixed"] = Cell(np.fmax(found["early"].z_phot, found["late"].z_phot))
        for name, cell in found.items():
            tested = np.isfinite(cell.z_phot)
            errors = cell.z_phot[tested] - z_spec[tested]
            spread = bootstrap_rms([errors], resamplings, seed).std()
            labels = {"pattern": pattern, "sample": name}
            labels["hidden_layers"] = "-".join(map(str, cell.hidden_layers))
            measured = point_metrics(cell.z_phot[tested], z_spec[tested])
            rows.append(labels | measured | {"rms_error": float(spread)})
        pair = np.stack([found["all"].z_phot, found["mixed"].z_phot]) - z_spec
        unsplit, mixed = pair[:, np.isfinite(pair).all(axis=0)]
        gains[pattern] = split_gain(unsplit, mixed, resamplings, seed)
    return {"rows": rows, "split_gains": gains, "skipped": sample.skipped}
