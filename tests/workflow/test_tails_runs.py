"""The whole tails workflow, on the simulated survey and on real SDSS stars."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS

from skysieve.simulate.stars.clusters import TAILS
from skysieve.simulate.stars.conditions import PAL5_PLANE
from skysieve.sky.projection import separation_deg
from tests.running import ROOT, run_snakemake

PAL5 = {"ra": 229.022, "dec": -0.112}
PAPER_REGIONS = {
    name: {"ra": ra, "dec": [-5, 15]}
    for name, ra in {"R1": [220, 230], "R2": [229, 240], "R3": [239, 250], "R4": [249, 260]}.items()
}


def distances_from(track, ra, dec):
    ours = (np.asarray(track[axis])[:, np.newaxis] for axis in ("ra", "dec"))
    return separation_deg(*ours, np.asarray(ra), np.asarray(dec)).min(axis=1)


def run_real(name, real_data, folder, *targets):
    config = yaml.safe_load((ROOT / "tests" / "configs" / f"{name}.yaml").read_text())
    config["tails"]["catalog"] = str(real_data / config["tails"]["catalog"])
    terminal = run_snakemake(folder, config, *targets).stdout
    return folder / "results" / name, terminal


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    catalog = {"simulate": "pal5", "ra": [224.5, 236], "dec": [-5, 5.5]}
    config = {"name": "sim", "tails": {"catalog": catalog, "cluster": PAL5}}
    results = folder / "results" / "sim"
    files = ("summary.json", "members.ecsv", "significance.fits")
    run_snakemake(folder, config, *(f"results/sim/tails/likelihood-ratio/{f}" for f in files))
    return results


def test_both_simulated_tails_are_found_along_their_true_tracks(simulated):
    folder = simulated / "tails" / "likelihood-ratio"
    summary, track = (
        json.loads((folder / "summary.json").read_text()),
        Table.read(folder / "track.ecsv"),
    )
    assert summary["simulated"]
    assert [tail["name"] for tail in summary["tails"]] == [tail.name for tail in TAILS]
    for found, truth in zip(summary["tails"], TAILS, strict=True):
        rows = track[track["tail"] == truth.name]
        true_track = PAL5_PLANE.to_sky(truth.track.x, truth.track.y)
        assert np.median(distances_from(rows, *true_track)) < 0.06
        # Both true tails fade outward, and the southern one leaves the footprint.
        assert found["length_deg"] > 0.9 * max(end for end, rich, _ in truth.profile if rich >= 150)
        assert found["length_is_lower_limit"] or found["length_high_deg"] >= truth.main_length_deg
        traced = (truth.distance_deg > 0.2) & (truth.distance_deg < found["length_deg"])
        assert found["linear_density_per_deg"] == pytest.approx(
            truth.stars_per_deg[traced].mean(), abs=3 * found["linear_density_error_per_deg"]
        )
    (m5,) = summary["masked_overdensities"]
    assert separation_deg(m5["ra"], m5["dec"], 229.638, 2.081) < 0.05


def test_outputs_carry_units_and_the_wcs_puts_the_cluster_where_it_is(simulated):
    folder = simulated / "tails" / "likelihood-ratio"
    image, header = fits.getdata(folder / "significance.fits", header=True, memmap=False)
    row, column = np.unravel_index(np.nanargmax(image), image.shape)
    peak = WCS(header).pixel_to_world(column, row)
    assert separation_deg(peak.ra.deg, peak.dec.deg, **{f"{k}2": v for k, v in PAL5.items()}) < 0.05
    assert np.isnan(image).any()
    track = Table.read(folder / "track.ecsv")
    assert (track["width"].unit, track["linear_density_error"].unit) == ("deg", "1 / deg")


def test_every_star_is_scored_once_and_membership_is_calibrated(simulated):
    folder = simulated / "tails" / "likelihood-ratio"
    stars = pd.read_parquet(folder / "stars.parquet")
    assert len(stars) == json.loads((simulated / "tails" / "catalog.json").read_text())["stars"]
    assert stars["id"].is_unique
    assert stars["probability"].between(0, 1).all()

    members = Table.read(folder / "members.ecsv").to_pandas()
    assert {"objID", "psfMag_u", "extinction_z"} <= set(members)
    (truth_file,) = (simulated / "simulated").glob("*component*.parquet")
    truth = pd.read_parquet(truth_file).set_index("objID")["component"].astype(str)
    members["real"] = truth[members["id"]].str.contains("cluster|tail|east|west").to_numpy()
    for _, group in members.groupby(members["component"] == "cluster"):
        assert len(group) > 200
        assert group["real"].mean() == pytest.approx(group["membership"].mean(), abs=0.07)


def test_the_partition_and_the_core_count_do_not_change_the_maps(tmp_path):
    tails = {
        "catalog": {"simulate": "pal5", "ra": [227, 231.5], "dec": [-1.3, 1.3]},
        "cluster": PAL5,
        "likelihood_ratio": {"networks_per_fold": 1, "epochs": 10},
    }
    runs = {
        "one": ({"tiles": 1}, 1),
        "boxes": ({"regions": PAPER_REGIONS}, 2),
        "many": ({"tiles": 16}, 2),
    }
    maps = {}
    for name, (partition, cores) in runs.items():
        files = [
            f"results/{name}/tails/{m}/significance.fits" for m in ("paper", "likelihood-ratio")
        ]
        run_snakemake(tmp_path, {"name": name, "tails": tails | partition}, *files, cores=cores)
        maps[name] = [fits.getdata(tmp_path / file, memmap=False) for file in files]
    for name in ("boxes", "many"):
        for ours, reference in zip(maps[name], maps["one"], strict=True):
            assert np.nanmax(reference) > 3
            np.testing.assert_allclose(ours, reference, atol=1e-4)


def test_both_real_tails_of_pal_5_are_found_on_the_published_track(real_data, tmp_path):
    results, terminal = run_real("pal5-wide-turnoff", real_data, tmp_path)
    folder = results / "tails" / "likelihood-ratio"
    north, south = json.loads((folder / "summary.json").read_text())["tails"]
    assert (north["name"], south["name"]) == ("north-east", "south-west")
    assert north["length_deg"] >= 5
    assert south["length_deg"] >= 2.5
    track = Table.read(folder / "track.ecsv")
    published = Table.read(real_data / "reference" / "pal5-track.ecsv")
    for tail in track.group_by("tail").groups:
        assert np.median(distances_from(tail, published["ra"], published["dec"])) <= 0.12
    assert "Two tails were found" in terminal
    # The south tail fans out, so no one width describes it.
    assert south["width_varies"]
    assert south["widths"][0]["width_deg"] < 0.2 < 0.3 < south["widths"][-1]["width_deg"]
    assert "Its width varies" in terminal


def test_m13_has_no_tails_and_the_networks_beat_the_filter_outside_its_core(real_data, tmp_path):
    results, terminal = run_real("m13-ugriz", real_data, tmp_path, "all", "cross_validation")
    assert "No tails were found" in terminal
    assert "Injected tails" in terminal
    assert len(Table.read(results / "tails" / "likelihood-ratio" / "track.ecsv")) == 0
    gain = json.loads((results / "tails" / "cross_validation.json").read_text())["outer"]["gain"]
    assert gain["likelihood-ratio"] > gain["matched-filter"] > 1
