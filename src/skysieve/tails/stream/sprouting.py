"""What the seeds alone say of a stream, once the wrong ones are set aside."""

from dataclasses import replace

import numpy as np

from skysieve.arrays import Bools, Floats
from skysieve.sky.frame import StreamFrame
from skysieve.tails.astrometry.measurements import AstrometricStars
from skysieve.tails.debris.fitter import StreamFit
from skysieve.tails.debris.freedom import Freedom, Freedoms
from skysieve.tails.debris.strands import Strands, Warp

# A fifth of the seeds may be wrong, so this share of them decides where the stream runs.
_RIGHT_SHARE = 0.75
_MOST_PAIRS = 2000
# Typical of the known cold streams. The fit may change each by a factor of several.
_WIDTH_DEG, _DISPERSION_MAS_YR = 0.25, 0.15
# Wings, for a spur or a cocoon: this share of the stars, in a strand so many times as wide.
_WING_SHARE, _WING_WIDTH = 0.06, 3.5
# A right seed is this far off what the others foretell 1 time in 300, in place and motions.
_WRONG_CHI_SQUARED = 14.0
# Seeds scatter as a stream with its wings does, and their errors may be understated.
_SEED_SCATTER = 1.5
_MOST_WRONG = 0.3
# Foretold no better than this, any star of a strip would seem to fit.
_UNCHECKED_DEG = 1.5


def stream_freedoms(speed_mas_yr: float, has_errors: bool) -> Freedoms:
    """A fast stream is a near one, whose motions change more along it."""
    pace = max(speed_mas_yr / 10, 0.4)
    motion = Freedom(3 * pace, 0.1 * pace, ((2.5 * pace, 25.0), (0.1 * pace, 8.0)))
    return {
        "log_density": Freedom(2.0, 0, ((0.6, 3.0),)),
        "across": Freedom(1.5, 0.12, ((3.0, 35.0), (0.2, 8.0), (0.04, 2.5))),
        "log_width": Freedom(0.7, 0, ((0.25, 8.0),)),
        "motion1": motion,
        "motion2": motion,
        "log_dispersion": Freedom(1.0),
        "modulus": Freedom(0.1, 0.012, ((0.2, 25.0),)),
        "log_wings": Freedom(1.0, 0, ((1.2, 5.0),)),
        "log_errors": Freedom(0.1 if has_errors else 0.7),
    }


def frame_along(vectors: Floats, weights: Floats, middle: Floats | None = None) -> StreamFrame:
    """Fit a great circle. Its origin is nearest to `middle`, and phi1 rises eastward there."""
    pole = np.linalg.eigh(vectors * weights @ vectors.T)[1][:, 0]
    pole *= np.sign(pole[2]) or 1
    origin = vectors @ weights if middle is None else middle
    origin = origin - (origin @ pole) * pole
    origin /= np.linalg.norm(origin)
    return StreamFrame(np.array([origin, np.cross(pole, origin), pole]))


def seeds_frame(vectors: Floats, rng: np.random.Generator) -> StreamFrame:
    """Follow the line that most of the seeds share, and start at the middle one of them."""
    count = vectors.shape[1]
    first, second = np.triu_indices(count, 1)
    tried = rng.permutation(len(first))[:_MOST_PAIRS]
    poles = np.cross(vectors[:, first[tried]].T, vectors[:, second[tried]].T)
    offsets = np.abs(poles @ vectors) / (np.linalg.norm(poles, axis=1, keepdims=True) + 1e-300)
    offsets[~poles.any(axis=1)] = 1
    limits = np.quantile(offsets, _RIGHT_SHARE, axis=1, method="higher")
    right = offsets[np.argmin(limits)] <= limits.min()
    frame = frame_along(vectors, right * 1.0)
    along = np.where(right, frame.place(vectors)[0], np.nan)
    return frame_along(
        vectors, right * 1.0, vectors[:, np.nanargmin(abs(along - np.nanmedian(along)))]
    )


def sprout(seeds: AstrometricStars, frame: StreamFrame, phi1: Floats) -> tuple[StreamFit, Bools]:
    """Return a fit whose prior holds the right seeds, and which those are. They are `in_frame`."""
    moving = seeds.known[2]
    motion = np.median(seeds.values[2:4, moving], axis=1) if moving.any() else np.zeros(2)
    ribbon = Strands.ribbon(
        frame, phi1, motion, _WIDTH_DEG + 0 * phi1, _DISPERSION_MAS_YR + 0 * phi1
    )
    guide = ribbon.with_wings(_WING_SHARE, _WING_WIDTH)
    freedoms = stream_freedoms(float(np.hypot(*motion)), bool(seeds.has_errors.mean() > 0.5))
    fit = StreamFit.start(guide, freedoms)

    along, across = frame.from_sky(seeds.ra, seeds.dec)
    functions = [Warp._fields.index(name) for name in ("across", "motion1", "motion2")]
    design = fit.bases[functions].take(guide.node_of(along), axis=1, mode="clip")
    values = np.vstack([across, seeds.values[2:4] - motion[:, None]])
    errors = seeds.covariance[[2, 3], [2, 3]] * np.where(seeds.has_errors, 1, 2**2)
    variances = _SEED_SCATTER**2 * np.vstack(
        [_WIDTH_DEG**2 + 0 * along, errors + _DISPERSION_MAS_YR**2]
    )
    right = (along >= phi1[0]) & (along <= phi1[-1])
    while True:
        weighted = (design * (right / variances)[..., None]).reshape(-1, design.shape[-1])
        precision = np.eye(design.shape[-1]) + weighted.T @ design.reshape(weighted.shape)
        covariance = np.linalg.inv(precision)
        mean = covariance @ (values.ravel() @ weighted)
        # Each seed against what the others foretell of it.
        leverage = np.sum(design @ covariance * design, axis=-1) / variances
        squared = np.sum((values - design @ mean) ** 2 / variances / (1 - leverage * right), axis=0)
        worst = np.flatnonzero(right & (squared > _WRONG_CHI_SQUARED))
        room = int(right.sum() - (1 - _MOST_WRONG) * len(right))
        if not len(worst):
            # The fit can bend to any lone, distant seed, so the others cannot vouch for it.
            unsure = variances[0] * leverage[0] / (1 - leverage[0] * right)
            worst, squared = np.flatnonzero(right & (unsure > _UNCHECKED_DEG**2)), unsure
        if not len(worst) or room < 1:
            break
        right[worst[np.argsort(-squared[worst])][: min(1 + len(worst) // 10, room)]] = False
    seeded = replace(fit, coefficients=mean, covariance=covariance, seeded=(mean, precision))
    return seeded, right
