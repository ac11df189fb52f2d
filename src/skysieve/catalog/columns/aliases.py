"""The column names that many catalogues share. Each survey's own are in `skysieve.surveys`.

A role is what a column means. It is the first name in its row, with `#` standing for the band.
Names in one string are equal candidates, and an earlier string outranks a later one.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from skysieve.surveys import SURVEYS, UGRIZY, matches

ALIASES: tuple[tuple[str, ...], ...] = (
    (
        "id",
        "ls_id coadd_object_id quick_object_id",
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
    ("extendedness", "extendedness"),
    ("extended_class", "", "extended_class"),
    ("clean", "clean"),
    ("flags_r", "flags_r"),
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
    ("weight", "weight"),
    ("petro_r50", "petroR50_r", "petro_r50"),
    ("petro_r90", "petroR90_r", "petro_r90"),
    ("extinction_#", "extinction_# ext_# A_# #_extinction"),
    ("transmission_#", "transmission_#"),
    ("mag_#", "mag_# # #mag"),
    (
        "err_#",
        "err_# #Err e_#mag e_# magerr_# mag_#_err #mag_err #_error error_# sigma_# #mag_error",
    ),
    ("flux_#", "flux_# #_flux"),
    ("flux_err_#", "flux_err_# flux_#_err #_flux_err"),
    ("flux_ivar_#", "flux_ivar_#"),
    ("dered_#", "dered_# #0 #_dered dered_mag_# mag_#_dered #mag0", "mag_sfd_#"),
    ("dered_flux_#", "dered_flux_#"),
    ("psf_#", "psf_# #_psf", "mag_psf_#", "psf_mag_sfd_# mag_psf_sfd_# mag_psf_#_dered"),
    ("psf_err_#", "psf_err_#", "magerr_psf_#"),
    ("psf_flux_#", "psf_flux_#"),
    ("psf_flux_err_#", "psf_flux_err_#"),
    ("psf_flux_ivar_#", "psf_flux_ivar_#"),
    ("model_#", "model_# #_model"),
    ("model_err_#", "model_err_#"),
    ("model_flux_#", "model_flux_#"),
    ("model_flux_ivar_#", "model_flux_ivar_#"),
    ("cmodel_#", "cmodel_#"),
    ("cmodel_err_#", "cmodel_err_#"),
    ("cmodel_flux_#", "cmodel_flux_#"),
    ("cmodel_flux_err_#", "cmodel_flux_err_#"),
    ("cmodel_flux_ivar_#", "cmodel_flux_ivar_#"),
    ("petro_#", "petro_# petrosian_# #_petro"),
    ("petro_err_#", "petro_err_#"),
    ("petro_flux_#", "petro_flux_#"),
    ("petro_flux_ivar_#", "petro_flux_ivar_#"),
    ("auto_#", "auto_# mag_auto_#"),
    ("auto_err_#", "auto_err_# magerr_auto_#"),
    ("exp_#", "exp_# #_exp"),
    ("exp_flux_#", "exp_flux_#"),
)
_OTHER_SPELLING = {"K": "Ks", "Ks": "K"}
_BRACKETED = re.compile(r"(?<=\w\w)\s*[(\[]([^()\[\]]*)[)\]]$|(?<=\w)\s+[(\[]([^()\[\]]*)[)\]]$")


class Meaning(NamedTuple):
    role: str
    rank: int
    """Lower wins."""
    band: str = ""


def split_unit(name: str) -> tuple[str, str]:
    """Split a name such as `RA (deg)` into the name and what the brackets hold."""
    match = _BRACKETED.search(name)
    return (name[: match.start()], match[1] or match[2] or "") if match else (name, "")


def loosely(name: str) -> str:
    """Return a name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


def _spellings(band: str, bands: Sequence[str]) -> list[str]:
    other = _OTHER_SPELLING.get(band)
    return [band, other] if other and other not in bands else [band]


def known_names(bands: Sequence[str]) -> Iterator[tuple[str, Meaning]]:
    """Yield every name with its meaning. Gaia's `phot_#_mean_mag` is no name for the band g."""
    tables = [(ALIASES, bands)]
    for survey in SURVEYS.values():
        own = [b for b in bands if survey.is_ugrizy or {*_spellings(b, bands)} & {*survey.bands}]
        tables.append((survey.names, own))
    for table, own_bands in tables:
        for role, *ranks in table:
            for band in own_bands if "#" in role else ("",):
                for rank, names in enumerate(ranks):
                    meaning = Meaning(role.replace("#", band), rank, band)
                    for spelling in _spellings(band, bands):
                        for name in names.replace("#", spelling).split():
                            yield name, meaning


@cache
def _lookup(bands: tuple[str, ...]) -> tuple[dict[str, Meaning], dict[str, Meaning]]:
    exact = dict(known_names(bands))
    loose: dict[str, list[Meaning]] = defaultdict(list)
    for name, meaning in exact.items():
        loose[loosely(name)].append(meaning)
    # Only their case tells VizieR's rpmag from rPmag, so no other spelling stands for either.
    return exact, {
        name: found[-1] for name, found in loose.items() if len({m.role for m in found}) == 1
    }


def roles_in(bands: Sequence[str]) -> dict[str, str]:
    """Map every role to its band, which is empty if it has none."""
    return {meaning.role: meaning.band for _, meaning in known_names(bands)}


def meaning_of(name: str, bands: Sequence[str] = UGRIZY) -> Meaning | None:
    """Return the role that a column name stands for, if any."""
    exact, loose = _lookup(tuple(bands))
    bare = split_unit(name.strip())[0]
    if re.fullmatch(r"\w\s*[-\u2212]\s*\w|_\w", bare):
        return None  # A colour, or an offset that VizieR adds, such as _r.
    return exact.get(bare) or loose.get(loosely(bare))


def sounds_dereddened(name: str, bands: Sequence[str]) -> bool:
    """Whether a column's name says that it is corrected for extinction, whatever its role."""
    meaning = meaning_of(name, bands)
    patterns = (r".*(de_?red|unred).*|.*rp\)?_?0", *(s.dereddened for s in SURVEYS.values()))
    return bool(meaning and meaning.role.startswith("dered_")) or any(
        matches(pattern, split_unit(name)[0]) for pattern in patterns
    )
