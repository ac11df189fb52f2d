"""The report's chapters on galaxy types and photometric redshifts."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from skysieve.photoz.estimates import FLAG_MEANINGS
from skysieve.photoz.methods import METHODS
from skysieve.photoz.metrics import OUTLIER_LIMIT
from skysieve.report.catalog import file_tables, mapping_table
from skysieve.report.content import Chapter, Table
from skysieve.storage import read_json

_METRICS = {
    "count": ("Galaxies", ","),
    "rms": ("rms", ".4f"),
    "nmad": ("NMAD", ".4f"),
    "bias": ("Bias", "+.4f"),
    "outlier_fraction": ("Outliers", ".2%"),
    "correlation": ("R", ".3f"),
    "coverage_68": ("68% covers", ".1%"),
    "coverage_95": ("95% covers", ".1%"),
    "cde_loss": ("CDE loss", ".2f"),
}


def _metrics_table(metrics: Mapping[str, Any]) -> Table:
    parts = {"all": metrics, **metrics["by_type"], **metrics["by_flag"]}
    rows = [
        [name.capitalize()]
        + ["" if part[key] is None else format(part[key], f) for key, (_, f) in _METRICS.items()]
        for name, part in parts.items()
    ]
    note = (
        "With dz = z_phot - z_spec, the rms and bias are of dz and the NMAD is of dz / (1 + z_spec)"
        f", which an outlier has beyond {OUTLIER_LIMIT}. metrics.json has these in bins too."
    )
    header = ["", *(title for title, _ in _METRICS.values())]
    return Table("Accuracy on galaxies that were not trained on", header, rows, note)


def _flags_table(counts: Mapping[str, Any]) -> Table:
    rows = [
        [str(bit.value), meaning, f"{counts['flags'][bit.name]:,}"]
        for bit, meaning in FLAG_MEANINGS.items()
    ]
    note = f"Among the {counts['rows']:,} rows of redshifts.parquet. `flag` is the sum of its bits."
    return Table("Flags", ("Bit", "Meaning", "Rows"), rows, note)


def _cuts_table(cuts: Mapping[str, int], kept: int) -> Table:
    lines = {
        "Rows": kept + sum(cuts.values()),
        **{f"Removed: {cut}": count for cut, count in cuts.items()},
        "Galaxies kept": kept,
    }
    rows = [[label, f"{count:,}"] for label, count in lines.items()]
    note = "A row counts under the first cut that removes it. The output keeps every row."
    return Table("What each cut removed from the training set", ("", "Rows"), rows, note)


def _findings(metrics: Mapping[str, Any], counts: Mapping[str, Any]) -> Iterator[str]:
    galaxies = "simulated galaxies" if metrics.get("simulated") else "galaxies"
    yield (
        f"On {metrics['count']:,} {galaxies} that its networks did not train on, "
        f"`{metrics['method']}` has an rms redshift error of {metrics['rms']:.4f}, an NMAD of "
        f"{metrics['nmad']:.4f} and {metrics['outlier_fraction']:.1%} outliers. Its 68% intervals "
        f"hold {metrics['coverage_68']:.1%} of the true redshifts."
    )
    early, late = (sum(counts["z_phot_counts"][name]) for name in ("early", "late"))
    flags, rows = counts["flags"], "simulated rows" if counts["simulated"] else "rows"
    yield (
        f"Of the {counts['rows']:,} {rows} of `{counts['of']}`, {early:,} early and {late:,} late "
        f"types got a redshift, and {flags['NO_ESTIMATE']:,} rows got none."
    )
    if counts["of"] == "predict" and flags["MISSING_INPUT"] + flags["OUT_OF_RANGE"]:
        yield (
            f"The accuracy above does not hold for flagged rows: {flags['OUT_OF_RANGE']:,} lie "
            f"outside the training set's range, and {flags['MISSING_INPUT']:,} lack an input."
        )


def _method_chapter(folder: Path) -> Chapter:
    metrics, counts = read_json(folder / "metrics.json"), read_json(folder / "redshifts.json")
    method = METHODS[metrics["method"]]
    own = method.load("report")(metrics) if method.report else Chapter("")
    findings, notes = [*_findings(metrics, counts), *own.findings], [*metrics["notes"], *own.notes]
    tables = [_metrics_table(metrics), *own.tables]
    tables += [_flags_table(counts), _cuts_table(metrics["cuts"], metrics["sample_size"])]
    title = f"Galaxy types and redshifts: {metrics['method']}"
    return Chapter(title, findings, notes, tables, [folder / "figures"])


def _catalog_chapter(summary: Mapping[str, Any]) -> Chapter:
    described = {"predict": summary["predict"]} if summary["predict"] else {}
    notes, tables = [], []
    if "read" in summary:
        described = {"training": summary} | described
    else:
        notes.append("A saved model was used. Its accuracy was measured when it was trained.")
    for label, catalog in described.items():
        notes += [f"`{label}`: {note}" for note in catalog["notes"]]
        tables.append(mapping_table(catalog["mapping"], f"Columns read from `{label}`"))
    return Chapter("The galaxy catalogues", (), notes, tables + file_tables(summary["files"]))


def photoz_chapters(folder: Path, methods: Sequence[str]) -> list[Chapter]:
    """Describe the results in `results/<name>/photoz`."""
    chapters = [_method_chapter(folder / method) for method in methods]
    return [*chapters, _catalog_chapter(read_json(folder / "catalog.json"))]
