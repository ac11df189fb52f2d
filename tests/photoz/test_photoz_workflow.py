import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from astropy.table import Table

from skysieve.storage import read_json
from tests.running import run_snakemake

QUICK = {
    "training": {"simulate": "galaxies", "count": 1500},
    "mixture": {"folds": 3, "repeats": 1, "max_epochs": 20},
}


def run(folder, photoz, *arguments, **options):
    config = {"name": "run", "photoz": photoz, "plots": {"dpi": 50}}
    return run_snakemake(folder, config, *arguments, **options)


def test_training_predicting_and_reusing_a_model(tmp_path, fresh_table):
    results = tmp_path / "first" / "results" / "run"
    mixture = results / "photoz" / "mixture"
    run(tmp_path / "first", QUICK)
    table = pq.read_table(mixture / "redshifts.parquet")
    assert table["id"].equals(pq.read_table(results / "simulated" / "training.parquet")["objID"])
    rms = read_json(mixture / "metrics.json")["rms"]
    assert rms < 0.023
    assert f"rms redshift error of {rms:.4f}" in (results / "report.html").read_text()

    new = tmp_path / "new.csv"
    pyarrow.csv.write_csv(fresh_table.drop_columns("z")[:300], new)
    trained_at = (mixture / "model.npz").stat().st_mtime_ns
    run(
        tmp_path / "first",
        QUICK | {"predict": str(new), "methods": ["mixture", "paper"], "bins": 2},
    )
    assert (mixture / "model.npz").stat().st_mtime_ns == trained_at
    predicted = pq.read_table(mixture / "redshifts.parquet")
    assert predicted["id"].equals(fresh_table["objID"][:300])
    errors = predicted["z_phot"].to_numpy() - fresh_table["z"][:300].to_numpy()
    assert errors.std() == pytest.approx(rms, rel=0.2)
    summary = read_json(mixture / "redshifts.json")
    assert summary["expected"]["rms"] == pytest.approx(errors.std(), rel=0.2)
    assert f"{summary['expected']['rms']:.4f}" in (results / "findings.txt").read_text()
    assert "A network for each type" in (results / "report.html").read_text()

    reuse = {"model": str(mixture / "model.npz"), "predict": str(new)}
    run(tmp_path / "second", reuse)
    again = tmp_path / "second" / "results" / "run" / "photoz"
    assert pq.read_table(again / "mixture" / "redshifts.parquet").equals(predicted)
    assert read_json(again / "mixture" / "redshifts.json")["expected"] == summary["expected"]
    assert Table.read(mixture / "nz.ecsv").colnames[-2:] == ["bin_2", "bin_2_error"]
    assert read_json(again / "catalog.json")["simulated"]

    petrosian = [name for name in fresh_table.column_names if name.startswith("petroMag")]
    pyarrow.csv.write_csv(fresh_table.select(petrosian)[:300], new)
    refusal = run(tmp_path / "second", reuse, check=False)
    assert refusal.returncode != 0
    assert "trained on dereddened magnitudes" in refusal.stdout


def test_table_1_is_its_own_target(tmp_path):
    run(tmp_path, QUICK | {"table": {"architectures": [[4]]}}, "photoz_table", cores=2)
    folder = tmp_path / "results" / "run" / "photoz" / "table"
    table = Table.read(folder / "table1.ecsv")
    assert len(table) == 24
    assert table.meta["simulated"]
    assert 0.015 < table["rms"].min() < table["rms"].max() < 0.04
    assert read_json(folder / "figures" / "captions.json")[0]["name"] == "table1"
