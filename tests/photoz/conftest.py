import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skysieve.catalog.galaxies import read_galaxies
from skysieve.config.photoz import MixtureSettings, PaperNetworkSettings
from skysieve.photoz.sample import gather_training
from skysieve.photoz.training import train_model
from skysieve.simulate.deep_galaxies import simulate_deep_galaxies
from skysieve.simulate.galaxies import simulate_galaxies


@pytest.fixture(scope="session")
def read_table(tmp_path_factory):
    def read(table, **options):
        path = tmp_path_factory.mktemp("galaxies") / "table.parquet"
        pq.write_table(pa.table(table), path)
        return gather_training(read_galaxies([path], **options))

    return read


@pytest.fixture(scope="session")
def training_table():
    return pa.concat_tables(simulate_galaxies(4000, seed=1))


@pytest.fixture(scope="session")
def galaxies(read_table, training_table):
    return read_table(training_table)


@pytest.fixture(scope="session")
def fresh_table():
    """Other galaxies, all with good spectra and every band."""
    table = pa.concat_tables(simulate_galaxies(6000, seed=1, sample=1)).to_pandas()
    good = (
        (table.zConf > 0.95) & (table.zWarning == 0) & (table.filter(like="dered") > 0).all(axis=1)
    )
    return pa.Table.from_pandas(table[good], preserve_index=False)


@pytest.fixture(scope="session")
def fresh(read_table, fresh_table):
    return read_table(fresh_table)


@pytest.fixture(scope="session")
def mixture(galaxies):
    return train_model(galaxies, MixtureSettings(repeats=2))


@pytest.fixture(scope="session")
def paper(galaxies):
    return train_model(galaxies, PaperNetworkSettings())


@pytest.fixture(scope="session")
def deep(read_table):
    """A model of a deep survey, trained on magnitudes."""
    return train_model(
        read_table(simulate_deep_galaxies(6000, seed=1)), MixtureSettings(repeats=2, max_epochs=40)
    )


@pytest.fixture(scope="session")
def deep_table():
    return simulate_deep_galaxies(8000, seed=2).to_pandas()


@pytest.fixture(params=["mixture", "paper"])
def trained(request):
    return request.getfixturevalue(request.param)
