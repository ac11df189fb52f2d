"""The peer of `end_to_end`: Zou et al.'s method as one script, with nothing from skysieve.

python one_script.py stars.csv choices.json THREADS

It is what a careful astronomer would write for this one file: it parses only the columns that it
needs, as float32, and scores in batches. choices.json holds what the paper chooses by eye. Unlike
skysieve it checks no input, finds no footprint, drops no repeats and saves no star's score.
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
import torch_levenberg_marquardt as tlm
from matplotlib.path import Path as Polygon
from scipy import ndimage, optimize

BANDS = list("ugriz")
BIN_DEG = 0.1
NETWORKS, FOLDS, PATIENCE = 10, 5, 6


def read_stars(path, centre):
    photometry = [f"{kind}_{band}" for kind in ("psfMag", "extinction") for band in BANDS]
    types = {"ra": float, "dec": float, "type": np.int8}
    types |= dict.fromkeys([*photometry, "expMag_r"], np.float32)
    table = pd.read_csv(path, usecols=list(types), dtype=types)
    table = table[(table.psfMag_r - table.extinction_r).between(14, 22) & (table.expMag_r > 0)]
    concentration = table.psfMag_r - table.expMag_r
    edges = np.linspace(-0.5, 2.5, 601)
    histograms = [np.histogram(concentration[table.type == kind], edges) for kind in (6, 3)]
    table = table[(table.type == 6) & (concentration < centre["max_concentration"])]
    stars = pd.DataFrame({b: table[f"psfMag_{b}"] - table[f"extinction_{b}"] for b in BANDS})
    stars = stars.where(stars > 0).assign(
        ra=table.ra, dec=table.dec, ebv=table.extinction_r / 2.751
    )
    stars["radius"] = radius_deg(stars.ra, stars.dec, centre)
    return stars.dropna(), len(stars), histograms


def radius_deg(ra, dec, centre):
    return np.hypot((ra - centre["ra"]) * np.cos(np.radians(centre["dec"])), dec - centre["dec"])


def place(stars, diagram):
    blue, red = diagram["colour"]
    return np.column_stack([stars[blue] - stars[red], stars[diagram["magnitude"]]])


def choose_training_stars(stars, choices):
    candidates = cluster = stars[stars.radius < choices["candidate_radius_deg"]]
    for diagram in choices["diagrams"]:
        points = place(cluster, diagram)
        inside = [Polygon(corners).contains_points(points) for corners in diagram["polygons"]]
        cluster = cluster[np.any(inside, axis=0)]

    def in_box(group):
        return group.r.between(19.5, 21) & (group.r - group.i).between(0.05, 0.18)

    pool = stars.iloc[np.random.default_rng(0).choice(len(stars), 200_000, replace=False)]
    pool = pool[pool.radius > 1]
    return candidates, cluster, pool[in_box(pool).cumsum() <= in_box(cluster).sum()]


def train_network(x, y, trains, tests, seed):
    torch.manual_seed(seed)
    sizes = (5, 10), (10, 10), (10, 1)
    model = torch.nn.Sequential(
        *(layer for size in sizes for layer in (torch.nn.Linear(*size), torch.nn.Sigmoid()))
    )
    module = tlm.training.LevenbergMarquardtModule(model, solve_method="cholesky")
    errors, weights = [], []
    while len(errors) < 100 and (not errors or len(errors) - np.argmin(errors) <= PATIENCE):
        module.training_step(x[trains], y[trains])
        with torch.no_grad():
            errors.append(float((model(x[tests]) - y[tests]).square().mean()))
        weights.append(module.flat_params.clone())
    module.flat_params.copy_(weights[np.argmin(errors)])
    return model


def train_and_score(stars, cluster, field):
    """Return each star's mean output, and each training star's from a network that never saw it."""
    mags = pd.concat([cluster, field])[BANDS]

    def scaled(table):
        return torch.tensor(((table[BANDS] - mags.mean()) / mags.std()).to_numpy(np.float32))

    rows = torch.arange(len(mags))
    x, is_cluster, is_test = scaled(mags), rows < len(cluster), rows >= len(mags) - len(field) // 2
    y = is_cluster.float()[:, None]
    models = [train_network(x, y, ~is_test, is_test | is_cluster, n) for n in range(NETWORKS)]
    unseen = torch.empty(len(mags))
    for fold in range(FOLDS):
        seen = rows % FOLDS != fold
        model = train_network(x, y, seen & ~is_test, seen & (is_test | is_cluster), fold)
        unseen[~seen] = model(x[~seen]).detach()[:, 0]
    with torch.inference_mode():
        parts = [sum(model(part) for model in models) for part in scaled(stars).split(32768)]
    return torch.cat(parts)[:, 0].numpy() / NETWORKS, unseen.numpy()


class Bins:
    def __init__(self, stars):
        self.west, self.south = np.floor(stars.ra.min()), np.floor(stars.dec.min())
        self.shape = tuple(axis.max() + 1 for axis in self.of(stars))
        east, north = np.array([self.west, self.south]) + BIN_DEG * np.array(self.shape[::-1])
        self.extent = (self.west, east, self.south, north)
        self.ra, self.dec = np.meshgrid(
            self.west + (np.arange(2 * self.shape[1]) + 0.5) * BIN_DEG / 2,
            self.south + (np.arange(2 * self.shape[0]) + 0.5) * BIN_DEG / 2,
        )

    def of(self, stars, step=BIN_DEG):
        offsets = stars.dec - self.south, stars.ra - self.west
        return tuple((offset.to_numpy() / step).astype(int) for offset in offsets)

    def sum(self, stars, weights=None):
        flat = np.ravel_multi_index(self.of(stars), self.shape)
        return np.bincount(flat, weights, np.prod(self.shape)).reshape(self.shape).astype(float)


def smooth(values, weights):
    blurred, total = (ndimage.gaussian_filter(each, 1) for each in (values * weights, weights))
    mean = np.where(total > 0, blurred / np.maximum(total, 1e-12), np.median(values[weights > 0]))
    fine = ndimage.zoom(mean, 2, mode="nearest", grid_mode=True)
    return np.where(np.kron(weights, np.ones((2, 2))) > 0, fine, np.nan)


def in_sigmas(image, background):
    low, middle, high = np.nanpercentile(image[background], [25, 50, 75])
    return (image - middle) / ((high - low) / 1.349)


def king(radius, scale, core, tidal, field):
    inner, edge = (1 / np.sqrt(1 + (each / core) ** 2) for each in (radius, tidal))
    return scale * np.maximum(inner - edge, 0) ** 2 + field


def ring_densities(stars, edges_arcmin):
    counts = np.histogram(60 * stars.radius, edges_arcmin)[0]
    areas = np.pi * np.diff(edges_arcmin**2)
    return (edges_arcmin[1:] + edges_arcmin[:-1]) / 2, counts / areas, np.sqrt(counts + 1) / areas


def panels(*shape):
    size = (7.2, 3 * shape[0]) if shape else (3.5, 2.7)
    return plt.subplots(*shape, figsize=size, layout="constrained")[1]


def save(name):
    for suffix in ("png", "pdf"):
        plt.savefig(f"{name}.{suffix}")
    plt.close()


def show(axes, bins, image, label, **options):
    shown = axes.imshow(image, extent=bins.extent, origin="lower", **options)
    axes.set(xlabel="RA (deg)", ylabel="Dec (deg)", xlim=bins.extent[1::-1])
    plt.colorbar(shown, label=label)


def plot_survey(stars, bins, histograms):
    counts, near = bins.sum(stars), stars[stars.radius < 1]
    whole, close = panels(1, 2)
    show(whole, bins, counts / BIN_DEG**2, "Stars per square degree")
    close.plot(near.ra, near.dec, "k,", rasterized=True)
    close.set(xlabel="RA (deg)", ylabel="Dec (deg)")
    save("fig01")
    dust = bins.sum(stars, stars.ebv) / np.where(counts > 0, counts, np.nan)
    show(panels(1, 1), bins, dust, "E(B-V)")
    save("fig02")
    axes = panels()
    for (values, edges), label in zip(histograms, ("Stars", "Galaxies"), strict=True):
        axes.plot(edges[1:], values / values.max(), label=label)
    axes.set(xlabel="PSF - exponential (mag)", ylabel="Relative number")
    axes.legend()
    save("fig03")
    axes = panels()
    axes.errorbar(*ring_densities(near, np.linspace(0, 30, 31)), fmt="o")
    axes.set(xlabel="Radius (arcmin)", ylabel="Stars per square arcmin", yscale="log")
    save("fig04")
    return dust


def plot_training(candidates, cluster, field, diagrams, unseen):
    groups = (candidates, cluster), (candidates, cluster), (field,), (field, cluster)
    shown = *diagrams, diagrams[0], diagrams[0]
    for axes, group, diagram in zip(panels(2, 2).flat, groups, shown, strict=True):
        for stars, label in zip(group, ("Others", "Cluster"), strict=False):
            axes.plot(*place(stars, diagram).T, ".", ms=2, label=label, rasterized=True)
        for corners in diagram["polygons"]:
            axes.fill(*np.transpose(corners), fill=False)
        axes.set(xlabel=" - ".join(diagram["colour"]), ylabel=diagram["magnitude"], ylim=(23, 14))
        axes.legend(loc="upper right")
    save("fig05")
    of_cluster, of_field = (
        pd.Series(outputs).groupby(group.r.to_numpy() // 0.5 / 2).mean()
        for outputs, group in zip(np.split(unseen, [len(cluster)]), (cluster, field), strict=True)
    )
    axes = panels()
    axes.plot(of_field / of_cluster, "o-")
    axes.set(xlabel="r (mag)", ylabel="Mean output, field / cluster")
    save("fig07")


def plot_contours(bins, dust, sigmas, local_sigmas):
    steps = np.array([0, 0.5, 1, 2, 4, 8])
    axes = panels(1, 1)
    show(axes, bins, dust, "E(B-V)", cmap="Blues")
    axes.contourf(bins.ra, bins.dec, sigmas, 1 + steps, extend="max").set_rasterized(True)
    save("fig08")
    for axes, image in zip(panels(1, 2), (sigmas, local_sigmas), strict=True):
        contours = axes.contourf(bins.ra, bins.dec, image, 1.5 + steps, extend="max")
        contours.set_rasterized(True)
        axes.set(xlabel="RA (deg)", ylabel="Dec (deg)", aspect="equal", xlim=bins.extent[1::-1])
    plt.colorbar(contours, label="Sigma")
    save("fig09")


def plot_tails(stars, bins, density, kept, centre):
    members, radii = stars[stars.probability > 0.5], radius_deg(bins.ra, bins.dec, centre)
    sides = {"North": kept & (bins.ra > centre["ra"]), "South": kept & (bins.ra <= centre["ra"])}
    sky, graph = panels(1, 2)
    show(sky, bins, np.where(kept, density, np.nan), "Surface density")
    for name, side in sides.items():
        graph.plot(pd.Series(density[side]).groupby(radii[side] // 0.05 / 20).mean(), label=name)
    graph.set(xlabel="Distance (deg)", ylabel="Surface density", yscale="log")
    graph.legend()
    save("fig10")
    radius, counts, errors = ring_densities(members, np.linspace(2, 30, 29))
    fitted, _ = optimize.curve_fit(
        king, radius, counts, (20, 2, 15, 0.2), errors, bounds=(0, np.inf)
    )
    axes = panels()
    axes.errorbar(radius, counts, errors, fmt="o")
    axes.loglog(radius, king(radius, *fitted))
    axes.set(xlabel="Radius (arcmin)", ylabel="Members per square arcmin")
    save("fig11")
    sky, graph = panels(1, 2)
    show(sky, bins, kept, "Counted")
    groups = {name: side[bins.of(members, BIN_DEG / 2)] for name, side in sides.items()}
    for name, rows in (groups | {"Cluster": members.radius < 1 / 6}).items():
        counts, edges = np.histogram(members.r[rows], np.arange(14, 22.1, 0.25))
        scale = 1 / max(members.r[rows].between(19, 20).sum(), 1)
        graph.errorbar(edges[1:], scale * counts, scale * np.sqrt(counts), label=name)
    graph.set(xlabel="r (mag)", ylabel="Relative number", yscale="log")
    graph.legend()
    save("fig12")


def main(catalog, choices_file, threads):
    torch.set_num_threads(int(threads))
    plt.switch_backend("agg")
    plt.rcParams.update({"figure.dpi": 200, "font.size": 8})
    choices = json.loads(Path(choices_file).read_bytes())
    stars, passed, histograms = read_stars(catalog, choices)
    candidates, cluster, field = choose_training_stars(stars, choices)
    stars["probability"], unseen = train_and_score(stars, cluster, field)

    bins, bright = Bins(stars), stars[stars.r < 21]
    counts = bins.sum(bright)
    mean = bins.sum(bright, bright.probability) / np.maximum(counts, 1)
    mean = np.where(counts > 0, mean, np.median(mean[counts > 0]))
    probability = smooth(ndimage.median_filter(mean, 3), counts)
    density = probability * smooth(counts, np.sign(counts)) / BIN_DEG**2
    radii = radius_deg(bins.ra, bins.dec, choices)
    sigmas = in_sigmas(probability, radii > 0.5)
    local = in_sigmas(np.where(radii < 6, probability, np.nan), radii > 0.5)
    patches = ndimage.label(ndimage.binary_dilation(local > 1.5, iterations=5))[0]
    kept = (patches == patches.flat[radii.argmin()]) & (local > 1.5)
    np.savez("map.npz", ra=bins.ra, dec=bins.dec, sigmas=sigmas, stars=passed)
    stars[::1000].to_csv("some-stars.csv")

    dust = plot_survey(stars, bins, histograms)
    plot_training(candidates, cluster, field, choices["diagrams"], unseen)
    plot_contours(bins, dust, sigmas, local)
    plot_tails(stars, bins, density, kept, choices)


if __name__ == "__main__":
    main(*sys.argv[1:])
