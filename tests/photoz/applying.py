from skysieve.photoz.catalog_estimates import CatalogEstimates
from skysieve.photoz.estimates import Estimates


def applied(model, galaxies, **options):
    """Return the estimates of a whole catalogue, and the finished prediction."""
    prediction = CatalogEstimates(model, [galaxies], **options)
    return Estimates.concatenate([estimates for _, estimates in prediction]), prediction
