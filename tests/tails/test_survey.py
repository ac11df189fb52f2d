import numpy as np
import pytest

from skysieve.catalog.stars import Stars
from skysieve.config.tails import Cluster, FootprintSettings, SampleSettings
from skysieve.errors import InputError
from skysieve.simulate.populations import M13
from skysieve.simulate.stars.clusters import even_tail
from skysieve.simulate.validation.mocks import (
    CENTRE,
    FIELD_PER_DEG2,
    as_stars,
    mock_stars,
)
from skysieve.sky.grid import Grid
from skysieve.sky.images import SkyImage
from skysieve.sky.projection import Projection, separation_deg
from skysieve.sky.track import Track
from skysieve.tails.survey import survey_field

PLANE = Projection(CENTRE.ra, CENTRE.dec)


@pytest.fixture(scope="module")
def stars():
    return mock_stars(np.random.default_rng(0), (3, 3), decoy=False)


def test_the_radii_and_density_match_the_truth(stars):
    field = survey_field(lambda: [stars], CENTRE)
    assert field.field_density_deg2 == pytest.approx(FIELD_PER_DEG2, rel=0.025)
    assert 0.1 < field.candidate_radius_deg < 0.17
    assert field.cluster_radius_deg == pytest.approx(10 / 60, abs=0.05)
    assert field.overdensities == ()
    edges = np.array([0, 0.02, 0.1, 0.5])
    np.testing.assert_allclose(
        field.annulus_areas_deg2(edges), np.pi * np.diff(edges**2), rtol=0.01
    )


def test_another_cluster_is_masked_even_without_its_core(stars):
    rng = np.random.default_rng(1)
    x, y = rng.normal(0, 0.09, (2, 4000))
    seen = np.hypot(x, y) > 0.06
    other = as_stars(M13.sample(seen.sum(), rng), *PLANE.to_sky(x[seen] + 0.8, y[seen] - 0.7))
    field = survey_field(lambda: [stars, other], CENTRE)
    (found,) = field.overdensities
    assert separation_deg(found.ra, found.dec, *PLANE.to_sky(0.8, -0.7)) < 0.03
    assert field.grid.lookup(field.masked, x + 0.8, y - 0.7).mean() > 0.999


def test_a_round_decoy_is_masked_though_the_noise_around_it_is_lopsided():
    stars = mock_stars(np.random.default_rng([48, 3]), (14, 6))
    assert len(survey_field(lambda: [stars], CENTRE).overdensities) == 1


def test_a_dense_tail_is_not_masked():
    tail = even_tail(Track.arc(60, 3, 0.05), per_deg=300, width_deg=0.08)
    stars = mock_stars(np.random.default_rng(2), (7, 5), [tail], field_per_deg2=500, decoy=False)
    assert survey_field(lambda: [stars], CENTRE).overdensities == ()


def test_a_users_mask_removes_its_sky(stars, tmp_path):
    grid = Grid(228.0, 0.5, 0.02, 200, 200, 400, 400)
    ra, _ = grid.projection.to_sky(*grid.centres())
    SkyImage(grid, (ra < 229.8).astype(float), "usable").save(
        tmp_path / "mask.fits", simulated=True
    )
    settings = FootprintSettings(mask=str(tmp_path / "mask.fits"))
    field = survey_field(lambda: [stars], CENTRE, footprint=settings)
    covered = field.covers(*PLANE.to_plane(stars.ra, stars.dec))
    assert not covered[stars.ra > 229.83].any()
    assert covered[stars.ra < 229.77].mean() > 0.96


@pytest.mark.parametrize(
    ("cluster", "radii", "message"),
    [
        (Cluster(ra=235, dec=0), {}, "RA 235.000, Dec 0.000 is outside the catalogue"),
        (Cluster(ra=15.27, dec=0), {}, "more than 75 deg from the cluster"),
        (Cluster(ra=229.9, dec=0.7), {}, "No cluster stands out at RA 229.900"),
        (CENTRE, {"field_radius_deg": 5}, "lower tails.sample.field_radius_deg"),
        (CENTRE, {"candidate_radius_deg": 2}, "must be less than the field radius"),
    ],
)
def test_mistakes_name_their_cause(stars, cluster, radii, message):
    with pytest.raises(InputError, match=message):
        survey_field(lambda: [stars], cluster, SampleSettings(**radii))


def test_too_large_a_map_is_refused(stars):
    corners = as_stars(stars.mags[:4], *PLANE.to_sky([-60, 60, 0, 0], [0, 0, -60, 60]))
    with pytest.raises(InputError, match="the limit is 10,000"):
        survey_field(lambda: [Stars.concatenate([stars, corners])], CENTRE)
