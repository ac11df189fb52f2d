"""Estimated redshifts: against the spectra, as distributions, and over a whole catalogue."""

import numpy as np
from matplotlib.colors import LogNorm

from skysieve.photoz.distributions import densities
from skysieve.photoz.evaluation import HeldOut
from skysieve.photoz.metrics import DEEP_OUTLIER_LIMIT, OUTLIER_LIMIT, point_metrics
from skysieve.plots.photoz.types import TYPE_COLOURS
from skysieve.plots.style import GREY, PAGE_IN, CaptionedFigure, new_figure

_EXAMPLES = (2, 4)


def scatter_figure(held_out: HeldOut) -> CaptionedFigure:
    estimates, tested, z_spec = held_out.estimates, held_out.tested, held_out.z_spec
    baseline = held_out.z_baseline
    samples = {
        "Early": (estimates.z_phot, tested & estimates.early),
        "Late": (estimates.z_phot, tested & estimates.late),
        "All": (estimates.z_phot, tested)
        if baseline is None
        else (baseline, np.isfinite(baseline)),
    }
    samples = {name: pair for name, pair in samples.items() if pair[1].any()}
    ends = np.array([0, 1.15 * np.quantile(z_spec[tested], 0.999)])
    edges = np.linspace(0, ends[1], int(np.clip(np.sqrt(tested.sum()), 40, 150)))
    images = [np.histogram2d(z[rows], z_spec[rows], edges)[0] for z, rows in samples.values()]
    norm = LogNorm(1, max(10, np.max(images)))
    figure = new_figure(PAGE_IN, 2.6) if len(samples) > 1 else new_figure(height_in=3.0)
    panels = figure.subplots(1, len(samples), sharex=True, sharey=True, squeeze=False)[0]
    for axes, image, (name, (z_phot, rows)) in zip(panels, images, samples.items(), strict=True):
        shown = axes.imshow(image, norm=norm, extent=(*ends, *ends), interpolation="nearest")
        axes.plot(ends, ends, color="black", linewidth=0.6)
        for limit, style in ((OUTLIER_LIMIT, ":"), (DEEP_OUTLIER_LIMIT, "--")):
            for sign in (-1, 1):
                axes.plot(ends, ends + sign * limit * (1 + ends), style, color=GREY, lw=0.6)
        axes.set(title=f"{name}: {rows.sum():,} galaxies", xlim=ends, ylim=ends)
        axes.set_xlabel("Spectroscopic redshift")
        if rows.sum() > 2:
            text = "rms {rms:.4f}\nNMAD {nmad:.4f}\nR {correlation:.3f}".format_map(
                point_metrics(z_phot[rows], z_spec[rows])
            )
            axes.text(0.05, 0.95, text, transform=axes.transAxes, va="top", size="small")
    panels[0].set_ylabel("Photometric redshift")
    figure.colorbar(shown, ax=panels, label="Galaxies per cell", shrink=0.8, pad=0.02)
    caption = (
        "Galaxies that the networks did not train on. A perfect estimate lies on the solid line. "
        f"The dotted lines are the outlier cut at {OUTLIER_LIMIT} (1 + z), and the dashed ones "
        f"that at {DEEP_OUTLIER_LIMIT} (1 + z). R is the correlation coefficient."
    )
    return CaptionedFigure(
        "redshifts", "Photometric against spectroscopic redshift", caption, figure
    )


def example_figure(held_out: HeldOut) -> CaptionedFigure:
    estimates, z_spec = held_out.estimates[held_out.tested], held_out.z_spec[held_out.tested]
    by_width = np.argsort(estimates.z_high - estimates.z_low)
    picks = by_width[(np.linspace(0.03, 0.97, np.prod(_EXAMPLES)) * len(by_width)).astype(int)]
    figure = new_figure(PAGE_IN, 3.2)
    for axes, row in zip(figure.subplots(*_EXAMPLES, sharex=True).flat, picks, strict=True):
        edges, kind = estimates.quantiles[row], "early" if estimates.early[row] else "late"
        colour = GREY if np.isnan(estimates.p_early[row]) else TYPE_COLOURS[kind]
        axes.axvspan(estimates.z_low[row], estimates.z_high[row], color=colour, alpha=0.15, lw=0)
        axes.stairs(densities(edges), edges, color=colour)
        axes.axvline(z_spec[row], color="black", linestyle="--", linewidth=0.7)
        axes.set_xlim(0, 1.3 * max(estimates.z_high[picks].max(), z_spec[picks].max()))
    figure.supxlabel("Redshift", size="medium")
    figure.supylabel("Probability per unit redshift", size="medium")
    caption = (
        "Eight test galaxies, evenly spaced from the narrowest intervals to the widest. Early "
        "types are orange, late types blue and others grey. The band is the 68% interval. The "
        "dashed line is the spectroscopic redshift, which two bands in three should hold."
    )
    return CaptionedFigure("distributions", "Examples of redshift distributions", caption, figure)
