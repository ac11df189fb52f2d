"""The list of likely members, and the stars on and beside the tails."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.spatial import cKDTree

from skysieve.arrays import Bools, Floats
from skysieve.catalog.stars import INPUT_PREFIX, Stars, read_region_batches
from skysieve.storage import PathLike, Record
from skysieve.tails.astrometry.measurements import AstrometricStars, colour_bands
from skysieve.tails.diagram import Diagram
from skysieve.tails.field import Field
from skysieve.tails.membership import Membership, StreamMembership
from skysieve.tails.sample import Sample
from skysieve.tails.tail import Tracing

# Holds 87% of a Gaussian tail, and is close to the cut with the best signal-to-noise.
_ON_STREAM_WIDTHS = 1.5
# Clear of the tail's wings, yet near enough to share its field, with three times its area.
_CONTROL_WIDTHS = (3.5, 8.0)
# This many sigmas hold 86% of a stream's stars in motion, if its own spread is a usual one.
_ALIKE_SIGMAS, _STREAM_SPREAD_MAS_YR = 2.0, 0.15


@dataclass(frozen=True)
class Diagrams(Record):
    """Star counts in one colour-magnitude diagram, for places on the sky."""

    diagram: Diagram
    counts: dict[str, Floats]
    """For `cluster`, `field`, `stream` and `control`."""
    areas_deg2: dict[str, float]


def _stream_and_control(tracing: Tracing, field: Field) -> tuple[Bools, Bools]:
    """Return the pixels on the tails, and those in strips on either side."""
    stream, control, lit = (np.zeros(field.grid.shape, bool) for _ in range(3))
    for tail in tracing.tails:
        width = max(tail.width_deg.value, field.grid.pixel_deg)
        along, across = tail.track.coordinates(*field.grid.centres(), _CONTROL_WIDTHS[1] * width)
        beside = (along > tail.start_deg) & (along < tail.track.length_deg)
        stream |= beside & (np.abs(across) < _ON_STREAM_WIDTHS * width)
        lit |= np.abs(across) < _CONTROL_WIDTHS[0] * width
        control |= beside
    clear = ~field.masked & (field.grid.radii_deg() > field.cluster_radius_deg)
    return stream & clear, control & clear & ~lit


def _moving_along(stars: Stars, x: Floats, y: Floats, tracing: Tracing) -> Bools:
    """Say which stars move as the nearest part of a tail does. All do, if that is not known."""
    places, motions = [], []
    for tail in tracing.tails:
        for each in tail.bins:
            if each.motion and np.isfinite(each.motion.pmra.value):
                places.append(np.ravel(tail.track.at(np.array([each.distance_deg]))))
                motions.append((each.motion.pmra.value, each.motion.pmdec.value))
    if not places or not len(stars):
        return np.ones(len(stars), bool)
    (pmra, pmdec), errors = AstrometricStars.of(stars, colour_bands(stars)).part(slice(2, 4))
    nearest = np.array(motions)[cKDTree(places).query(np.column_stack([x, y]))[1]]
    allowed = _ALIKE_SIGMAS**2 * (np.trace(errors) / 2 + _STREAM_SPREAD_MAS_YR**2)
    return np.asarray((pmra - nearest[:, 0]) ** 2 + (pmdec - nearest[:, 1]) ** 2 < allowed)


def _scored_batches(
    regions: Sequence[PathLike], scores: Sequence[PathLike]
) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
    """Pair each batch of a region with the same rows of its scores."""
    for region, scored in zip(regions, scores, strict=True):
        inputs = read_region_batches(region, pq.read_schema(region).names)
        yield from zip(inputs, read_region_batches(scored, ["probability", "weight"]), strict=True)


def list_members(
    regions: Sequence[PathLike],
    scores: Sequence[PathLike],
    sample: Sample,
    model: Membership | StreamMembership,
    min_probability: float,
) -> tuple[pa.Table, int, Diagrams]:
    """Return the members, likeliest first, how many are likelier than not, and the diagrams."""
    field, tracing, grid = model.field, model.tracing, model.field.grid
    stream, control = _stream_and_control(tracing, field)
    wanted = stream | control | (grid.radii_deg() < field.member_reach_deg + grid.pixel_deg)
    for tail in tracing.tails:
        wanted |= tail.surface_density(*grid.centres()) > 0
    if tracing.members:
        places = tracing.members.places
        wanted |= grid.sum(grid.index(*field.projection.to_plane(places.real, places.imag))) > 0
    names = np.array(["cluster", *(tail.name for tail in tracing.tails), "debris"])
    assert tracing.frame is not None

    diagram = Diagram.around(sample.field, sample.near.reference_band, 0.25, 0.05)
    near = sample.near
    core = near[field.projection.distance_deg(near.ra, near.dec) < field.candidate_radius_deg]
    counts = {"cluster": diagram.count(diagram.cells(core))}
    counts["field"] = diagram.count(diagram.cells(sample.field))
    counts |= {"stream": np.zeros(diagram.shape), "control": np.zeros(diagram.shape)}
    parts, likely = [], 0
    for inputs, results in _scored_batches(regions, scores):
        x, y = field.projection.to_plane(np.asarray(inputs["ra"]), np.asarray(inputs["dec"]))
        rows = np.flatnonzero(grid.lookup(wanted, x, y))
        inputs, results, x, y = inputs.take(rows), results.take(rows), x[rows], y[rows]
        stars = Stars.from_arrow(inputs)
        cells = diagram.cells(stars)
        counted = field.covers(x, y) & _moving_along(stars, x, y, tracing)
        for place, pixels in (("stream", stream), ("control", control)):
            counts[place] += diagram.count(cells[grid.lookup(pixels, x, y) & counted])

        odds, astrometric = model.odds(stars, np.asarray(results["probability"]))
        membership = (odds.sum(axis=0) / (1 + odds.sum(axis=0))).astype(np.float32)
        likely += int(np.sum(membership >= 0.5))
        columns = {
            **{name: inputs[name] for name in ("id", "ra", "dec")},
            "membership": membership,
            "component": names[np.argmax(odds, axis=0)],
            **dict(zip(results.schema.names, results.columns, strict=True)),
            "radius_arcmin": (60 * field.projection.distance_deg(stars.ra, stars.dec)).astype("f4"),
        }
        phi = tracing.frame.from_sky(stars.ra, stars.dec)
        columns |= dict(zip(("phi1", "phi2"), np.array(phi, "f4"), strict=True))
        if not field.has_cluster:
            del columns["radius_arcmin"]
        elif astrometric is not None:
            columns["astrometric_ratio"] = astrometric.astype(np.float32)
        taken = {name.lower() for name in columns}
        for name in (each for each in inputs.schema.names if each.startswith(INPUT_PREFIX)):
            own = name.removeprefix(INPUT_PREFIX)
            columns[f"input_{own}" if own.lower() in taken else own] = inputs[name]
        parts.append(pa.table(columns).filter(membership >= min_probability))

    order = [("membership", "descending"), ("ra", "ascending"), ("dec", "ascending")]
    areas = {
        "cluster": float(field.annulus_areas_deg2(np.array([0, field.candidate_radius_deg]))[0]),
        "field": len(sample.field) / field.field_density_deg2,
        "stream": float(field.coverage[stream].sum()) * grid.pixel_area_deg2,
        "control": float(field.coverage[control].sum()) * grid.pixel_area_deg2,
    }
    return pa.concat_tables(parts).sort_by(order), likely, Diagrams(diagram, counts, areas)
