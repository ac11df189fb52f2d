"""The one table of surveys. To add a survey, add a row.

Names are written as in `catalog.columns.aliases`, which holds those that belong to no one survey.
Patterns match a whole column name, in any letter case, with `_` for a space.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf

# The bands that a file is searched for unless it is from a survey with others.
UGRIZY = ("u", "g", "r", "i", "z", "y")
# The bands that galaxies gain beside optical ones, where a file has them.
INFRARED_BANDS = ("Y", "J", "H", "K", "W1", "W2")
# The range in r of Zou et al. (2009). SDSS saturates at its bright end.
SDSS_LIMITS = (14.0, 22.0)
NO_LIMITS = (-inf, inf)
NO_BRIGHT_LIMIT = (-inf, SDSS_LIMITS[1])
DEEP_LIMITS = (-inf, None)


@dataclass(frozen=True)
class QualityCut:
    """What `cuts.clean_only` asks of one column. A missing number passes."""

    role: str
    failure: str
    """The name of the cut. `{}` is the column's name."""
    between: tuple[float, float] = (-inf, inf)
    """Without the ends."""
    unset_bits: tuple[int, ...] = ()
    text: str = ""
    """A pattern, for a column of letters."""


@dataclass(frozen=True)
class KnownSurvey:
    title: str
    extinction_per_ebv: Mapping[str, float]
    """By band, from blue to red, per unit of the E(B-V) of Schlegel, Finkbeiner & Davis (1998)."""
    signature: str
    """Matches the names that only this survey uses."""
    names: tuple[tuple[str, ...], ...] = ()
    """Its names for columns, which are known in any file."""
    private_names: Mapping[str, str | None] = field(default_factory=dict)
    """Names that in its files alone have no role, or one that any other name outranks."""
    dereddened: str = ""
    """Matches its magnitudes that come corrected for extinction."""
    flux_unit: str | None = None
    flux_names: str = ""
    """Matches a flux, or its weight or transmission, that is known by name to be in that unit."""
    extended_kind: str = "exp"
    """The kind of magnitude that is brighter than the PSF's for a galaxy."""
    quality: tuple[QualityCut, ...] = ()
    limits: tuple[float, float | None] = NO_BRIGHT_LIMIT
    """The bright and faint limits on stars. None is a limit from the star counts."""

    @property
    def bands(self) -> tuple[str, ...]:
        return tuple(self.extinction_per_ebv)

    @property
    def is_ugrizy(self) -> bool:
        return set(self.bands) <= set(UGRIZY)


def matches(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, "_".join(name.split()), re.IGNORECASE))


def _by_band(bands: str, *values: float) -> dict[str, float]:
    return dict(zip(bands.split(), values, strict=True))


# Extinction is from Schlafly & Finkbeiner (2011), unless a row says otherwise.
_DECAM = _by_band("g r i z y", 3.237, 2.176, 1.595, 1.217, 1.058)
_SEXTRACTOR_FLAGS = QualityCut("flags_r", "{} is 4 or more", between=(-inf, 4))
_SDSS = KnownSurvey(
    "SDSS from DR13",
    _by_band("u g r i z", 4.239, 3.303, 2.285, 1.698, 1.263),
    signature=r"camcol|specobjid|(psf|c?model|petro)(mag|flux)(_.|\[0\])",
    names=(
        ("psf_#", "psfMag_# #pmag"),
        ("psf_err_#", "psfMagErr_# e_#pmag"),
        ("model_#", "modelMag_#"),
        ("model_err_#", "modelMagErr_#"),
        ("cmodel_#", "cModelMag_#"),
        ("cmodel_err_#", "cModelMagErr_#"),
        ("petro_#", "petroMag_# #Pmag"),
        ("petro_err_#", "petroMagErr_# e_#Pmag"),
        ("exp_#", "expMag_#"),
        ("primary", "mode"),
    ),
    flux_unit="nanomaggy",
    flux_names=r"(psf|c?model|petro|exp)flux(_.|\[\d\])",
    limits=SDSS_LIMITS,
)

