"""The sensitivity of the two filters on a catalogue's own cluster, which needs no tails."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skysieve.tails.candidates import contrast_between
from skysieve.tails.field import Field
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Model


def cross_validate(models: Mapping[str, Model], sample: Sample, field: Field) -> dict[str, Any]:
    """Return each model's gain in signal-to-noise over plain counts, for two halves of the cluster.

    The models must score each star without having trained on it. A gain that only the crowded
    half shows comes from crowding, and would not carry over to the tails.
    """
    outer = field.candidate_radius_deg
    distance = field.projection.distance_deg(sample.near.ra, sample.near.dec)
    middle = float(np.median(distance[distance < outer]))
    zones = {}
    for zone, radii in (("crowded", (0, middle)), ("outer", (middle, outer))):
        contrast = contrast_between(sample, field, *radii)
        gains = {
            method: contrast.sensitivity(
                model.score(contrast.candidates).weight, model.score(contrast.field).weight
            )
            for method, model in models.items()
        }
        zones[zone] = {"radii_deg": radii, "members": contrast.members, "gain": gains}
    return zones
