"""The report's chapters on galaxy types and photometric redshifts."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from skysieve.photoz.estimates import FLAG_MEANINGS
from skysieve.photoz.methods import METHODS
from skysieve.photoz.metrics import DEEP_OUTLIER_LIMIT, OUTLIER_KEYS, OUTLIER_LIMIT
from skysieve.report.catalog import file_tables, mapping_table
from skysieve.report.content import Chapter, Table
from skysieve.storage import read_json

_WORTH_A_FINDING = 0.03
_METRICS = {
    "count": ("Galaxies", ","),
    "rms": ("rms", ".4f"),
    "nmad": ("NMAD", ".4f"),
    "bias": ("Bias", "+.4f"),
    **{key: (f"Beyond {limit}", ".2%") for key, limit in OUTLIER_KEYS.items()},
    "correlation": ("R", ".3f"),
    "coverage_68": ("68% covers", ".1%"),
    "coverage_95": ("95% covers", ".1%"),
    "cde_loss": ("CDE loss", ".2f"),
}


def _metrics_table(title: str, parts: Mapping[str, Mapping[str, Any]], remark: str) -> Table:
    rows = [
        [name.capitalize()]
        + [
            "" if part.get(key) is None else format(part[key], f)
            for key, (_, f) in _METRICS.items()
        ]
        for name, part in parts.items()
    ]
    note = (
        "With dz = z_phot - z_spec, the rms and bias are of dz. The NMAD is of dz / (1 + z_spec), "
        f"and so are the shares of outliers beyond {OUTLIER_LIMIT} and {DEEP_OUTLIER_LIMIT}. "
        f"{remark}"
    )
    return Table(title, ["", *(heading for heading, _ in _METRICS.values())], rows, note)


def _accuracy_tables(metrics: Mapping[str, Any], counts: Mapping[str, Any]) -> Iterator[Table]:
    names = {
        "expected": "expected, unflagged",
        "measured": "measured, unflagged",
        "measured_all": "measured, all",
    }
    if parts := {name: counts[key] for key, name in names.items() if counts[key]}:
        remark = (
            "The expected accuracy is that of training galaxies, weighted to be like these rows: "
            "its count is their effective number. redshifts.json has the errors."
        )
        yield _metrics_table(f"Accuracy of the rows of `{counts['of']}`", parts, remark)
    parts = {"all": metrics, **metrics["by_type"], **metrics["by_flag"]}
    title = "Accuracy on training galaxies, by networks that did not see them"
    yield _metrics_table(title, parts, "metrics.json has these in bins too, with errors.")


def _bins_table(samples: Sequence[Mapping[str, Any]]) -> Table:
    rows = [
        [
            sample["name"],
            f"{sample['z_phot_low']:g} to {sample['z_phot_high']:g}"
            if sample["z_phot_high"]
            else f"{sample['z_phot_low']:g} and above",
            f"{sample['rows']:,}",
            f"{sample['spectra']:,}",
            f"{sample['mean']:.4f} \u00b1 {sample['mean_error']:.4f}"
            if sample["mean"]
            else "not measured",
        ]
        for sample in samples
    ]
    header = ("Sample", "z_phot", "Rows", "Effective spectra", "Mean redshift")
    note = "Of the unflagged rows. The errors leave out cosmic variance. nz.ecsv has each n(z)."
    return Table("Redshift distributions", header, rows, note)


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


def _accuracy(found: Mapping[str, Any]) -> str:
    outliers = f"{found['outlier_fraction']:.1%} outliers beyond {OUTLIER_LIMIT} (1 + z)"
    # A model of format version 1 knows only the first cut.
    if "outlier_fraction_015" in found:
        outliers += f", {found['outlier_fraction_015']:.1%} beyond {DEEP_OUTLIER_LIMIT} (1 + z)"
    return (
        f"an rms redshift error of {found['rms']:.4f}, an NMAD of {found['nmad']:.4f}, {outliers}, "
        f"and {found['coverage_68']:.1%} of the true redshifts inside the 68% intervals"
    )


def _expectation(counts: Mapping[str, Any]) -> str:
    kind = "simulated rows" if counts["simulated"] else "rows"
    whole = f"{counts['rows']:,} {kind} of `{counts['of']}`"
    if not counts["has_support"]:
        return (
            f"The accuracy of the {whole} is not known, nor their n(z): the model keeps no "
            "training galaxies to compare them with. Models saved by version 0.1 keep none, so "
            "train such a model again."
        )
    if not counts["unflagged"]:
        return f"None of the {whole} is unflagged, so no accuracy can be promised."
    unflagged = f"{counts['unflagged']:,} of the {whole} are unflagged"
    if not counts["expected"]:
        return f"{unflagged}, but too few training galaxies are like them to tell their accuracy."
    return (
        f"{unflagged}. Going by about {counts['expected']['count']:,} training galaxies "
        f"like them, they should have {_accuracy(counts['expected'])}."
    )


def _findings(metrics: Mapping[str, Any], counts: Mapping[str, Any]) -> Iterator[str]:
    yield _expectation(counts)
    flags, rows = counts["flags"], counts["rows"]
    if flags["UNSUPPORTED"] > _WORTH_A_FINDING * rows:
        advice = (
            " If the two catalogues should be alike, check that their fluxes have one unit and "
            "zero point, and that their errors come from imaging of one depth."
        )
        yield (
            f"{flags['UNSUPPORTED']:,} rows ({flags['UNSUPPORTED'] / rows:.0%}) are flagged "
            "because too few training galaxies are like them."
            + advice
            * (2 * flags["UNSUPPORTED"] > rows)
        )
    if measured := counts["measured"] or counts["measured_all"]:
        which = "unflagged" if counts["measured"] else "flagged"
        yield (
            f"Against their own redshifts, {measured['count']:,} {which} rows have "
            f"{_accuracy(measured)}."
        )
        if counts["trained_on"] > _WORTH_A_FINDING * rows:
            yield f"That flatters the model, which trained on {counts['trained_on']:,} of them."
    galaxies = "simulated galaxies" if metrics.get("simulated") else "galaxies"
    yield (
        f"In the training set itself, on {metrics['count']:,} {galaxies} that its networks did "
        f"not train on, `{metrics['method']}` has {_accuracy(metrics)}."
    )
    early, late = (sum(counts["z_phot_counts"][name]) for name in ("early", "late"))
    if reason := metrics.get("why_no_types"):
        yield f"No galaxy has a type, since {reason}."
    else:
        yield f"{early:,} early and {late:,} late types got a redshift."
    if flags["NO_ESTIMATE"]:
        yield f"There is no redshift for {flags['NO_ESTIMATE']:,} of the {rows:,} rows."


def _method_chapter(folder: Path) -> Chapter:
    metrics, counts = read_json(folder / "metrics.json"), read_json(folder / "redshifts.json")
    method = METHODS[metrics["method"]]
    own = method.load("report")(metrics) if method.report else Chapter("")
    findings, notes = [*_findings(metrics, counts), *own.findings], [*metrics["notes"], *own.notes]
    tables = [*_accuracy_tables(metrics, counts), *own.tables]
    if counts["nz"]:
        tables.append(_bins_table(counts["nz"]))
    tables += [_flags_table(counts), _cuts_table(metrics["cuts"], metrics["sample_size"])]
    title = f"Galaxy types and redshifts: {metrics['method']}"
    return Chapter(title, findings, notes, tables, [folder / "figures"])


def _catalog_chapter(summary: Mapping[str, Any]) -> Chapter:
    described = {"predict": summary["predict"]} if summary["predict"] else {}
    notes, tables = [], []
    if "read" in summary:
        described = {"training": summary} | described
    else:
        notes.append("A saved model was used. metrics.json is from when it was trained.")
    for label, catalog in described.items():
        notes += [f"`{label}`: {note}" for note in catalog["notes"]]
        tables.append(mapping_table(catalog["mapping"], f"Columns read from `{label}`"))
    return Chapter("The galaxy catalogues", (), notes, tables + file_tables(summary["files"]))


def photoz_chapters(folder: Path, methods: Sequence[str]) -> list[Chapter]:
    """Describe the results in `results/<name>/photoz`."""
    chapters = [_method_chapter(folder / method) for method in methods]
    return [*chapters, _catalog_chapter(read_json(folder / "catalog.json"))]
