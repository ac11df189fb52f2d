"""What the scripts of `photoz` share."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from skysieve.catalog.galaxies import GalaxyCatalog
from skysieve.config.catalog import PhotometrySettings

logger = logging.getLogger(__name__)


def open_galaxies(reading: Mapping[str, Any]) -> GalaxyCatalog:
    """Open a catalogue from its entry in the rules' `GALAXY_READING`."""
    photometry = PhotometrySettings.model_validate(reading["photometry"])
    return GalaxyCatalog(reading["files"], reading["columns"], photometry)


def tell(subject: str, sentences: Iterable[str]) -> None:
    for sentence in sentences:
        logger.info("%s: %s", subject, sentence)
