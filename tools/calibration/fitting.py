"""Fits the populations' branches to real stars, by expectation-maximisation.

`python -m tools.calibration.fitting FOLDER` starts from the numbers in fitted.py, and prints that
file anew.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from skysieve.arrays import Floats
from skysieve.simulate.stars import fitted
from skysieve.simulate.stars.photometry import (
    ERROR_DEX_PER_MAG,
    ERROR_MULTIPLES,
    ERROR_SHARES,
    EXTINCTION,
    R_BAND,
    REFERENCE_EBV,
    Branch,
    Population,
    colour_noise,
)
from tools.calibration import real_files

# Zou et al. 2009 find 566 field stars among the 1523 within 0.13 deg of Pal 5.
FIELD_PER_DEG2 = 10_700
_M13_EBV = 0.017
_M13_NOISE = 10 ** (ERROR_DEX_PER_MAG * float(EXTINCTION[R_BAND]) * (_M13_EBV - REFERENCE_EBV))
_BLUE_LIMIT = 0.6
_UNKNOWN_VARIANCE = 1e4
# A weak pull between neighbouring knots fixes the colours where a branch has no stars.
_KNOT_STEP_MAG = 0.15


def _hats(branch: Branch, r: Floats) -> Floats:
    """Return each knot's share of each star, shaped (stars, knots)."""
    knots = np.array(branch.knots)[:, 0]
    return np.stack([np.interp(r, knots, row) for row in np.eye(len(knots))], axis=1)


def _expect(branch: Branch, r: Floats, colours: Floats, noise: float) -> tuple[Floats, ...]:
    """Return each star's density, residual and precision, for each error multiple."""
    counts, centres = branch.at(r)
    residuals = np.nan_to_num(colours - centres)
    unknown = _UNKNOWN_VARIANCE * np.isnan(colours)[:, :, np.newaxis] * np.eye(4)
    errors = np.multiply.outer((noise * ERROR_MULTIPLES) ** 2, colour_noise(r, centres))
    precision = np.linalg.inv(branch.covariance + errors + unknown)
    squares = np.einsum("ni,enij,nj->en", residuals, precision, residuals)
    gaussian = np.sqrt(np.linalg.det(precision)) * np.exp(-squares / 2)
    return ERROR_SHARES[:, np.newaxis] * counts * gaussian, residuals, precision


def _maximise(
    branch: Branch, r: Floats, shares: Floats, residuals: Floats, precision: Floats
) -> Branch:
    knots, hats = np.array(branch.knots), _hats(branch, r)
    parts = hats * knots[:, 1]
    parts /= np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
    grid, step = np.linspace(14, 22, 801, retstep=True)
    knots[:, 1] = shares.sum(axis=0) @ parts / (_hats(branch, grid).sum(axis=0) * step)

    weighted = np.einsum("en,enij->nij", shares, precision)
    steps = np.diff(np.eye(len(knots)), axis=0) / _KNOT_STEP_MAG
    prior = np.kron(steps.T @ steps, np.eye(4))
    normal = np.einsum("na,nb,nij->aibj", hats, hats, weighted, optimize=True).reshape(prior.shape)
    pull = (hats.T @ np.einsum("nij,nj->ni", weighted, residuals)).ravel()
    knots[:, 2:] += np.linalg.solve(normal + prior, pull - prior @ knots[:, 2:].ravel()).reshape(
        -1, 4
    )

    # Extreme deconvolution (Bovy, Hogg & Roweis 2011), then one factor and a diagonal.
    old = branch.covariance
    scores = np.einsum("enij,nj->eni", precision, residuals)
    excess = np.einsum("en,eni,enj->ij", shares, scores, scores) - weighted.sum(axis=0)
    moments = old + old @ excess @ old / shares.sum()
    stretch, variances = np.array(branch.stretch), np.square(branch.scatter)
    for _ in range(10):
        gain = np.linalg.solve(np.outer(stretch, stretch) + np.diag(variances), stretch)
        cross = moments @ gain
        stretch = cross / (1 - gain @ stretch + gain @ cross)
        variances = np.maximum(np.diag(moments) - stretch * cross, 1e-4)
    return Branch(branch.kind, tuple(map(tuple, knots)), tuple(stretch), tuple(np.sqrt(variances)))


def fit_branches(
    branches: Sequence[Branch],
    r: Floats,
    colours: Floats,
    contaminants: Sequence[Branch] = (),
    noise: float = 1.0,
    rounds: int = 40,
) -> tuple[Branch, ...]:
    """Fit branches, in numbers of stars, beside fixed contaminants. Colours may be NaN."""
    fixed = sum(_expect(each, r, colours, noise)[0].sum(axis=0) for each in contaminants)
    for _ in range(rounds):
        terms = [_expect(each, r, colours, noise) for each in branches]
        total = fixed + sum(term[0].sum(axis=0) for term in terms) + 1e-12
        branches = [
            _maximise(each, r, density / total, residuals, precision)
            for each, (density, residuals, precision) in zip(branches, terms, strict=True)
        ]
    return tuple(branches)


