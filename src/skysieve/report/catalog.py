"""The report's chapter on the star catalogue: what was read, and what each cut removed."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from skysieve.report.content import Chapter, Table
from skysieve.storage import PathLike, read_json

_MAX_REGION_COLUMNS = 8
_MAX_FILE_ROWS = 20


def mapping_table(mapping: Mapping[str, str], title: str = "Columns read") -> Table:
    note = "Override any of these with `columns` in the config."
    return Table(title, ("Role", "Column"), list(mapping.items()), note)


def file_tables(files: Sequence[Mapping[str, Any]], title: str = "Input files") -> list[Table]:
    """Tabulate the records of `catalog.files.describe_file`."""
    rows = [(f["path"], f"{f['size']:,}", f["checksum"]) for f in files[:_MAX_FILE_ROWS]]
    note = f"The first {len(rows)} of {len(files):,} files." if len(files) > len(rows) else ""
    tables = [Table(title, ("File", "Bytes", "Checksum"), rows, note)]
    if downloads := [file["download"] for file in files if "download" in file]:
        first, last = (pick(d["date"][:10] for d in downloads) for pick in (min, max))
        facts = [
            ("Release", downloads[0]["release"]),
            ("Address", downloads[0]["url"]),
            ("Fetched", first if first == last else f"{first} to {last}"),
            ("Parcels", f"{len(downloads):,}"),
            ("Query of the first parcel", downloads[0]["query"]),
        ]
        tables.append(Table("Download", ("Item", "Value"), facts))
    return tables


def _cuts_table(summary: Mapping[str, Any]) -> Table:
    kept = summary["kept"]
    removed = {cut["cut"]: cut["removed"] for cut in summary["cuts"]}
    sources = {
        name: n + sum(counts[name] for counts in removed.values()) for name, n in kept.items()
    }
    lines = {
        "Sources": sources,
        **{f"Removed: {cut}": counts for cut, counts in removed.items()},
        "Stars kept": kept,
    }
    notes = [
        "A source counts under the first cut that removes it, and in one region only.",
        *(f"Also left out, as {why}: {n:,}." for why, n in summary["unplaced"].items() if n),
    ]
    regions = list(kept) if 1 < len(kept) <= _MAX_REGION_COLUMNS else []
    if len(kept) > _MAX_REGION_COLUMNS:
        notes.append(f"tails/catalog.json has the counts in each of the {len(kept)} regions.")
    rows = [
        [label, *(f"{n:,}" for n in (*(counts[name] for name in regions), sum(counts.values())))]
        for label, counts in lines.items()
    ]
    return Table("What each cut removed", ("", *regions, "All"), rows, " ".join(notes))


def catalog_chapter(summary_file: PathLike, figure_folders: Iterable[PathLike] = ()) -> Chapter:
    """Describe the catalogue, from the `catalog.json` that the partition writes."""
    summary = read_json(summary_file)
    bright, faint = summary["magnitude_range"]
    origin = "simulated sources" if summary["simulated"] else "sources"
    notes = [
        f"{summary['stars']:,} stars with {bright:g} \u2264 {summary['reference_band']} \u2264 "
        f"{faint:g} were kept from {summary['sources']:,} {origin}.",
        *summary["notes"],
    ]
    if gaps := [f"{count:,} in {band}" for band, count in summary["missing"].items() if count]:
        notes.append(f"Missing magnitudes among the stars kept: {', '.join(gaps)}.")
    return Chapter(
        "The star catalogue",
        notes=notes,
        tables=[
            _cuts_table(summary),
            mapping_table(summary["mapping"]),
            *file_tables(summary["files"]),
        ],
        figure_folders=[Path(folder) for folder in figure_folders],
    )
