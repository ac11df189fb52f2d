"""The two catalogues of a config, `training` and `predict`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from skysieve.catalog.archives.planning import DownloadPlan, plan_download
from skysieve.catalog.files import catalog_files
from skysieve.config.archives import ArchiveSource
from skysieve.config.photoz import PhotozSettings
from skysieve.errors import InputError

if TYPE_CHECKING:
    from skysieve.catalog.galaxies import GalaxyCatalog


def galaxy_files(key: str, settings: PhotozSettings) -> tuple[list[str], DownloadPlan | None]:
    """Return a catalogue's files, which a simulated one lacks, and what must be downloaded."""
    source = getattr(settings, key)
    if isinstance(source, ArchiveSource):
        download = plan_download(source, f"photoz.{key}")
        return list(download.requests), download
    return catalog_files(source, f"photoz.{key}") if isinstance(source, tuple) else [], None


def columns_key(key: str, settings: PhotozSettings) -> str:
    """Name the setting that maps a catalogue's columns."""
    own = key == "predict" and settings.predict_columns is not None
    return "predict_columns" if own else "columns"


def open_galaxies(
    key: str, files: Sequence[str], settings: PhotozSettings, bands: tuple[str, ...] = ()
) -> "GalaxyCatalog":
    """`bands` are those of a saved model, which are looked for if the usual ones lack any."""
    from skysieve.catalog.galaxies import GalaxyCatalog  # Snakemake starts sooner without it.

    def opened(**changes: tuple[str, ...]) -> GalaxyCatalog:
        photometry = settings.photometry.model_copy(update=changes)
        columns = getattr(settings, columns_key(key, settings))
        return GalaxyCatalog(files, columns, photometry, for_training=key == "training")

    if not bands or settings.photometry.bands:
        return opened()
    try:
        catalog = opened()
    except InputError:
        return opened(bands=bands)
    if not set(bands) <= set(catalog.bands):
        # If this fails too, the model itself says which band is absent.
        with suppress(InputError):
            return opened(bands=bands)
    return catalog