# A file that fits several rows belongs to the first.
SURVEYS = {
    "panstarrs": KnownSurvey(
        "Pan-STARRS 1",
        _by_band("g r i z y", 3.172, 2.271, 1.682, 1.322, 1.087),
        signature=r"ramean|rastack|[grizy](mean)?(psf|kron)(mag|flux)|[grizy]kmag|._mean_psf_mag",
        names=(
            ("psf_#", "#MeanPSFMag #PSFMag #_mean_psf_mag"),
            ("psf_err_#", "#MeanPSFMagErr #PSFMagErr #_mean_psf_mag_error"),
            ("auto_#", "#MeanKronMag #KronMag #Kmag"),
            ("auto_err_#", "#MeanKronMagErr #KronMagErr e_#Kmag"),
            ("primary", "primaryDetection"),
            ("detections", "nDetections"),
        ),
        private_names={"Nd": "detections"},
        flux_unit="Jy",
        flux_names=r"[grizy]psfflux",
        extended_kind="auto",
        quality=(QualityCut("detections", "{} is 2 or less", between=(2, inf)),),
    ),
    "delve": KnownSurvey(
        "DELVE",
        _DECAM,
        signature=r"quick_object_id|extended_class_[griz]",
        names=(
            ("extended_class", "", "", "extended_class_r", "extended_class_g", "extended_class_i"),
        ),
        quality=(_SEXTRACTOR_FLAGS,),
        limits=DEEP_LIMITS,
    ),
    "des": KnownSurvey(
        "DES",
        _DECAM,
        signature=r"coadd_object_id|ebv_sfd98|wavg_mag_psf_.+|mag_auto_._dered|sof_.+_mag_.+",
        names=(
            (
                "psf_#",
                "wavg_mag_psf_#",
                "",
                "sof_psf_mag_corrected_# psf_mag_aper_8_#_corrected",
                "sof_psf_mag_# psf_mag_aper_8_#",
                "wavg_mag_psf_#_dered",
            ),
            ("psf_err_#", "wavg_magerr_psf_#", "", "sof_psf_mag_err_# psf_mag_err_aper_8_#"),
            ("dered_#", "", "mag_auto_#_dered"),
            ("sof_#", "sof_cm_mag_corrected_# bdf_mag_#_corrected", "sof_cm_mag_# bdf_mag_#"),
            ("sof_err_#", "sof_cm_mag_err_# bdf_mag_err_#"),
            (
                "extended_class",
                "extended_class_coadd",
                "ext_mash",
                "extended_class_mash_sof",
                "ext_sof extended_class_sof",
                "ext_coadd",
                "ext_wavg extended_class_wavg",
            ),
            ("image_flags", "imaflags_iso_r"),
        ),
        dereddened=r".*(sof|mof|bdf|psf)_.*corrected.*|.*mag.*_sfd_.",
        quality=(_SEXTRACTOR_FLAGS, QualityCut("image_flags", "{} is not 0", between=(-1, 1))),
        limits=DEEP_LIMITS,
    ),
    "legacy": KnownSurvey(
        "the Legacy Surveys",
        _DECAM,
        signature=r"ls_id|brickid|brickname|mw_transmission_.|flux_ivar_.",
        names=(
            ("transmission_#", "mw_transmission_#"),
            ("primary", "brick_primary"),
            ("mask_bits", "maskbits"),
        ),
        private_names={"objid": None},  # It starts again in each brick.
        flux_unit="nanomaggy",
        flux_names=r"(dered_flux|flux_ivar|mw_transmission)_(.|w\d)",
        # Bright stars, bad pixels in g, r and z, and large galaxies. Not 13, which masks clusters.
        quality=(QualityCut("mask_bits", "masked in {}", unset_bits=(1, 5, 6, 7, 12)),),
        limits=DEEP_LIMITS,
    ),
    "hsc": KnownSurvey(
        "HSC",
        # The values in the HSC pipeline's configuration.
        _by_band("g r i z y", 3.240, 2.276, 1.633, 1.263, 1.075),
        signature=r"._(psfflux|cmodel)_mag|._extendedness_value",
        names=(
            ("psf_#", "#_psfflux_mag"),
            ("psf_err_#", "#_psfflux_magerr #_psfflux_magsigma"),
            ("cmodel_err_#", "#_cmodel_magsigma"),
            ("extendedness", "", "", "i_extendedness_value", "r_extendedness_value"),
            ("primary", "isprimary"),
            ("saturated", "i_pixelflags_saturatedcenter"),
        ),
        flux_unit="nJy",
        quality=(QualityCut("saturated", "{} is set", text="0|F|FALSE|"),),
        limits=DEEP_LIMITS,
    ),
    "rubin": KnownSurvey(
        "Rubin",
        _by_band("u g r i z y", 4.145, 3.237, 2.273, 1.684, 1.323, 1.088),
        signature=r"coord_ra|refextendedness|._(psf|cmodel|gaap1p0)flux|mag_._lsst",
        names=(
            ("mag_#", "mag_#_lsst"),
            ("err_#", "mag_err_#_lsst"),
            ("psf_flux_#", "#_psfFlux"),
            ("psf_flux_err_#", "#_psfFluxErr"),
            ("cmodel_#", "#_cModelMag"),
            ("cmodel_err_#", "#_cModelMagErr"),
            ("cmodel_flux_#", "#_cModelFlux"),
            ("cmodel_flux_err_#", "#_cModelFluxErr"),
            ("gaap_#", "#_gaap1p0Mag"),
            ("gaap_err_#", "#_gaap1p0MagErr"),
            ("gaap_flux_#", "#_gaap1p0Flux"),
            ("gaap_flux_err_#", "#_gaap1p0FluxErr"),
            ("extendedness", "refExtendedness", "r_extendedness", "i_extendedness"),
            ("primary", "detect_isPrimary"),
            ("psf_flag", "r_psfFlux_flag"),
        ),
        flux_unit="nJy",
        flux_names=r"._(psf|cmodel|gaap\w+)flux",
        quality=(QualityCut("psf_flag", "{} is set", text="0|F|FALSE|"),),
        limits=DEEP_LIMITS,
    ),
    "sdss": _SDSS,
    "sdss-dr12": replace(
        _SDSS,
        title="SDSS up to DR12",
        # The values in those releases' own extinction columns.
        extinction_per_ebv=_by_band("u g r i z", 5.155, 3.793, 2.751, 2.086, 1.479),
    ),
    "gaia": KnownSurvey(
        "Gaia",
        # Casagrande & VandenBerg (2018), times the 0.86 that recalibrates the map's E(B-V).
        _by_band("BP G RP", 2.902, 2.356, 1.750),
        signature=r"phot_g_mean_mag|(bp|g)[-_]+rp|bp[-_]+g|(bp|rp)_?(mag)?|ruwe|(?-i:G)(_?mag|0)?",
        names=(("mag_#", "phot_#_mean_mag"),),
        private_names={
            "Source": "id",
            # VizieR adds these beside RA_ICRS and DE_ICRS, which are at Gaia's own epoch.
            "RAJ2000": "ra",
            "DEJ2000": "dec",
            "Mode": None,
            # These extinctions are fitted star by star, and most stars have none.
            **dict.fromkeys(("AG", "ABP", "ARP")),
        },
        quality=(QualityCut("ruwe", "{} is 1.4 or more", between=(-inf, 1.4)),),
        limits=NO_LIMITS,
    ),
    "wise": KnownSurvey(
        "WISE",
        # Fitzpatrick's (1999) law, as the Legacy Surveys apply it.
        _by_band("W1 W2", 0.184, 0.113),
        signature=r"w[12](mpro|_?mag)?",
        names=(("mag_#", "#mpro"), ("err_#", "#sigmpro"), ("grades", "ph_qual qph")),
        # IRSA's w1mag is in an aperture, and VizieR's is IRSA's w1mpro.
        private_names={"designation": "id", "AllWISE": "id", "W1mag": "mag_W1", "W2mag": "mag_W2"},
        quality=(QualityCut("grades", "{} is not A, B or C", text="[ABC]{2}.*"),),
        limits=NO_LIMITS,
    ),
    "2mass": KnownSurvey(
        "2MASS",
        # The values for UKIRT's like filters.
        _by_band("J H K", 0.709, 0.449, 0.302),
        signature=r"(j|ks?)(_m|_?mag|0)|mag_(j|ks?)|(?-i:J|Ks?)",
        names=(("mag_#", "#_m"), ("err_#", "#_msigcom", "#_cmsig"), ("grades", "ph_qual Qflg")),
        private_names={"designation": "id", "2MASS": "id"},
        quality=(QualityCut("grades", "{} is not A, B or C", text="[ABC]{3}"),),
        limits=NO_LIMITS,
    ),
    "johnson": KnownSurvey(
        "Johnson-Cousins",
        _by_band("U B V R I", 4.334, 3.626, 2.742, 2.169, 1.505),
        signature=r"(?-i:V)(_?mag|0)?|(?-i:B)_?mag|mag_[bv]|vmag",
    ),
}
