"""Which downloads a catalogue needs, whatever its archive. Nothing here uses the network."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from skysieve.catalog.archives.parcels import Parcel, parcels_over
from skysieve.catalog.archives.queries import QUERIES, Query, Sample
from skysieve.config.archives import ArchiveSource
from skysieve.errors import InputError
from skysieve.sky.regions import Box, Cone

DEFAULT_FIELD_DEG = 10.0
# Each parcel is a job and a file. This many hold hundreds of millions of sources.
MAX_PARCELS = 3000

_SAMPLES: dict[str, Sample] = {
    "tails.catalog": "sources",
    "photoz.training": "spectra",
    "photoz.predict": "galaxies",
}
_DATA_LAB = ("datalab", "https://datalab.noirlab.edu/tap")
# Each survey's title, and its service's name and address.
_ARCHIVES = {
    "sdss": (
        "SDSS",
        "skyserver",
        "https://skyserver.sdss.org/{release}/SkyServerWS/SearchTools/SqlSearch",
    ),
    "gaia": ("Gaia", "gaia", "https://gea.esac.esa.int/tap-server/tap"),
    "des": ("DES", *_DATA_LAB),
    "delve": ("DELVE", *_DATA_LAB),
    "legacy": ("Legacy Surveys", *_DATA_LAB),
}


@dataclass(frozen=True)
class DownloadPlan:
    requests: dict[str, dict[str, Any]]
    """By the path of its file in the cache, what `fetching.fetch` needs, as plain values."""
    connections: str
    """The Snakemake resource that limits the connections to the archive."""
    within: Cone | None = None
    """The files reach beyond this, and the rows outside it are not wanted."""


def _query(survey: str, key: str) -> Query:
    if query := QUERIES.get((survey, _SAMPLES[key])):
        return query
    wanted = "galaxies with redshifts" if _SAMPLES[key] == "spectra" else "galaxies"
    others = ", ".join(f"`{other}`" for other, sample in QUERIES if sample == _SAMPLES[key])
    raise InputError(
        f"{key}: `{survey}` has no {wanted} to download. Give a file, or an archive that has "
        f"them: {others}."
    )


def _cover(
    source: ArchiveSource, key: str, centre: tuple[float, float] | None, regions: Sequence[Box]
) -> tuple[list[Parcel], Cone | None]:
    """Return the parcels of the field, and the field itself if it is a circle."""
    query, radius = _query(source.survey, key), source.radius_deg
    if source.box:
        box = Box.from_edges(source.box.ra, source.box.dec)
        return parcels_over([box], query.cell_deg, query.trimmed), None
    if regions and not (radius or source.field_deg):
        return parcels_over(regions, query.cell_deg, trim=False), None
    if centre is None:
        if radius or source.field_deg:
            extent = "radius_deg" if radius else "field_deg"
            raise InputError(f"{key}: `{extent}` needs a cluster. Give a `box` instead.")
        if source.survey != "sdss" or _SAMPLES[key] == "sources":
            raise InputError(
                f"{key}: the whole survey is too large to download. Add a `box`, such as "
                "{ra: [30, 32], dec: [-6, -4]}."
            )
        return parcels_over([Box(0, 360, -90, 90)], query.cell_deg, trim=False), None
    cone = Cone(*centre, radius or (source.field_deg or DEFAULT_FIELD_DEG) / 2)
    square = parcels_over([cone.box], query.cell_deg, trim=False)
    return ([p for p in square if p.touches(cone)], cone) if radius else (square, None)


def plan_download(
    source: ArchiveSource,
    key: str,
    centre: tuple[float, float] | None = None,
    regions: Sequence[Box] = (),
) -> DownloadPlan:
    """Plan the download for the setting `key`. Stars have a `centre`, and may have `regions`."""
    parcels, within = _cover(source, key, centre, regions)
    if len(parcels) > MAX_PARCELS:
        raise InputError(
            f"{key}: the field to download needs {len(parcels):,} parcels, and the limit is "
            f"{MAX_PARCELS:,}. Choose a smaller field."
        )
    title, service, address = _ARCHIVES[source.survey]
    cache = Path(source.cache).expanduser() / f"v{_query(source.survey, key).version}"
    # In version 1, SDSS's folders and records name the release alone.
    name, release = source.release, source.release
    if source.survey != "sdss":
        name, release = f"{source.survey}-{name}", f"{title} {release}"
    if source.url:
        name += f"-{hashlib.sha256(source.url.encode()).hexdigest()[:8]}"
    request = {
        "survey": source.survey,
        "sample": _SAMPLES[key],
        "release": release,
        "url": source.url or address.format(release=source.release.lower()),
        "queries_per_minute": source.queries_per_minute,
        "attempts": source.attempts,
        "clock": str(cache / f".last-query-{service}"),
    }
    folder = cache / name / _SAMPLES[key]
    requests = {
        str(folder / f"{parcel.name}.parquet"): request | {"edges": list(astuple(parcel))}
        for parcel in parcels
    }
    return DownloadPlan(requests, f"{service}_connections", within)
