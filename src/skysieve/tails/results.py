"""A method's last step: the cluster's structure and members, and the files that users read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from skysieve.config.tails import TailsSettings
from skysieve.storage import PathLike, read_json, write_json
from skysieve.tails.astrometry.findings import ShownStars, describe_astrometry
from skysieve.tails.field import Field
from skysieve.tails.king import measure_king
from skysieve.tails.members import list_members
from skysieve.tails.membership import Membership
from skysieve.tails.methods import METHODS
from skysieve.tails.sample import Sample
from skysieve.tails.scores import Model
from skysieve.tails.structure.measuring import map_cluster, measure_structure, measure_tides
from skysieve.tails.summary import summarise
from skysieve.tails.tables import member_table, track_table, write_members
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
    field, sample, tracing = evidence.field, evidence.sample, evidence.tracing
    simulated = evidence.catalog["simulated"]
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
    map_cluster(king).save(folder / "cluster-density.fits", simulated)
    members, likely, diagrams = list_members(
        evidence.regions, evidence.scores, sample, membership, settings.members.min_probability
    )
    write_members(member_table(members, simulated), folder / "members.ecsv")
    track_table(tracing, field.projection, simulated).write(folder / "track.ecsv")
    diagrams.save(folder / "diagrams.npz")
    summary = summarise(tracing, field, read_json(folder / "king.json"))
    summary |= {"members": likely, "astrometry": None}
    if field.moving:
        summary["astrometry"] = describe_astrometry(field.moving, settings.members)
        ShownStars.of(sample.near, near.membership).save(folder / "astrometry.npz")
    assert settings.cluster is not None
    radii = np.asarray(members["radius_arcmin"])[np.asarray(members["membership"]) >= 0.5]
    summary["structure"] = measure_structure(king, settings.cluster.distance_kpc)
    summary["structure"] |= measure_tides(settings.cluster, summary["astrometry"], field, radii)
    write_json(folder / "summary.json", {"method": method, "simulated": simulated} | summary)
