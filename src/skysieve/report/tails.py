"""The report's chapters on the tails."""

from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from skysieve.report.content import Chapter, Table
from skysieve.storage import read_json
from skysieve.tails.methods import METHODS

# summary.json has all the seeds that were not used.
_MOST_NAMED = 20


def _length(tail: dict[str, Any]) -> str:
    if tail["length_is_lower_limit"]:
        return f"at least {tail['length_deg']:.1f}"
    length, low, high = (tail[f"length{end}_deg"] for end in ("", "_low", "_high"))
    return f"{length:.1f} (+{high - length:.1f}, -{length - low:.1f})"


def _fading(tail: dict[str, Any]) -> str:
    """Explain a length whose upper error is far the larger."""
    if tail["length_is_lower_limit"] or tail["length_high_deg"] < 1.3 * tail["length_deg"]:
        return ""
    return " It fades there, and may go on faintly."


def _width(fit: dict[str, Any], digits: int) -> str:
    return f"{fit['width_deg']:.{digits}f} ± {fit['width_error_deg']:.{digits}f}"


def _extremes(tail: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the narrowest and the widest stretch, the inner one first."""
    ranked = sorted(tail["widths"], key=itemgetter("width_deg"))
    return sorted((ranked[0], ranked[-1]), key=itemgetter("start_deg"))


def _name(tail: dict[str, Any]) -> str:
    return ", ".join(filter(None, (tail["name"], tail["side"])))


def _debris_finding(debris: dict[str, float]) -> str:
    return (
        f"In all, {debris['stars']:,.0f} ± {debris['stars_error']:,.0f} stars beyond "
        f"{debris['beyond_deg']:.2f} deg are its debris ({debris['significance']:.1f} sigma, "
        "search allowed for)."
    )


def tail_finding(tail: dict[str, Any]) -> str:
    width, varying = f" and {_width(tail, 2)} deg wide", ""
    if tail["width_varies"]:
        inner, outer = (
            f"{_width(each, 2)} deg between {each['start_deg']:.1f} and {each['end_deg']:.1f} deg"
            for each in _extremes(tail)
        )
        width, varying = "", f" Its width varies: {inner} from the cluster, and {outer}."
    return (
        f"The {_name(tail)} tail ({tail['significance']:.1f} sigma, search allowed for) is "
        f"{_length(tail)} deg long{width}, with {tail['stars']:,.0f} ± {tail['stars_error']:,.0f} "
        f"stars.{_fading(tail)}{varying}"
    )


def _widths(tail: dict[str, Any]) -> str:
    return " to ".join(_width(a, 3) for a in (_extremes(tail) if tail["width_varies"] else [tail]))


def _density(tail: dict[str, Any]) -> str:
    return f"{tail['linear_density_per_deg']:.0f} ± {tail['linear_density_error_per_deg']:.0f}"


def _stream_findings(summary: dict[str, Any]) -> list[str]:
    seeds, debris, pieces = summary["seeds"], summary["debris"], summary["tails"]
    findings = [f"No stream was found from the {seeds['used']} seeds."]
    if debris:
        least = "at least " * any(piece["length_is_lower_limit"] for piece in pieces)
        findings = [
            f"A stream was grown from {seeds['used']} seeds ({debris['significance']:.1f} sigma "
            f"without them, growth allowed for). It is {least}"
            f"{sum(piece['length_deg'] for piece in pieces):.1f} deg long, with "
            f"{debris['stars']:,.0f} ± {debris['stars_error']:,.0f} stars in the catalogue, of "
            f"which {summary['members']:,} are likely members.",
            *(
                f"To the {piece['name']} of the middle seed, it is {_length(piece)} deg long and "
                f"{_widths(piece)} deg wide."
                for piece in pieces
            ),
        ]
    for key, what in (
        ("set_aside", "disagree with the rest, or lie too far from them"),
        ("missing", "are not among the stars"),
    ):
        if names := seeds[key]:
            more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
            findings.append(f"These seeds {what}: {'; '.join(names[:_MOST_NAMED])}{more}.")
    return findings


def _findings(method: str, summary: dict[str, Any]) -> list[str]:
    if summary["seeds"]:
        return _stream_findings(summary)
    tails, limit, debris = (summary[key] for key in ("tails", "detection_limit", "debris"))
    cluster = f"the cluster at RA {summary['cluster']['ra']:g}, Dec {summary['cluster']['dec']:g}"
    area = f"{float(format(summary['area_deg2'], '.3g')):,g} square degrees"
    if not summary["searched"]:
        return [
            f"No tails were sought around {cluster}: the catalogue's {area} end too near it. "
            "To look for tails, use a catalogue that reaches a few degrees from the cluster."
        ]
    if debris and not tails:
        found = f"Debris was found around {cluster} ({method}), but no tail stands out in it."
        return [found, _debris_finding(debris)]
    if not tails:
        nothing = f"No tails were found around {cluster}, in {area} ({method})."
        if limit and limit["stars"]:
            return [
                f"{nothing} Nor was other debris. Injected debris of {limit['stars']:,} stars in "
                f"all was found {limit['found']} times in {limit['trials']}."
            ]
        if limit is None:
            return [f"{nothing} Injected tails were missed too, so use a wider catalogue."]
        return [
            f"{nothing} Injected tails of {limit['density_per_deg']:,.0f} stars per degree, "
            f"{limit['length_deg']:.1f} deg long and {limit['width_deg']:g} deg wide, were found "
            f"{limit['found']} times in {limit['trials']}."
        ]
    count = "One tail was" if len(tails) == 1 else "Two tails were"
    findings = [f"{count} found around {cluster} ({method}).", *map(tail_finding, tails)]
    return findings + [_debris_finding(debris)] * summary["star_by_star"]


def _tail_table(summaries: dict[str, dict[str, Any]]) -> Table:
    rows = []
    for method, summary in summaries.items():
        noise = "" if summary["seeds"] else f"{summary['noise_per_deg']:,.1f}"
        rows += [
            [
                method,
                _name(tail),
                f"{tail['significance']:.1f}",
                _length(tail),
                f"{tail['position_angle_deg']:.0f}",
                _widths(tail),
                _density(tail),
                noise,
            ]
            for tail in summary["tails"]
        ] or [[method, "none found", *[""] * 5, noise]]
    header = ["Method", "Tail", "Sigma", "Length (deg)", "Position angle (deg)", "Width (deg)"]
    note = (
        "Every method's map goes through the same search, unless it has the stars' motions. The "
        "noise is the density at which one degree of a tail 0.15 deg wide stands at 1 sigma on the "
        "map: lower is better."
    )
    note = " ".join([note, *filter(None, (METHODS[method].caveat for method in summaries))])
    return Table("Tails", [*header, "Stars per deg", "Noise (stars per deg)"], rows, note)


def _feature_tables(summary: dict[str, Any]) -> list[Table]:
    rows = [
        [
            tail["name"],
            each["kind"],
            *(f"{each[key]:.2f}" for key in ("distance_deg", "ra", "dec", "contrast")),
            f"{each['local_sigma']:.1f}",
            f"{each['false_alarm_probability']:.2g}",
        ]
        for tail in summary["tails"]
        for each in tail["clumps"] + tail["gaps"]
    ]
    header = ["Tail", "Kind", "Distance (deg)", "RA", "Dec", "Density / trend", "Local sigma"]
    note = "The chance is how often a smooth tail shows such a feature anywhere along its length."
    return [Table("Clumps and gaps", [*header, "Chance"], rows, note)] if rows else []


def tails_chapters(folder: Path, methods: Sequence[str]) -> list[Chapter]:
    """Return the leading method's chapter, then one for each other method."""
    summaries = {method: read_json(folder / method / "summary.json") for method in methods}
    chapters = []
    for method, summary in summaries.items():
        leads, title = method == methods[0], "The stream" if summary["seeds"] else "Tidal tails"
        figures = [folder / method / "figures" / name for name in ("map", "tails")]
        chapters.append(
            Chapter(
                title if leads else f"{title} by the {method} method",
                findings=_findings(method, summary) if leads else (),
                summary=() if leads else _findings(method, summary),
                notes=summary["notes"] if leads else (),
                tables=[_tail_table(summaries)] * (leads and summary["searched"])
                + _feature_tables(summary),
                figure_folders=figures + [folder / "figures" / "overview"] * leads,
            )
        )
    return chapters
