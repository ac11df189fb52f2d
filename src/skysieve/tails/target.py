"""What is looked for, and where its stars come from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skysieve.catalog.archives.planning import DownloadPlan, plan_download
from skysieve.catalog.files import catalog_files, is_hats
from skysieve.config.archives import ArchiveSource
from skysieve.config.simulation import SimulatedStars
from skysieve.config.tails import TailsSettings
from skysieve.sky.regions import Cone, Regions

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


def _regions(settings: TailsSettings, size_bytes: float) -> Regions:
    """Return the user's boxes or tiles, or else a number of tiles that suits the size."""
    if settings.regions:
        return Regions.from_boxes(settings.regions)
    even = 2 * math.ceil(size_bytes / _BYTES_PER_TILE / 2)
    count = 1 if size_bytes < _BYTES_FOR_TWO_TILES else min(even, _MAX_AUTOMATIC_TILES)
    return Regions.tiles(settings.tiles or count)


def plan_star_files(settings: TailsSettings) -> tuple[StarFiles, DownloadPlan | None]:
    """Find a target's files, and what must be downloaded first."""
    source, cluster = settings.catalog, settings.cluster
    centre = (cluster.ra, cluster.dec) if cluster else None
    boxes = _regions(settings, 0).boxes or ()
    within = Cone(*centre, settings.radius_deg) if centre and settings.radius_deg else None
    files: Sequence[str] = ()
    download = None
    if isinstance(source, SimulatedStars):
        area = (source.ra[1] - source.ra[0]) * (source.dec[1] - source.dec[0])
        size = area * source.density * _BYTES_PER_SQUARE_DEG
    elif isinstance(source, ArchiveSource):
        download = plan_download(source, "tails.catalog", centre, boxes)
        files, within = list(download.requests), within or download.within
        size = len(files) * _BYTES_PER_DOWNLOAD
    else:
        if centre and not (within or boxes) and any(map(is_hats, source)):
            within = Cone(*centre, USUAL_RADIUS_DEG)
        files = catalog_files(source, "tails.catalog", [within] if within else boxes)
        size = sum(Path(file).stat().st_size for file in files)
    regions = replace(_regions(settings, size), within=within)
    simulated = isinstance(source, SimulatedStars)
    return StarFiles(
        tuple(files), regions, simulated, round(centre[0]) if centre else None
    ), download
