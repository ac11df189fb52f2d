import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real SDSS catalogues, which are not part of the project."""
    if "SKYSIEVE_DATA" not in os.environ:
        pytest.skip("needs the real SDSS catalogues: set SKYSIEVE_DATA to their folder")
    return Path(os.environ["SKYSIEVE_DATA"]).resolve(strict=True)
