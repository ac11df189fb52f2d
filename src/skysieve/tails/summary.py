"""A method's findings as plain values, for summary.json."""

from dataclasses import asdict
from typing import Any

import numpy as np

from skysieve.sky.projection import Projection
from skysieve.tails.field import Field
from skysieve.tails.tail import Tail, Tracing


def _describe(tail: Tail, projection: Projection) -> dict[str, Any]:
    ra, dec = projection.to_sky(*tail.track.at(np.array([f.distance_deg for f in tail.features])))
    features = [asdict(each) | {"ra": ra[n], "dec": dec[n]} for n, each in enumerate(tail.features)]
    return {
        "name": tail.name,
        "side": tail.side,
        "length_deg": tail.track.length_deg,
        "length_low_deg": tail.track.length_deg - tail.length_errors_deg[0],
        "length_high_deg": tail.track.length_deg + tail.length_errors_deg[1],
        "length_is_lower_limit": tail.length_is_lower_limit,
        "position_angle_deg": tail.position_angle_deg,
        "significance": tail.significance,
        "width_deg": tail.width_deg.value,
        "width_error_deg": tail.width_deg.error,
        "width_varies": tail.width_varies,
        "widths": [
            {
                "start_deg": each.start_deg,
                "end_deg": each.end_deg,
                "width_deg": each.width_deg.value,
                "width_error_deg": each.width_deg.error,
            }
            for each in tail.stretches
        ],
        "linear_density_per_deg": tail.linear_density.value,
        "linear_density_error_per_deg": tail.linear_density.error,
        "stars": tail.stars.value,
        "stars_error": tail.stars.error,
        "clumps": [each for each in features if each["kind"] == "clump"],
        "gaps": [each for each in features if each["kind"] == "gap"],
    }


def _noise_notes(scatter: float) -> list[str]:
    # Less than 5% changes no finding, and is not worth a note.
    if scatter < 1.05:
        return []
    return [
        f"The field scatters {scatter:.2f} times as much as shot noise. Significances and errors "
        "allow for that."
    ]


def summarise(tracing: Tracing, field: Field, king: dict[str, Any]) -> dict[str, Any]:
    debris, orbit = tracing.debris, tracing.orbit
    return {
        "cluster": {"ra": field.grid.ra, "dec": field.grid.dec} if field.has_cluster else None,
        "seeds": tracing.seeds,
        "searched": tracing.searched,
        "tails": [_describe(tail, field.projection) for tail in tracing.tails],
        "debris": debris
        and {
            "significance": debris.significance,
            "stars": debris.stars.value,
            "stars_error": debris.stars.error,
            "beyond_deg": max(tracing.start_deg, field.cluster_radius_deg),
        },
        "star_by_star": tracing.star_by_star,
        "frame": tracing.frame and tracing.frame.describe(),
        "orbit": orbit
        and {
            "motion_position_angle_deg": orbit.heading_deg,
            "galactic_centre_position_angle_deg": orbit.centre_angle_deg,
        },
        "detection_limit": tracing.limit,
        "noise_per_deg": tracing.noise_per_deg,
        "king": {key: value for key, value in king.items() if not isinstance(value, list | dict)},
        "scatter_over_shot_noise": tracing.scatter,
        "area_deg2": field.usable.sum() * field.grid.pixel_area_deg2,
        "candidate_radius_deg": field.candidate_radius_deg,
        "field_radius_deg": field.field_radius_deg,
        "cluster_radius_deg": field.cluster_radius_deg,
        "masked_overdensities": field.overdensities,
        "notes": [*field.notes, *tracing.notes, *_noise_notes(tracing.scatter)],
    }
