from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import qp
from astropy.io import fits

from skysieve.photoz.catalog_estimates import CatalogEstimates
from skysieve.photoz.distributions import keep_positive, mixture_quantiles, pit
from skysieve.photoz.estimates import Estimates
from skysieve.photoz.output import redshifts
from skysieve.photoz.output.redshifts import in_chunks, write_estimates


def write(model, batches, folder, threads=1):
    files = folder / "redshifts.parquet", folder / "distributions.fits"
    write_estimates(prediction := CatalogEstimates(model, batches, threads=threads), *files)
    return pq.read_table(files[0]), files[1], prediction.summary()


# qp leaves the file open.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_qp_reads_the_distributions(trained, fresh, tmp_path):
    some = replace(fresh[:200], is_galaxy=np.arange(200) != 7)
    table, path, _ = write(trained.model, [some[:120], some[120:]], tmp_path)
    ensemble = qp.read(str(path))
    rows = np.asarray(ensemble.ancil["row"])
    assert rows.tolist() == [row for row in range(200) if row != 7]
    assert ensemble.ancil["id"].tolist() == table["id"].take(rows.tolist()).to_pylist()
    table = table.to_pandas().iloc[rows]
    np.testing.assert_allclose(ensemble.ppf([0.16, 0.84]), table[["z_low", "z_high"]], rtol=1e-5)
    expected = pit(trained.model.estimate(some[rows]).quantiles, np.full(199, 0.1))
    # Between quantiles, qp draws cubics where skysieve draws straight lines.
    np.testing.assert_allclose(ensemble.cdf(0.1).ravel(), expected, atol=0.01)
    grid = np.linspace(0, 1, 5001)
    np.testing.assert_allclose(np.trapezoid(ensemble.pdf(grid), grid), 1, atol=0.01)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_qp_keeps_the_probability_of_two_distant_peaks(tmp_path):
    rng = np.random.default_rng(0)
    shares = rng.uniform(0, 1, 60) ** 3
    parameters = (
        [1 - shares, shares],
        rng.normal([[0.4], [3]], 0.1, (2, 60)),
        rng.uniform(0.01, 0.05, (2, 60)),
    )
    quantiles = keep_positive(mixture_quantiles(*(np.array(each, "f4") for each in parameters)))
    estimates = Estimates(quantiles[:, 15], quantiles, np.zeros(60), np.zeros(60, np.int16))
    write_estimates([(pa.array(range(60)), estimates)], tmp_path / "a.parquet", tmp_path / "a.fits")
    ensemble, grid = qp.read(str(tmp_path / "a.fits")), np.linspace(0, 4, 8001)
    np.testing.assert_allclose(np.trapezoid(ensemble.pdf(grid), grid), 1, atol=0.02)
    np.testing.assert_allclose(ensemble.cdf(1.7).ravel(), 1 - shares, atol=0.06)


def test_chunks_keep_their_order_on_any_number_of_threads(mixture, galaxies, tmp_path, monkeypatch):
    monkeypatch.setattr(redshifts, "_CHUNK_ROWS", 700)
    batches = [galaxies[:1500], galaxies[1500:]]
    whole, path, counts = write(mixture.model, batches, tmp_path)
    expected = path.read_bytes()
    threaded, path, _ = write(mixture.model, batches, tmp_path, threads=3)
    assert threaded.equals(whole)
    assert path.read_bytes() == expected
    np.testing.assert_allclose(whole["z_phot"], mixture.model.estimate(galaxies).z_phot, atol=1e-5)
    assert whole["id"].combine_chunks().equals(galaxies.id)
    assert counts["rows"] == len(galaxies)
    assert counts["flags"]["MISSING_INPUT"] == np.isnan(galaxies.mags["model"]).any(axis=1).sum()


def test_only_a_few_chunks_are_read_ahead(mixture, fresh):
    batches = (fresh[:5] for _ in range(50))
    chunks = in_chunks(lambda chunk, _: mixture.model.estimate(chunk), batches, threads=2)
    next(chunks)
    chunks.close()
    assert len(list(batches)) == 47


@pytest.mark.parametrize(
    "ids",
    [
        pa.array([1237652943176138867, None, 1237652943176138868]),
        pa.array([2**63 + 1, 2**63 + 2, 5], pa.uint64()),
        pa.array(["M 87", "a much longer name", None]),
    ],
)
def test_identifiers_stay_exact_in_both_files(mixture, fresh, tmp_path, ids):
    some = replace(fresh[:3], id=ids)
    table, path, _ = write(mixture.model, [some[:1], some[1:]], tmp_path)
    assert table["id"].to_pylist() == ids.to_pylist()
    expected = ["" if value is None else str(value) for value in ids.to_pylist()]
    assert fits.getdata(path, "ancil")["id"].tolist() == expected


def test_rows_without_an_estimate_are_null(mixture, fresh, tmp_path):
    stars = replace(fresh[:3], is_galaxy=np.zeros(3, bool))
    table, path, _ = write(mixture.model, [stars], tmp_path)
    for name in (
        "galaxy_type",
        "p_early",
        "z_phot",
        "z_low",
        "z_high",
        "z_mode",
        "odds",
        "support",
    ):
        assert table[name].null_count == 3
    assert len(fits.getdata(path, "data")) == 0