def _scaled(branches: Sequence[Branch], factor: float | Floats) -> tuple[Branch, ...]:
    """Multiply the counts, by one number or by one per knot."""
    tables = [np.array(each.knots) for each in branches]
    for table in tables:
        table[:, 1] *= factor
    return tuple(
        replace(each, knots=tuple(map(tuple, table)))
        for each, table in zip(branches, tables, strict=True)
    )


def _with_total(branches: Sequence[Branch], total: float) -> tuple[Branch, ...]:
    return _scaled(branches, total / Population(tuple(branches)).total)


def _field_near_pal5(branches: Sequence[Branch], folder: Path) -> tuple[Branch, ...]:
    """Give the blue branches the counts seen around Pal 5, and the others the remainder."""
    stars = real_files.pal5_ugr(folder)
    seen = stars[(stars.radius > 0.17) & (np.maximum(abs(stars.x), abs(stars.y)) < 0.27)]
    area = 0.54**2 - np.pi * 0.17**2
    blue = [each for each in branches if each.at(np.array(20.0))[1][1] < _BLUE_LIMIT]
    red = [each for each in branches if each not in blue]
    rng, draws = np.random.default_rng(0), 200_000
    for _ in range(10):
        red = list(_with_total(red, FIELD_PER_DEG2 - Population(tuple(blue)).total))
        mags = Population((*blue, *red)).sample(draws, rng)
        r = mags[real_files.is_blue(-np.diff(mags)), R_BAND]
        expected = _hats(blue[0], r).sum(axis=0) * FIELD_PER_DEG2 * area / draws
        blue = list(_scaled(blue, _hats(blue[0], seen.r).sum(axis=0) / expected))
    return (*blue, *_with_total(red, FIELD_PER_DEG2 - Population(tuple(blue)).total))


def _pal5_stars(folder: Path, radius_deg: float) -> tuple[Floats, Floats]:
    """Return r and colours: SDSS's own where it has them, and the deeper file's for the rest."""
    blue, deep = real_files.pal5_ugr(folder), real_files.pal5_ugriz(folder)
    blue, deep = blue[blue.radius < radius_deg], deep[deep.radius < radius_deg]
    extra = deep.colours
    # The deeper file drops faint u and z, and the survivors are biased bright.
    extra[deep.r > 19, 0] = extra[deep.r > 21, 3] = np.nan
    distance, match = KDTree(np.c_[deep.x, deep.y]).query(np.c_[blue.x, blue.y])
    colours = blue.colours
    colours[blue.r > 20.7, 0] = np.nan  # The file's cut at u-g = 0.4 biases these red.
    colours[:, 2:] = np.where(distance[:, np.newaxis] < 1 / 3600, extra[match, 2:], np.nan)
    red = extra[:, 1] > _BLUE_LIMIT
    red &= ~np.isin(np.arange(len(deep)), match[distance < 1 / 3600])
    return np.r_[blue.r, deep.r[red]], np.r_[colours, extra[red]]


def refit(folder: Path, rounds: int = 40) -> dict[str, tuple[Branch, ...]]:
    """Return the field's branches per square degree, and each cluster's per 1000 stars."""
    m13 = real_files.m13(folder)
    outer, inner = m13[m13.radius > 0.6], m13[m13.radius < 0.3]
    start = _with_total(fitted.FIELD, len(outer))
    m13_field = fit_branches(start, outer.r, outer.colours, noise=_M13_NOISE, rounds=rounds)
    field = _field_near_pal5(m13_field, folder)

    # The red dwarfs, which the cluster lacks, count the field stars in M13's patchy centre.
    dwarfs = [np.sum((each.colours[:, 2] > 0.8) & (each.r < 21)) for each in (inner, outer)]
    behind = _scaled(m13_field, dwarfs[0] / dwarfs[1])
    start = _with_total(fitted.M13, len(inner))
    near = fit_branches(start, inner.r, inner.colours, behind, _M13_NOISE, rounds)

    radius_deg = 0.095
    r, colours = _pal5_stars(folder, radius_deg)
    behind = _scaled(field, 1.3 * np.pi * radius_deg**2)  # These files have no cut on shape.
    pal5 = fit_branches(_with_total(fitted.PAL5, len(r)), r, colours, behind, rounds=rounds)
    return {"FIELD": field, "PAL5": _with_total(pal5, 1000), "M13": _with_total(near, 1000)}


def as_source(populations: dict[str, tuple[Branch, ...]]) -> str:
    def rounded(values: Sequence[float]) -> tuple[float, ...]:
        return tuple(round(float(value), 3) for value in values)

    lines = [f'"""{fitted.__doc__}"""', "", "from skysieve.simulate.stars.photometry import Branch"]
    for name, branches in populations.items():
        lines += ["", f"{name} = ("]
        for each in branches:
            lines += ["    Branch(", f'        "{each.kind}",', "        ("]
            lines += [f"            {rounded(row)}," for row in each.knots]
            lines += ["        ),", f"        {rounded(each.stretch)},"]
            lines += [f"        {rounded(each.scatter)},", "    ),"]
        lines.append(")")
    return "\n".join(lines)


if __name__ == "__main__":
    print(as_source(refit(Path(sys.argv[1]))))
