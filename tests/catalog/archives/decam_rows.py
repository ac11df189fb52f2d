"""Simulated rows in the layouts of Data Lab's DECam surveys, with known unreddened magnitudes."""

import numpy as np
import pyarrow as pa

from tests.catalog.archives.gaia_field import FIRST_ID

COUNT = 60
IDS = FIRST_ID + np.arange(COUNT)
# In turn: two stars, two galaxies, a source of unknown class, and a star with no g.
ROLE = np.arange(COUNT) % 6
IS_STAR, IS_GALAXY, LACKS_G = np.isin(ROLE, (0, 1, 5)), np.isin(ROLE, (2, 3)), ROLE == 5
EBV = np.linspace(0.05, 0.4, COUNT)
_COLOURS = {"g": 0.6, "r": 0, "i": -0.2, "z": -0.3, "y": -0.35, "w1": 0.5, "w2": 1.0}
TRUE_MAGS = {band: np.linspace(17, 20, COUNT) + colour for band, colour in _COLOURS.items()}
# A per unit of E(B-V). DES's rows have only E(B-V), and Schlafly & Finkbeiner (2011) apply.
_DES = {"g": 3.237, "r": 2.176, "i": 1.595, "z": 1.217, "y": 1.058}
# These rows carry their own extinction, which must be used though it differs.
_DELVE = {"g": 3.186, "r": 2.140, "i": 1.569, "z": 1.196}
_LEGACY = {"g": 3.214, "r": 2.165, "i": 1.592, "z": 1.211, "w1": 0.184, "w2": 0.113}


def _table(identifier, columns):
    rng = np.random.default_rng(0)
    place = {"ra": rng.uniform(227.5, 228.75, COUNT), "dec": rng.uniform(-1.25, 0, COUNT)}
    kinds = {"f": np.float32, "i": np.int16, "U": str}
    narrow = {name: values.astype(kinds[values.dtype.kind]) for name, values in columns.items()}
    return pa.table({identifier: IDS} | place | narrow)


def _magnitudes(ratios, psf_prefix):
    """A PSF fit misses a galaxy's light, and a Kron aperture a little of a star's."""
    columns = {}
    for band, ratio in ratios.items():
        observed, missing = TRUE_MAGS[band] + ratio * EBV, LACKS_G & (band == "g")
        columns[f"{psf_prefix}mag_psf_{band}"] = np.where(missing, 99, observed + IS_GALAXY)
        columns[f"{psf_prefix}magerr_psf_{band}"] = np.where(missing, 99, 0.01)
        columns[f"mag_auto_{band}"] = observed + 0.05 * IS_STAR
        columns[f"magerr_auto_{band}"] = np.full(COUNT, 0.02)
    return columns | {"flags_r": 0 * ROLE}


def decam_rows(survey):
    """Return the name of a survey's table, and its rows."""
    classes = np.array([0, 1, 2, 3, -9, 0])[ROLE]
    if survey == "des":
        others = {"extended_class_coadd": classes, "ebv_sfd98": EBV, "imaflags_iso_r": 0 * ROLE}
        return "des_dr2.main", _table("coadd_object_id", _magnitudes(_DES, "wavg_") | others)
    if survey == "delve":
        others = {f"extinction_{band}": ratio * EBV for band, ratio in _DELVE.items()}
        others["extended_class_r"] = classes
        return "delve_dr2.objects", _table("quick_object_id", _magnitudes(_DELVE, "") | others)
    columns = {"type": np.array(["PSF", "PSF", "REX", "SER", "DUP", "PSF"])[ROLE]}
    for band, ratio in _LEGACY.items():
        transmission, observed = 10 ** (-0.4 * ratio * EBV), ~(LACKS_G & (band == "g"))
        flux = 10 ** (-0.4 * (TRUE_MAGS[band] - 22.5)) * transmission
        columns[f"flux_{band}"] = flux * observed
        columns[f"flux_ivar_{band}"] = (50 / flux) ** 2 * observed
        columns[f"mw_transmission_{band}"] = transmission
    # The same sources again, as a neighbouring brick sees them.
    bricks = [
        columns | {"maskbits": 0 * ROLE + 1 - p, "brick_primary": 0 * ROLE + p} for p in (0, 1)
    ]
    return "ls_dr10.tractor", pa.concat_tables(_table("ls_id", brick) for brick in bricks)
