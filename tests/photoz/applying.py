from skysieve.photoz.estimates import Estimates
from skysieve.photoz.prediction import Prediction


def applied(model, galaxies, **options):
    """Return the estimates of a whole catalogue, and the finished prediction."""
    prediction = Prediction(model, [galaxies], **options)
    return Estimates.concatenate([estimates for _, estimates in prediction]), prediction
