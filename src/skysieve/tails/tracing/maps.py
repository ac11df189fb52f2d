"""The significance map of a method whose weights are density ratios."""

import logging

from skysieve.config.tails import TailsSettings
from skysieve.sky.images import SkyImage
from skysieve.tails.field import Field
from skysieve.tails.scores import Sums
from skysieve.tails.tracing.excess import Excess

logger = logging.getLogger(__name__)


def significance_map(sums: Sums, excess: Excess, field: Field, settings: TailsSettings) -> SkyImage:
    arcmin = settings.smoothing_arcmin or 60 * field.usual_smoothing_deg
    logger.info("The map is smoothed by %.3g arcmin.", arcmin)
    quantity = f"significance in sigma, smoothed by {arcmin:.3g} arcmin"
    return SkyImage(excess.grid, excess.significance(arcmin / 60), quantity)
