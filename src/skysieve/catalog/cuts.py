"""Choosing the stars in a batch of sources, and counting what each cut removes."""

from dataclasses import dataclass, field

import numpy as np

from skysieve.arrays import Bools, Floats, Ints
from skysieve.catalog.columns.positions import read_positions
from skysieve.catalog.columns.rows import Rows
from skysieve.catalog.columns.source_types import YES, galaxy_labels, has_label, label_passes
from skysieve.catalog.photometry.depth import count_magnitudes
from skysieve.catalog.star_files import StarFile
from skysieve.sky.regions import OUTSIDE, Regions
from skysieve.surveys import QualityCut, matches

CONCENTRATION_EDGES = np.linspace(-0.5, 2.5, 601)
NO_POSITION = "no position"
NO_REGION = "outside every region"


def _no_concentrations() -> dict[str, Ints]:
    return {kind: np.zeros(len(CONCENTRATION_EDGES) - 1, int) for kind in ("star", "galaxy")}


@dataclass
class Tally:
    """Counts that add up over batches."""

    regions: Regions
    read: int = 0
    unplaced: dict[str, int] = field(default_factory=lambda: {NO_POSITION: 0, NO_REGION: 0})
    removed: dict[str, Ints] = field(default_factory=dict)
    """By cut, in the order applied, a count for each region."""
    magnitudes: Ints = field(default_factory=lambda: count_magnitudes(np.zeros(0)))
    """Of point sources, before the cut on magnitude."""
    concentrations: dict[str, Ints] = field(default_factory=_no_concentrations)
    ra_range: tuple[float, float] = (np.inf, -np.inf)

    def count(self, cut: str, owners: Ints) -> None:
        counts = np.bincount(owners, minlength=len(self.regions.names))
        self.removed[cut] = self.removed.get(cut, 0) + counts


@dataclass(frozen=True)
class PassedRows:
    """The rows of a batch that passed, region by region, with what was computed to choose them."""

    index: Ints
    owners: Ints
    ra: Floats
    dec: Floats
    cut_mag: Floats


def _count_concentrations(tally: Tally, kind: str, values: Floats) -> None:
    step = CONCENTRATION_EDGES[1] - CONCENTRATION_EDGES[0]
    # The nudge keeps values given to three decimals from falling either side of an edge.
    bins = (values - np.float32(CONCENTRATION_EDGES[0] - 1e-5)) / np.float32(step)
    size = len(CONCENTRATION_EDGES) - 1
    counts = np.bincount(bins[(bins >= 0) & (bins < size)].astype(int), minlength=size)
    tally.concentrations[kind] = tally.concentrations[kind] + counts


def _is_good(rows: Rows, quality: QualityCut) -> Bools:
    if quality.text:
        return label_passes(rows, quality.role, lambda label: matches(quality.text, label))
    values, (low, high) = rows.numbers(quality.role), quality.between
    bits = np.nan_to_num(values).astype(np.int64) & sum(1 << bit for bit in quality.unset_bits)
    good: Bools = ~((values <= low) | (values >= high)) & (bits == 0)
    return good


def select_stars(
    rows: Rows,
    plan: StarFile,
    max_concentration: float | None,
    mag_range: tuple[float, float],
    tally: Tally,
) -> PassedRows:
    """Apply the cuts in turn. A source is counted under the first cut that removes it."""
    positions = read_positions(rows)
    assert positions is not None
    ra, dec = positions
    owners = tally.regions.owners(ra, dec)
    alive = owners != OUTSIDE
    no_position = int(np.isnan(ra + dec).sum())
    tally.read += len(rows)
    tally.unplaced[NO_POSITION] += no_position
    tally.unplaced[NO_REGION] += len(rows) - int(alive.sum()) - no_position
    low, high = tally.ra_range
    tally.ra_range = (np.fmin.reduce(ra, initial=low), np.fmax.reduce(ra, initial=high))

    def cut(name: str, passes: Bools) -> None:
        tally.count(name, owners[alive & ~passes])
        np.logical_and(alive, passes, out=alive)

    for role, name in plan.flag_roles.items():
        cut(name, has_label(rows, role, YES))
    for quality in plan.quality:
        cut(quality.failure.format(rows.file.roles[quality.role]), _is_good(rows, quality))
    band = plan.reference_band
    cut_mag = plan.dereddened(rows, plan.cut_kind, band)
    in_range = (cut_mag >= mag_range[0]) & (cut_mag <= mag_range[1])
    concentration = plan.concentration(rows) if plan.extended_kind else None
    if plan.type_role:
        is_star = has_label(rows, plan.type_role, plan.star_labels)
        if concentration is not None:
            is_galaxy = has_label(rows, plan.type_role, galaxy_labels(plan.type_role)) & ~is_star
            _count_concentrations(tally, "star", concentration[alive & in_range & is_star])
            _count_concentrations(tally, "galaxy", concentration[alive & in_range & is_galaxy])
        cut("type is not star", is_star)
    measured = np.isfinite(cut_mag)
    if plan.kind != plan.cut_kind:
        measured &= np.isfinite(plan.magnitudes.read(rows, plan.kind, band))
    if plan.reddening and (alive & ~measured).any():
        observed = np.isfinite(plan.magnitudes.read(rows, plan.cut_kind, band))
        if (no_extinction := observed & np.isnan(cut_mag)).any():
            cut(f"no extinction in {band}", ~no_extinction)
    cut(f"no {band} magnitude", measured)
    if concentration is not None and max_concentration is not None:
        name = f"{band}_psf - {band}_{plan.extended_kind} is not below {max_concentration:g}"
        cut(name, concentration < max_concentration)
    tally.magnitudes = tally.magnitudes + count_magnitudes(cut_mag[alive])
    bright, faint = mag_range
    if np.isfinite(bright) and np.isfinite(faint):
        cut(f"{band} is outside {bright:g} to {faint:g}", in_range)
    elif np.isfinite(bright):
        cut(f"{band} is brighter than {bright:g}", in_range)
    elif np.isfinite(faint):
        cut(f"{band} is fainter than {faint:g}", in_range)
    index = np.flatnonzero(alive)
    # Ordered here, so that each column is copied once on its way to the regions' files.
    index = index[np.argsort(owners[index], kind="stable")]
    return PassedRows(index, owners[index], ra[index], dec[index], cut_mag[index])
