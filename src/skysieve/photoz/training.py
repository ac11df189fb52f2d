"""Trains either method on a catalogue of galaxies with redshifts."""

import logging
from dataclasses import replace

from skysieve.catalog.galaxies import Galaxies, GalaxyCatalog
from skysieve.config.photoz import GalaxyCuts, MixtureSettings, PaperNetworkSettings, PhotozSettings
from skysieve.photoz.features import Inputs
from skysieve.photoz.methods import METHODS
from skysieve.photoz.sample import (
    choose_kind,
    counts_as_dereddened,
    gather_training,
    good_spectra,
    measurements_of,
)
from skysieve.photoz.softening import Softening
from skysieve.photoz.trained import Trained

logger = logging.getLogger(__name__)


def train_model(
    galaxies: Galaxies,
    settings: MixtureSettings | PaperNetworkSettings | None = None,
    *,
    cuts: GalaxyCuts | None = None,
    magnitudes: str | None = None,
    reference_band: str | None = None,
    seed: int = 0,
    threads: int = 1,
) -> Trained:
    """The type of `settings` picks the method. The result does not depend on `threads`."""
    settings = settings or MixtureSettings()
    spectra = good_spectra(galaxies, cuts or GalaxyCuts())
    measured = measurements_of(galaxies, choose_kind(galaxies, magnitudes))
    (method,) = (each for each in METHODS.values() if isinstance(settings, each.settings))
    uses = (getattr(settings, "use_errors", False), settings.use_sizes, method.uses_faint)
    inputs = Inputs.choose(measured[spectra.kept], reference_band, *uses)
    inputs = replace(inputs, deredden=counts_as_dereddened(galaxies, magnitudes))
    if method.uses_faint:
        softening = Softening.of(measured.in_bands(inputs.bands), spectra.kept)
        inputs = replace(inputs, softening=softening)
    trained: Trained = method.load("trainer")(galaxies, inputs, spectra, settings, seed, threads)
    return trained


def train_method(
    method: str, catalog: GalaxyCatalog, settings: PhotozSettings, seed: int, threads: int = 1
) -> Trained:
    """Train as a config asks."""
    trained = train_model(
        gather_training(catalog),
        getattr(settings, method),
        cuts=settings.cuts,
        magnitudes=settings.magnitudes,
        reference_band=settings.photometry.reference_band,
        seed=seed,
        threads=threads,
    )
    for note in trained.metrics["notes"]:
        logger.info("%s", note)
    return trained
