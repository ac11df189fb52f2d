"""The benchmarks' results as one Markdown table."""

from collections.abc import Iterator
from typing import Any

Result = dict[str, Any]
Line = tuple[str, str, str, str, str, bool]
"""The cells of a line of the table. The last says whether the target is met."""

_HEADER = ("Measure", "skysieve", "Against", "Ratio", "Target", "Met")
_MOST_JOB_MB = 1500


def _seconds(value: float) -> str:
    return f"{value:.3g} s" if value < 1000 else f"{value:.0f} s"


def _plain(measure: str, seconds: float) -> Line:
    return measure, _seconds(seconds), "", "", "", True


def _faster(measure: str, own_s: float, peer: str, peer_s: float, target: float = 0) -> Line:
    ratio = peer_s / own_s
    against = f"{peer}: {_seconds(peer_s)}"
    wanted = f"{target}x" if target else ""
    return measure, _seconds(own_s), against, f"{ratio:.2f}x the speed", wanted, ratio >= target


def _at_most(measure: str, own: float, other: str, theirs: float, unit: str, most: float) -> Line:
    own_text, text = (_seconds(x) if unit == "s" else f"{x:,.0f} {unit}" for x in (own, theirs))
    ratio = own / theirs
    return measure, own_text, f"{other}: {text}", f"{ratio:.2f}", f"{most} or less", ratio <= most


def _training(row: Result) -> Iterator[Line]:
    for each in row["problems"]:
        measure = f"Training, {each['rows']:,} rows, {'-'.join(map(str, each['layers']))}"
        peer = "torch-levenberg-marquardt", each["peer_s"]
        yield _faster(measure, each["skysieve_s"], *peer, 4)


def _scoring(row: Result) -> Iterator[Line]:
    measure = f"Scoring {row['stars']:,} stars with ten networks"
    yield _faster(measure, row["skysieve_s"], "onnxruntime", row["peer_s"], 1.2)


def _end_to_end(row: Result) -> Iterator[Line]:
    own, peer = row["skysieve"], row["peer"]
    measure = f"The paper's figures from a CSV of {row['sources']:,} rows"
    yield _faster(measure, own["wall_s"], "one script", peer["wall_s"], 2)
    memory = own["peak_mb"], "the script", peer["peak_mb"]
    yield _at_most("Its peak memory, all processes together", *memory, "MB", 0.25)
    yield _plain("The same CSV to the whole report", row["report"]["wall_s"])


def _debris(row: Result) -> Iterator[Line]:
    measure = f"Debris among {row['stars']:,} Gaia stars, from the file to the members, in CPU time"
    peer = "StarStream's search alone (quoted, from another machine)", row["peer_cpu_s"]
    yield _faster(measure, row["cpu_s"], *peer, 2)
    most = row["largest_process_mb"]
    figures = f"{most:,.0f} MB", "", "", f"{_MOST_JOB_MB:,} MB or less"
    yield "Its largest job", *figures, most <= _MOST_JOB_MB


def _redshifts(row: Result) -> Iterator[Line]:
    own, peer = row["skysieve"], row["peer"]
    measure = (
        f"Redshift distributions: train on {row['training']:,} {row['galaxies']} galaxies, "
        f"predict {row['test']:,}"
    )
    yield _faster(measure, own["total_s"], "FlexCode", peer["total_s"], 2)
    yield _faster("Its predicting alone", own["predicting_s"], "FlexCode", peer["predicting_s"])
    losses = f"{own['cde_loss']:.2f}", f"FlexCode: {peer['cde_loss']:.2f}"
    yield "Their CDE loss", *losses, "", "lower", own["cde_loss"] < peer["cde_loss"]


def _rerun(row: Result) -> Iterator[Line]:
    full_s, rerun_s = row["full"]["wall_s"], row["rerun"]["wall_s"]
    yield "The shipped config", _seconds(full_s), "", "", "120 s or less", full_s <= 120
    yield _at_most("Its rerun with another smoothing", rerun_s, "the full run", full_s, "s", 0.33)


def _scale(row: Result) -> Iterator[Line]:
    small, large = row["small"], row["large"]
    measure, other = f"{large['count']:,} {row['objects']}, to the report", f"{small['count']:,}"
    yield _at_most(measure, large["wall_s"], other, small["wall_s"], "s", 10)
    most, before = large["largest_process_mb"], small["largest_process_mb"]
    figures = f"{most:,.0f} MB", f"{other}: {before:,.0f} MB", f"{most / before:.2f}"
    if row["objects"] == "stars":
        yield "Its largest job", *figures, f"{_MOST_JOB_MB:,} MB or less", most <= _MOST_JOB_MB
    else:
        yield "Its largest job", *figures, "the same, within 10%", most <= 1.1 * before


def _formats(row: Result) -> Iterator[Line]:
    for name, seconds in row["cpu_s_per_million_rows"].items():
        yield _plain(f"Reading and cutting {name}, per million rows", seconds)


def _studies(row: Result) -> Iterator[Line]:
    for name, cost in row["costs"].items():
        yield _plain(name, cost["wall_s"])


_LINES = {
    "training": _training,
    "scoring": _scoring,
    "end_to_end": _end_to_end,
    "debris": _debris,
    "redshifts": _redshifts,
    "rerun": _rerun,
    "star_scale": _scale,
    "galaxy_scale": _scale,
    "formats": _formats,
    "studies": _studies,
}


def markdown(results: Result) -> str:
    rows, machine = results["rows"], results["hardware"]
    table = [_HEADER, ("---",) * len(_HEADER)]
    for name in filter(rows.__contains__, _LINES):
        for *cells, target, is_met in _LINES[name](rows[name]):
            table.append((*cells, target, target and ("yes" if is_met else "**no**")))
    caption = (
        f"Measured on {machine['cores']} cores ({machine['processor']}) with "
        f"{machine['memory_gb']} GB, {machine['system']}, Python {machine['python']}."
    )
    if any(row["load_before"] > machine["cores"] + 1 for row in rows.values()):
        caption += " The machine was busy with other work, which inflates the times of whole runs."
    return "\n".join([*(f"| {' | '.join(cells)} |" for cells in table), "", caption])
