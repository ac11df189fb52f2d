"""Trains either method on a catalogue of galaxies with redshifts."""

from skysieve.catalog.galaxies import Galaxies
from skysieve.config.photoz import GalaxyCuts, MixtureSettings, PaperNetworkSettings
from skysieve.photoz.features import Inputs
from skysieve.photoz.mixture.training import train_mixture
from skysieve.photoz.paper.training import train_zhang
from skysieve.photoz.sample import choose_kind, good_spectra, measurements_of
from skysieve.photoz.trained import Trained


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
    measured = measurements_of(galaxies, choose_kind(galaxies, magnitudes))[spectra.kept]
    use_errors = isinstance(settings, MixtureSettings) and settings.use_errors
    inputs = Inputs.choose(measured, reference_band, use_errors, settings.use_sizes)
    if isinstance(settings, MixtureSettings):
        return train_mixture(galaxies, inputs, spectra, settings, seed, threads)
    return train_zhang(galaxies, inputs, spectra, settings, seed, threads)
