"""The one table of column names.

A role is what a column means. It is the first name in its row, with `#` standing for the band.
Names in one string are equal candidates, and an earlier string outranks a later one.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from skysieve.catalog.surveys import KNOWN_BANDS

ALIASES: tuple[tuple[str, ...], ...] = (
    (
        "id",
        "ls_id coadd_object_id",
        "objID objectId bestObjID",
        "source_id",
        "id",
        "specObjID",
    ),
    ("ra", "_RAJ2000", "ra RAJ2000 RA_ICRS RAdeg raMean coord_ra ALPHA_J2000 right_ascension"),
    (
        "dec",
        "_DEJ2000",
        "dec DEJ2000 DECJ2000 DE_ICRS DEC_ICRS DEdeg DECdeg decl decMean coord_dec DELTA_J2000 "
        "declination",
        "de",
    ),
    ("l", "_Glon", "l glon gal_l"),
    ("b", "_Glat", "b glat gal_b"),
    ("type", "type", "objc_type morphtype", "cl"),
    ("class", "class", "spCl"),
    ("extendedness", "refExtendedness extendedness", "r_extendedness"),
    ("extended_class", "extended_class_coadd", "extended_class ext_mash"),
    ("primary", "mode detect_isPrimary brick_primary primaryDetection"),
    ("clean", "clean"),
    ("ebv", "ebv E(B-V) ebv_sfd ebv_sfd98 sfd_ebv"),
    ("pmra", "pmra pm_ra_cosdec pmra_cosdec"),
    ("pmdec", "pmdec pmDE"),
    ("parallax", "parallax plx"),
    ("pmra_error", "pmra_error pmra_err e_pmRA pmrae"),
    ("pmdec_error", "pmdec_error pmdec_err e_pmDE e_pmdec pmdece"),
    ("parallax_error", "parallax_error parallax_err e_Plx plx_error plx_err plxe"),
    ("pmra_ivar", "pmra_ivar"),
    ("pmdec_ivar", "pmdec_ivar"),
    ("parallax_ivar", "parallax_ivar"),
    ("pmra_pmdec_corr", "pmra_pmdec_corr pmRApmDEcor pmcorr"),
    ("ruwe", "ruwe"),
    ("radial_velocity", "radial_velocity", "dr2_radial_velocity RV vlos"),
    (
        "radial_velocity_error",
        "radial_velocity_error radial_velocity_err",
        "dr2_radial_velocity_error e_RV rv_error rv_err vlos_error vlos_err",
    ),
    ("bp_rp", "bp_rp"),
    ("g_rp", "g_rp"),
    ("bp_g", "bp_g"),
    ("redshift", "redshift zsp z_spec spec_z spectroscopic_redshift"),
    ("z_confidence", "z_confidence zConf"),
    ("z_warning", "z_warning zwarn f_zsp"),
    ("petro_r50", "petroR50_r", "petro_r50"),
    ("petro_r90", "petroR90_r", "petro_r90"),
    ("extinction_#", "extinction_# ext_# A_# #_extinction"),
    ("transmission_#", "transmission_# mw_transmission_#"),
    ("mag_#", "mag_# # #mag phot_#_mean_mag"),
    ("err_#", "err_# #Err e_#mag e_# magerr_# mag_#_err #mag_err #_error error_# sigma_#"),
    ("flux_#", "flux_# #_flux"),
    ("flux_err_#", "flux_err_# flux_#_err #_flux_err"),
    ("flux_ivar_#", "flux_ivar_#"),
    (
        "dered_#",
        "dered_# #0 #_dered dered_mag_# mag_#_dered #mag0",
        "wavg_mag_psf_#_dered mag_auto_#_dered",
    ),
    ("dered_flux_#", "dered_flux_#"),
    (
        "psf_#",
        "psf_# psfMag_# #pmag #MeanPSFMag #PSFMag #_mean_psf_mag wavg_mag_psf_# #_psf",
        "mag_psf_#",
    ),
    (
        "psf_err_#",
        "psf_err_# psfMagErr_# e_#pmag #MeanPSFMagErr #PSFMagErr wavg_magerr_psf_#",
        "magerr_psf_#",
    ),
    ("psf_flux_#", "psf_flux_# #_psfFlux"),
    ("psf_flux_err_#", "psf_flux_err_# #_psfFluxErr"),
    ("psf_flux_ivar_#", "psf_flux_ivar_#"),
    ("model_#", "model_# modelMag_# #_model"),
    ("model_err_#", "model_err_# modelMagErr_#"),
    ("model_flux_#", "model_flux_#"),
    ("model_flux_ivar_#", "model_flux_ivar_#"),
    ("cmodel_#", "cmodel_# cModelMag_# #_cModelMag"),
    ("cmodel_err_#", "cmodel_err_# cModelMagErr_# #_cModelMagErr"),
    ("cmodel_flux_#", "cmodel_flux_# #_cModelFlux"),
    ("cmodel_flux_err_#", "cmodel_flux_err_# #_cModelFluxErr"),
    ("cmodel_flux_ivar_#", "cmodel_flux_ivar_#"),
    ("petro_#", "petro_# petrosian_# petroMag_# #Pmag #_petro"),
    ("petro_err_#", "petro_err_# petroMagErr_# e_#Pmag"),
    ("petro_flux_#", "petro_flux_#"),
    ("petro_flux_ivar_#", "petro_flux_ivar_#"),
    ("auto_#", "auto_# mag_auto_# #MeanKronMag #KronMag #Kmag"),
    ("auto_err_#", "auto_err_# magerr_auto_# #MeanKronMagErr #KronMagErr e_#Kmag"),
    ("exp_#", "exp_# expMag_# #_exp"),
    ("exp_flux_#", "exp_flux_#"),
)
_BRACKETED = re.compile(r"(?<=\w\w)\s*[(\[]([^()\[\]]*)[)\]]$|(?<=\w)\s+[(\[]([^()\[\]]*)[)\]]$")


class Meaning(NamedTuple):
    role: str
    rank: int
    """Lower wins."""


def split_unit(name: str) -> tuple[str, str]:
    """Split a name such as `RA (deg)` into the name and what the brackets hold."""
    match = _BRACKETED.search(name)
    return (name[: match.start()], match[1] or match[2] or "") if match else (name, "")


def loosely(name: str) -> str:
    """Return a name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


@cache
def _lookup(bands: tuple[str, ...]) -> tuple[dict[str, Meaning], dict[str, Meaning]]:
    exact: dict[str, Meaning] = {}
    loose: dict[str, list[Meaning]] = defaultdict(list)
    for role, *ranks in ALIASES:
        for band in bands if "#" in role else ("",):
            for rank, names in enumerate(ranks):
                for name in names.replace("#", band).split():
                    exact[name] = Meaning(role.replace("#", band), rank)
                    loose[loosely(name)].append(exact[name])
    # Only their case tells VizieR's rpmag from rPmag, so no other spelling stands for either.
    return exact, {
        name: found[-1] for name, found in loose.items() if len({role for role, _ in found}) == 1
    }


def role_names(bands: Sequence[str]) -> set[str]:
    return {role.replace("#", band) for role, *_ in ALIASES for band in bands}


def meaning_of(name: str, bands: Sequence[str] = KNOWN_BANDS) -> Meaning | None:
    """Return the role that a column name stands for, if any."""
    exact, loose = _lookup(tuple(bands))
    bare = split_unit(name.strip())[0]
    if re.fullmatch(r"\w\s*[-\u2212]\s*\w|_\w", bare):
        return None  # A colour, or an offset that VizieR adds, such as _r.
    return exact.get(bare) or loose.get(loosely(bare))
