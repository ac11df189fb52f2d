"""A method's last step: the cluster's structure and members, and the files that users read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skysieve.config.tails import Cluster, TailsSettings
from skysieve.storage import PathLike, read_json, write_json
from skysieve.tails.astrometry.findings import ShownStars, describe_astrometry
from skysieve.tails.field import Field
from skysieve.tails.king import measure_king
from skysieve.tails.members import list_members
from skysieve.tails.membership import Membership, StreamMembership
from skysieve.tails.methods import METHODS
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Model
from skysieve.tails.structure.measuring import map_cluster, measure_structure, measure_tides
from skysieve.tails.summary import summarise
from skysieve.tails.tables import galstreams_table, member_table, track_table, write_members
from skysieve.tails.tail import Tracing


@dataclass(frozen=True)
class Evidence:
    """What the earlier steps have made of a catalogue, by one method."""

    catalog: Mapping[str, Any]
    regions: Sequence[PathLike]
    scores: Sequence[PathLike]
    field: Field
    sample: Sample
    model: Model
    tracing: Tracing


def write_results(method: str, evidence: Evidence, settings: TailsSettings, folder: Path) -> None:
    field, tracing, simulated = evidence.field, evidence.tracing, evidence.catalog["simulated"]
    track_table(tracing, field.projection, simulated).write(folder / "track.ecsv")
    target = settings.stream or settings.cluster
    distance_kpc = target.distance_kpc if target else None
    galstreams_table(tracing, field.projection, distance_kpc, simulated).write(
        folder / "galstreams.ecsv"
    )
    if settings.cluster:
        summary = _cluster_results(method, evidence, settings.cluster, settings, folder)
    else:
        likely = _write_members(StreamMembership(field, tracing), evidence, settings, folder)[1]
        summary = summarise(tracing, field, {})
        summary |= {"members": likely, "astrometry": None, "king": None, "structure": None}
    write_json(folder / "summary.json", {"method": method, "simulated": simulated} | summary)


def _write_members(
    model: Membership | StreamMembership, evidence: Evidence, settings: TailsSettings, folder: Path
) -> tuple[pa.Table, int]:
    members, likely, diagrams = list_members(
        evidence.regions, evidence.scores, evidence.sample, model, settings.members.min_probability
    )
    write_members(member_table(members, evidence.catalog["simulated"]), folder / "members.ecsv")
    diagrams.save(folder / "diagrams.npz")
    return members, likely


def _cluster_results(
    method: str, evidence: Evidence, cluster: Cluster, settings: TailsSettings, folder: Path
) -> dict[str, Any]:
    """Write the members and the cluster's own files, and return the summary."""
    field, sample, tracing = evidence.field, evidence.sample, evidence.tracing
    counted = attrgetter(METHODS[method].king_settings)(settings)
    membership, near = Membership.fit(
        sample, evidence.model, field, tracing, METHODS[method].uses_astrometry
    )
    king = measure_king(
        sample.near,
        near.scores,
        field,
        counted,
        settings.king.fit,
        near.membership,
        bool(tracing.tails),
    )
    king.result.save(folder / "king.json")
    map_cluster(king).save(folder / "cluster-density.fits", evidence.catalog["simulated"])
    members, likely = _write_members(membership, evidence, settings, folder)
    summary = summarise(tracing, field, read_json(folder / "king.json"))
    summary |= {"members": likely, "astrometry": None}
    if field.moving:
        summary["astrometry"] = describe_astrometry(field.moving, settings.members)
        ShownStars.of(sample.near, near.membership).save(folder / "astrometry.npz")
    radii = np.asarray(members["radius_arcmin"])[np.asarray(members["membership"]) >= 0.5]
    summary["structure"] = measure_structure(king, cluster.distance_kpc)
    summary["structure"] |= measure_tides(cluster, summary["astrometry"], field, radii)
    return summary
