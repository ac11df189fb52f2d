"""What is looked for, and where its stars come from."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skysieve.catalog.archives.planning import DownloadPlan, plan_download
from skysieve.catalog.files import catalog_files, is_hats
from skysieve.config.archives import ArchiveSource
from skysieve.config.simulation import SimulatedGaia, SimulatedStars, StarSimulation
from skysieve.config.tails import Cluster, TailsSettings
from skysieve.errors import InputError
from skysieve.sky.regions import Cone, Regions
from skysieve.tails.clusters.listing import list_clusters

PLACEHOLDER = "{cluster}"
# Wide enough for the longest tails that most clusters are known to have.
USUAL_RADIUS_DEG = 8.0

# Each region costs a job for each method, so a second one pays only above a million stars or so.
_BYTES_FOR_TWO_TILES = 100e6
_BYTES_PER_TILE = 1e9
_MAX_AUTOMATIC_TILES = 64
# Of SDSS at a high latitude, for catalogues that are not on disk yet.
_BYTES_PER_SQUARE_DEG = 0.5e6
_BYTES_PER_DOWNLOAD = 2.5**2 * _BYTES_PER_SQUARE_DEG


@dataclass(frozen=True)
class StarFiles:
    """A target's catalogue, as it is known before any row is read."""

    files: tuple[str, ...]
    """Empty for a simulated survey."""
    regions: Regions
    simulated: bool
    cluster_ra: int | None
    """Only to notice RA in hours. It is rounded so that recentring reads nothing again."""
    shared: bool = False
    """Whether its stars are cut out of a catalogue that is read once for all the clusters."""
    problem: str | None = None
    """Why its files cannot be found. One cluster's problem must not stop the others."""


@dataclass(frozen=True)
class Target:
    settings: TailsSettings
    """Those of a run of its own."""
    stars: StarFiles
    download: DownloadPlan | None = None
    label: str | None = None
    """Under `clusters`, the name of its folder and of its row."""


def _regions(settings: TailsSettings, size_bytes: float) -> Regions:
    """Return the user's boxes or tiles, or else a number of tiles that suits the size."""
    if settings.regions:
        return Regions.from_boxes(settings.regions)
    even = 2 * math.ceil(size_bytes / _BYTES_PER_TILE / 2)
    count = 1 if size_bytes < _BYTES_FOR_TWO_TILES else min(even, _MAX_AUTOMATIC_TILES)
    return Regions.tiles(settings.tiles or count)


def plan_target(settings: TailsSettings) -> Target:
    """Find a target's files, and what must be downloaded first."""
    source, cluster = settings.catalog, settings.cluster
    centre = (cluster.ra, cluster.dec) if cluster else None
    boxes = _regions(settings, 0).boxes or ()
    within = Cone(*centre, settings.radius_deg) if centre and settings.radius_deg else None
    files: Sequence[str] = ()
    download = None
    if isinstance(source, SimulatedGaia):
        size = 3.14 * source.radius_deg**2 * source.density * _BYTES_PER_SQUARE_DEG
    elif isinstance(source, SimulatedStars):
        area = (source.ra[1] - source.ra[0]) * (source.dec[1] - source.dec[0])
        size = area * source.density * _BYTES_PER_SQUARE_DEG
    elif isinstance(source, ArchiveSource):
        download = plan_download(source, "tails.catalog", centre, boxes)
        cones = filter(None, (within, download.within))
        files, within = (
            list(download.requests),
            min(cones, key=lambda c: c.radius_deg, default=None),
        )
        size = len(files) * _BYTES_PER_DOWNLOAD
    else:
        if cluster and not cluster.name and _is_by_cluster(source):
            raise InputError(f"tails.catalog has {PLACEHOLDER}, so the cluster needs a `name`.")
        source = tuple(
            each.replace(PLACEHOLDER, (cluster and cluster.name) or "") for each in source
        )
        if centre and not (within or boxes) and any(map(is_hats, source)):
            within = Cone(*centre, USUAL_RADIUS_DEG)
        files = catalog_files(source, "tails.catalog", [within] if within else boxes)
        size = sum(Path(file).stat().st_size for file in files)
    regions = replace(_regions(settings, size), within=within)
    cluster_ra = round(cluster.ra) if cluster else None
    stars = StarFiles(tuple(files), regions, isinstance(source, StarSimulation), cluster_ra)
    return Target(settings, stars, download)


def _is_by_cluster(source: Sequence[str]) -> bool:
    return any(PLACEHOLDER in pattern for pattern in source)


def _is_shared(settings: TailsSettings) -> bool:
    source = settings.catalog
    if isinstance(source, tuple):
        return not (_is_by_cluster(source) or any(map(is_hats, source)))
    return isinstance(source, StarSimulation)


def _plan_one_of_many(
    cluster: Cluster, shared: StarFiles | None, settings: TailsSettings
) -> Target:
    own = settings.model_copy(update={"cluster": cluster, "clusters": None})
    label = cluster.name or f"ra{cluster.ra:.10g}_dec{cluster.dec:+.10g}"
    if shared:
        cone = Cone(cluster.ra, cluster.dec, settings.radius_deg or USUAL_RADIUS_DEG)
        regions = replace(shared.regions, within=cone)
        return Target(own, replace(shared, files=(), regions=regions, shared=True), label=label)
    try:
        return replace(plan_target(own), label=label)
    except InputError as error:
        stars = StarFiles((), _regions(settings, 0), False, None, problem=str(error))
        return Target(own, stars, label=label)


def plan_targets(settings: TailsSettings) -> list[Target]:
    """Return a run's targets. A catalogue that clusters share comes first, without a label."""
    if settings.clusters is None:
        return [plan_target(settings)]
    # All clusters have the same regions, and since they run side by side, one each is enough.
    settings = settings.model_copy(
        update={} if settings.regions else {"tiles": settings.tiles or 1}
    )
    shared = [plan_target(settings)] if _is_shared(settings) else []
    stars = shared[0].stars if shared else None
    targets = [_plan_one_of_many(each, stars, settings) for each in list_clusters(settings)]
    labels = Counter(str(target.label).casefold() for target in targets)
    if twice := [target.label for target in targets if labels[str(target.label).casefold()] > 1]:
        raise InputError(f"tails.clusters names {twice[0]} twice.")
    if all(target.stars.problem for target in targets):
        raise InputError(str(targets[0].stars.problem))
    return shared + targets
