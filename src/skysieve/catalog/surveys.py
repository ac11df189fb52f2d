"""What differs between surveys: bands, extinction coefficients and flux units."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

KNOWN_BANDS = ("u", "g", "r", "i", "z", "y")
# The AB magnitude of one unit of flux.
ZERO_POINTS = {
    "nanomaggy": 22.5,
    "maggy": 0.0,
    "nJy": 31.4,
    "uJy": 23.9,
    "mJy": 16.4,
    "Jy": 8.9,
}
_UNIT_SPELLINGS = {"nmgy": "nanomaggy", "nanomaggies": "nanomaggy", "mgy": "maggy"}


@dataclass(frozen=True)
class KnownSurvey:
    title: str
    extinction_per_ebv: Mapping[str, float]
    """Per unit of the E(B-V) of Schlegel, Finkbeiner & Davis (1998)."""
    flux_unit: str | None
    signature: str | None = None
    """Matches a lower-case column name that only this survey uses."""


def _by_band(bands: str, *values: float) -> dict[str, float]:
    return dict(zip(bands, values, strict=True))


_DECAM = _by_band("grizy", 3.237, 2.176, 1.595, 1.217, 1.058)
# All but the early SDSS values follow Schlafly & Finkbeiner (2011).
SURVEYS = {
    "panstarrs": KnownSurvey(
        "Pan-STARRS 1",
        _by_band("grizy", 3.172, 2.271, 1.682, 1.322, 1.087),
        "Jy",
        r"ramean|rastack|[grizy](mean)?(psf|kron)(mag|flux)|[grizy]kmag|._mean_psf_mag",
    ),
    "des": KnownSurvey("DES", _DECAM, None, r"coadd_object_id|wavg_mag_psf_.|ebv_sfd98"),
    "legacy": KnownSurvey(
        "Legacy Surveys", _DECAM, "nanomaggy", r"ls_id|brickid|mw_transmission_.|flux_ivar_."
    ),
    "rubin": KnownSurvey(
        "Rubin",
        _by_band("ugrizy", 4.145, 3.237, 2.273, 1.684, 1.323, 1.088),
        "nJy",
        r"coord_ra|refextendedness|._(psf|cmodel)flux",
    ),
    "sdss": KnownSurvey(
        "SDSS from DR13",
        _by_band("ugriz", 4.239, 3.303, 2.285, 1.698, 1.263),
        "nanomaggy",
        r"camcol|specobjid|(psf|c?model|petro)(mag|flux)(_.|\[0\])",
    ),
    "gaia": KnownSurvey(
        "Gaia",
        {"BP": 2.902, "G": 2.356, "RP": 1.750},
        None,
        r"phot_g_mean_mag|bp[-_]rp|bpmag",
    ),
    "sdss-dr12": KnownSurvey(
        "SDSS up to DR12", _by_band("ugriz", 5.155, 3.793, 2.751, 2.086, 1.479), "nanomaggy"
    ),
}


def survey_of(column_names: Iterable[str]) -> KnownSurvey | None:
    """Return the survey whose own column names appear, if any do."""
    lowered = [name.lower() for name in column_names]
    for survey in SURVEYS.values():
        if survey.signature and any(re.fullmatch(survey.signature, name) for name in lowered):
            return survey
    return None


def zero_point(unit: str | None) -> float | None:
    """Return the magnitude of one unit of flux, or None for a unit that is not known."""
    return ZERO_POINTS.get(_UNIT_SPELLINGS.get((unit or "").lower(), unit or ""))
