"""The workflow's whole answer in one call, by the same steps and with the same numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from threadpoolctl import threadpool_limits

from skysieve.arrays import Floats
from skysieve.config.run import Config, parse_config
from skysieve.errors import InputError
from skysieve.photoz.catalog_estimates import CatalogEstimates
from skysieve.photoz.catalogs import galaxy_files, open_galaxies
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.methods import METHODS
from skysieve.photoz.model_file import SavedModel
from skysieve.photoz.output.redshifts import redshift_table
from skysieve.photoz.training import train_method
from skysieve.storage import plain, read_json
from skysieve.tails.analysis import analyse_target
from skysieve.tails.reading import partition_target
from skysieve.tails.scores import Model, load_model
from skysieve.tails.target import plan_target

Catalog: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]] | Table | pd.DataFrame


@dataclass(frozen=True)
class TailsAnswer:
    summary: dict[str, Any]
    """As summary.json: `tails`, `detection_limit`, `king` and the rest."""
    members: Table
    track: Table
    significance: Floats
    wcs: WCS
    """Places `significance` on the sky."""
    catalog: dict[str, Any]
    """As catalog.json: the columns read, and what each cut removed."""
    model: Model


@dataclass(frozen=True)
class RedshiftsAnswer:
    redshifts: pd.DataFrame
    """As redshifts.parquet: one row for each input row, in input order."""
    quantiles: Floats
    """Each row's distribution, at `skysieve.photoz.distributions.LEVELS`."""
    metrics: dict[str, Any]
    """As metrics.json."""
    model: SavedModel
    """Its `save` writes a file that `photoz.model` takes."""
    summary: dict[str, Any]
    """As redshifts.json: the `expected` accuracy, the `measured` one, and the counts of flags."""
    nz: Table
    """As nz.ecsv."""


def _as_files(catalog: Catalog, file: Path) -> list[str]:
    """A table in memory goes through a file, so that it is read exactly as files are."""
    if isinstance(catalog, Table):
        catalog.write(file, format="parquet")
    elif isinstance(catalog, pd.DataFrame):
        catalog.to_parquet(file)
    elif isinstance(catalog, str | PathLike):
        return [fspath(catalog)]
    elif isinstance(catalog, list | tuple):
        return [fspath(each) for each in catalog]
    else:
        raise InputError(
            "A catalogue is a path, a list of paths, an Astropy table or a DataFrame, and not "
            f"{type(catalog).__name__}. To download or simulate one, run the workflow."
        )
    return [str(file)]


def _config(analysis: str, method: str, seed: int, **settings: Any) -> Config:
    if "methods" in settings or "clusters" in settings:
        raise InputError("One call runs one `method`, and `find_tails` takes one `cluster`.")
    return parse_config({"name": "api", "seed": seed, analysis: settings | {"methods": [method]}})


def find_tails(
    catalog: Catalog,
    cluster: Any = None,
    *,
    method: str = "likelihood-ratio",
    seed: int = 0,
    threads: int = 1,
    **settings: Any,
) -> TailsAnswer:
    """Find a cluster's members, structure and tails. Other keywords are the keys under `tails`.

    For a stream, give `stream={"members": seeds}` and no cluster. The seeds are a path or a table.
    """
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        folder, own = Path(scratch), Path(scratch, method)
        files = _as_files(catalog, folder / "table")
        if isinstance(stream := settings.get("stream"), dict) and "members" in stream:
            settings["stream"] = stream | {
                "members": _as_files(stream["members"], folder / "seeds")[0]
            }
        tails = _config("tails", method, seed, catalog=files, cluster=cluster, **settings).tails
        assert tails is not None
        described = partition_target(plan_target(tails).stars, (), tails, folder)
        analyse_target(described, tails, folder, seed, threads)
        image, header = fits.getdata(own / "significance.fits", header=True, memmap=False)
        return TailsAnswer(
            read_json(own / "summary.json"),
            Table.read(own / "members.ecsv"),
            Table.read(own / "track.ecsv"),
            image.astype("f4"),
            WCS(header),
            described,
            load_model(method, own / "model.npz"),
        )


def estimate_redshifts(
    training: Catalog | None,
    predict: Catalog | None = None,
    *,
    method: str = "mixture",
    seed: int = 0,
    threads: int = 1,
    **settings: Any,
) -> RedshiftsAnswer:
    """Train, and estimate `predict`. Other keywords are the keys under `photoz`.

    Without `predict`, each training galaxy is estimated by networks that did not train on it.
    To use a saved model, give None for `training`, and its path as `model`.
    """
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        given = {"training": training, "predict": predict}
        paths = {k: _as_files(c, Path(scratch, k)) for k, c in given.items() if c is not None}
        if isinstance(settings.get("model"), PathLike):
            settings["model"] = fspath(settings["model"])
        photoz = _config("photoz", method, seed, **paths, **settings).photoz
        assert photoz is not None
        saved = SavedModel.load(photoz.model, method) if photoz.model else None
        bands, held_out = saved.model.inputs.bands if saved else (), None
        catalogs = {k: open_galaxies(k, galaxy_files(k, photoz)[0], photoz, bands) for k in paths}
        if saved is None:
            trained = train_method(method, catalogs["training"], photoz, seed, threads)
            saved = SavedModel(trained.model, plain(trained.metrics | {"simulated": False}))
            held_out = trained.held_out if predict is None else None
        prediction = CatalogEstimates(
            saved.model,
            catalogs["training" if predict is None else "predict"],
            held_out,
            bins=photoz.bins,
            cuts=photoz.cuts,
            seed=seed,
            threads=threads,
        )
        chunks = list(prediction)
    rows = pa.concat_tables(redshift_table(*chunk, METHODS[method].soft_types) for chunk in chunks)
    # With a blank among them, pandas would turn the identifiers into floats.
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return RedshiftsAnswer(
        rows.to_pandas(types_mapper=exact.get if rows["id"].null_count else None),
        Estimates.concatenate([estimates for _, estimates in chunks]).quantiles,
        saved.metrics,
        saved,
        plain(prediction.summary() | {"simulated": False}),
        prediction.distributions.table(),
    )
