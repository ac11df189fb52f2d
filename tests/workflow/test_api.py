"""One call in Python gives what the workflow gives."""

import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.io import fits
from astropy.table import Table

from skysieve.api import estimate_redshifts, find_tails
from skysieve.catalog.stars import read_stars
from skysieve.config.run import parse_config
from skysieve.errors import InputError
from skysieve.photoz.distributions import interval
from skysieve.storage import read_json
from skysieve.tails.field import Field
from skysieve.tails.sample import Sample
from skysieve.tails.training import train_method
from tests.running import changed
from tests.workflow.tiny import TINY

TAILS = {key: value for key, value in TINY["tails"].items() if key != "catalog"}


@pytest.mark.parametrize("form", ["path", "DataFrame", "Table"])
def test_find_tails_gives_the_workflows_files(base, form):
    catalog = base.results / "simulated" / "stars.parquet"
    if form != "path":
        catalog = pd.read_parquet(catalog)
    if form == "Table":
        catalog = Table.from_pandas(catalog)
        catalog["ra"].unit = catalog["dec"].unit = units.deg
    answer = find_tails(catalog, **TAILS)

    folder = base.results / "tails" / "likelihood-ratio"
    assert answer.summary == read_json(folder / "summary.json") | {"simulated": False}
    members = Table.read(folder / "members.ecsv")
    assert len(members) > 500
    assert (
        answer.members["id", "membership"]
        .values_equal(members["id", "membership"])
        .to_pandas()
        .all(axis=None)
    )
    np.testing.assert_array_equal(
        answer.significance, fits.getdata(folder / "significance.fits", memmap=False)
    )
    stars = next(read_stars([base.results / "tails" / "regions" / "west.parquet"]))
    scored = pd.read_parquet(folder / "stars.parquet" / "west.parquet")
    np.testing.assert_allclose(answer.model.score(stars).weight, scored["weight"], rtol=1e-5)


def test_estimate_redshifts_gives_the_workflows_files(base, tmp_path):
    training, folder = (
        base.results / "simulated" / "training.parquet",
        base.results / "photoz" / "mixture",
    )
    answer = estimate_redshifts(training, mixture=TINY["photoz"]["mixture"])
    pd.testing.assert_frame_equal(answer.redshifts, pd.read_parquet(folder / "redshifts.parquet"))
    assert answer.metrics == read_json(folder / "metrics.json") | {"simulated": False}
    assert answer.summary == read_json(folder / "redshifts.json") | {"simulated": False}
    np.testing.assert_array_equal(answer.nz["all"], Table.read(folder / "nz.ecsv")["all"])
    np.testing.assert_array_equal(interval(answer.quantiles, 68)[0], answer.redshifts["z_low"])


def test_predicted_rows_keep_their_order_and_their_exact_identifiers(base):
    galaxies = pd.read_parquet(base.results / "simulated" / "training.parquet")
    new = galaxies[800:].drop(columns="z").astype({"objID": "Int64"})
    new.loc[801, "objID"] = pd.NA
    answer = estimate_redshifts(galaxies[:800], new, mixture=TINY["photoz"]["mixture"])
    assert answer.redshifts["id"].tolist() == new["objID"].tolist()
    errors = answer.redshifts["z_phot"] - galaxies["z"][800:].to_numpy()
    # The simulator gives some doubtful spectra a wrong redshift, and `metrics` leaves those out.
    is_sure = ((new["zConf"] > 0.95) & (new["zWarning"] == 0)).to_numpy()
    assert errors[is_sure].std() == pytest.approx(answer.metrics["rms"], rel=0.2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"smothing_arcmin": 3}, "Did you mean `smoothing_arcmin`"),
        ({"method": "magic"}, "likelihood-ratio"),
        ({"methods": ["paper"]}, "one `method`"),
        ({"cluster": "M 1000"}, "not among the 155"),
        ({"catalog": {"gaia": "DR3"}}, "run the workflow"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        find_tails(**{"catalog": "stars.csv", "cluster": "Pal 5"} | arguments)


@pytest.mark.parametrize(
    "section", ["likelihood_ratio", "matched_filter", "paper.training.selection"]
)
def test_the_response_is_measured_on_the_members_that_training_was_limited_to(base, section):
    tails = base.results / "tails"
    sample, field = Sample.load(tails / "sample.npz"), Field.load(tails / "field.npz")
    method = section.partition(".")[0].replace("_", "-")
    config = changed(
        TINY, {f"tails.{section}.max_members": 300, "tails.paper.training.networks": 1}
    )
    response = train_method(method, sample, field, parse_config(config).tails, seed=0)[1]
    assert response.membership.sum() == pytest.approx(300, rel=0.25)  # The cluster has about 950.
