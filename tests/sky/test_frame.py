"""Stream frames, against Astropy's and gala's."""

import astropy.units as u
import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from gala.coordinates import GreatCircleICRSFrame

from skysieve.sky.frame import StreamFrame

MAS_YR = u.mas / u.yr


@pytest.mark.parametrize("place", [(10, 20, 30), (359, -5, 250), (120, 88, 170), (200, -60, 90)])
def test_a_described_frame_gives_other_libraries_the_same_places_and_motions(place):
    rng, frame = np.random.default_rng(0), StreamFrame.through(*place)
    phi1, phi2, motion = rng.uniform(-60, 60, 50), rng.uniform(-9, 9, 50), rng.normal(size=(2, 50))
    ra, dec = frame.to_sky(phi1, phi2)
    stars = SkyCoord(
        ra * u.deg, dec * u.deg, pm_ra_cosdec=motion[0] * MAS_YR, pm_dec=motion[1] * MAS_YR
    )
    told = frame.describe()
    origin, pole = (
        SkyCoord(told[f"{n}_ra"], told[f"{n}_dec"], unit="deg") for n in ("origin", "pole")
    )

    by_astropy = stars.transform_to(origin.skyoffset_frame(rotation=told["rotation_deg"] * u.deg))
    np.testing.assert_allclose([by_astropy.lon.deg, by_astropy.lat.deg], [phi1, phi2], atol=1e-8)
    by_gala = stars.transform_to(GreatCircleICRSFrame(pole=pole, origin=origin))
    np.testing.assert_allclose([by_gala.phi1.deg, by_gala.phi2.deg], [phi1, phi2], atol=1e-8)
    turned = np.einsum("ijn,jn->in", frame.motion_rotation(ra, dec), motion)
    np.testing.assert_allclose([by_gala.pm_phi1_cosphi2.value, by_gala.pm_phi2.value], turned)


def test_phi1_rises_toward_the_position_angle():
    ahead = SkyCoord(*StreamFrame.through(10, 20, 30).to_sky(2, 0), unit="deg")
    assert SkyCoord(10, 20, unit="deg").position_angle(ahead).deg == pytest.approx(30)
