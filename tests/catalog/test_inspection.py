import numpy as np
import pytest
import yaml

from skysieve.cli import main
from skysieve.config.run import parse_config
from tests.catalog.samples import save, sources


def inspect(capsys, *arguments):
    assert main(["inspect", *map(str, arguments)]) == 0
    text = capsys.readouterr().out
    return text, parse_config(yaml.safe_load(text.partition("# A config to start from")[2]))


def test_stars_across_ra_zero(tmp_path, capsys):
    columns = sources(200) | {"ra": np.linspace(-1.95, 1.95, 200) % 360}
    columns["ra"][50:70], columns["dec"][50:70] = np.linspace(1.21, 1.29, 20), [0.35] * 20
    columns["u"][:7] = [-9999] * 7
    columns["delta"] = columns.pop("dec")
    path = save(tmp_path, columns, "my: stars #1.csv")
    text, config = inspect(capsys, path, "--column", "dec=delta")
    assert "200 rows" in text
    assert "RA 358.0 to 2.0, Dec -1.0 to 1.0" in text
    assert next(line for line in text.splitlines() if "plain u" in line).split()[-1] == "7"
    assert (config.tails.catalog, config.tails.columns) == ((str(path),), {"dec": "delta"})
    assert (config.tails.cluster.ra, config.tails.cluster.dec) == (1.25, 0.35)


def test_a_file_with_redshifts_suggests_photoz(tmp_path, capsys):
    path = save(tmp_path, sources() | {"redshift": [0.1] * 12})
    assert inspect(capsys, path)[1].photoz.training == (str(path),)


def test_a_mistake_is_one_line(tmp_path, capsys):
    path = str(save(tmp_path, sources()))
    for arguments, cause in (([f"{path}x"], "no file"), ([path, "--survey", "x"], "--survey")):
        assert main(["inspect", *arguments]) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line


def test_a_gaia_cone_suggests_its_middle(tmp_path, capsys):
    rng = np.random.default_rng(0)
    columns = {"ra": rng.uniform(-0.5, 1.5, 3000) % 360, "dec": rng.uniform(-31, -29, 3000)}
    columns |= {"Gmag": rng.uniform(8, 20, 3000), "BP-RP": rng.uniform(0, 2, 3000)}
    # A height above the Galactic plane, which is no redshift.
    columns |= {"pmRA": rng.normal(size=3000), "pmDE": [2.5] * 3000, "z": rng.normal(0, 99, 3000)}
    text, config = inspect(capsys, save(tmp_path, columns))
    assert config.tails.cluster.ra == pytest.approx(0.5, abs=0.04)
    assert config.tails.cluster.dec == pytest.approx(-30, abs=0.04)
    for words in ("that of Gaia", "bp_rp = BP-RP", "`pmRA` in mas/yr", "no limit on magnitude"):
        assert words in " ".join(text.split())
    assert ["pmdec", "2.500", "2.500", "0"] in map(str.split, text.splitlines())


def test_a_zero_point_is_shown_and_kept(tmp_path, capsys):
    path = save(tmp_path, {"flux_g": [10, 20], "flux_r": [30, 40], "z_spec": [0.1, 0.2]})
    text, config = inspect(capsys, path, "--flux-zero-point", "25")
    assert "units of AB 25" in text
    assert config.photoz.photometry.flux_zero_point == 25
