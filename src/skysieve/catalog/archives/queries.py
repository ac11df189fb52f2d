"""What is asked of each archive. Only numbers are ever put into the SQL."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from skysieve.catalog.archives.parcels import Parcel

Sample = Literal["sources", "spectra", "galaxies"]
Selection = dict[str, str]
"""SQL expressions, each with the Arrow type that it is stored as."""


@dataclass(frozen=True)
class Query:
    tables: str
    columns: Selection
    """The identifier, RA and Dec come first."""
    cell_deg: tuple[float, float]
    """A parcel's size in RA and Dec. Away from the Galactic plane, one reply holds it."""
    condition: str = ""
    trimmed: bool = True
    """Whether parcels end at the edges of a `box`, or reach on to the grid's."""
    version: int = 1
    """Of the stored parcels. Raise it with any change to the fields above."""

    def sql(self, selection: Selection, parcel: Parcel) -> str:
        # Ranges are the one form that every server takes. BETWEEN would include both ends.
        _, ra, dec, *_ = self.columns
        conditions = [
            f"{ra} >= {parcel.west:.10f} AND {ra} < {parcel.east:.10f}",
            f"{dec} >= {parcel.south:.10f} AND {dec} < {parcel.north:.10f}",
            self.condition,
        ]
        where = " AND ".join(filter(None, conditions))
        return f"SELECT {', '.join(selection)} FROM {self.tables} WHERE {where}"


def _place(identifier: str, prefix: str = "") -> Selection:
    return {prefix + identifier: "int64", f"{prefix}ra": "float64", f"{prefix}dec": "float64"}


def _floats(*names: str) -> Selection:
    return dict.fromkeys(names, "float32")


def _by_band(bands: Iterable[str], *stems: str) -> Selection:
    return _floats(*(f"{stem}_{band}" for stem in stems for band in bands))


def _sdss(measures: Selection) -> Selection:
    """The last column is one digit, so that a reply cut in mid-number is visibly short."""
    return _place("objID", "p.") | measures | {"p.clean": "int8"}


# The limit of the main galaxy sample (Strauss et al. 2002).
_MAIN_SAMPLE = "p.petroMag_r > 0 AND p.petroMag_r - p.extinction_r <= 17.77"
_SDSS_GALAXY = _by_band(
    "ugriz", "p.petroMag", "p.petroMagErr", "p.modelMag", "p.modelMagErr", "p.extinction"
) | _floats("p.petroR50_r", "p.petroR90_r")

_DES = _place("coadd_object_id") | {"extended_class_coadd": "int16"} | _floats("ebv_sfd98")
_DELVE = _place("quick_object_id") | {"extended_class_r": "int16"} | _by_band("griz", "extinction")
_LEGACY = _place("ls_id") | {"type": "string"}
_LEGACY_STEMS = ("flux", "flux_ivar", "mw_transmission")
# The DECam surveys hold about 140,000 sources to the square degree.
_DECAM_CELL = (1.25, 1.25)

# The sources are not cut, so that no change to the cuts needs another download.
QUERIES: dict[tuple[str, Sample], Query] = {
    ("sdss", "sources"): Query(
        "PhotoPrimary AS p",
        _sdss(
            {"p.type": "int8"}
            | _by_band("ugriz", "p.psfMag", "p.psfMagErr", "p.modelMag", "p.extinction")
            | _floats("p.expMag_r")
        ),
        (2.5, 2.5),
        trimmed=False,
    ),
    ("sdss", "spectra"): Query(
        "SpecObj AS s JOIN PhotoPrimary AS p ON s.bestObjID = p.objID",
        _sdss(_SDSS_GALAXY | _floats("s.z", "s.zErr") | {"s.zWarning": "int32"}),
        (30, 60),
        f"s.class = 'GALAXY' AND {_MAIN_SAMPLE}",
    ),
    ("sdss", "galaxies"): Query("Galaxy AS p", _sdss(_SDSS_GALAXY), (30, 60), _MAIN_SAMPLE),
    ("gaia", "sources"): Query(
        "gaiadr3.gaia_source",
        _place("source_id")
        | dict.fromkeys(("parallax", "pmra", "pmdec"), "float64")
        | _floats("parallax_error", "pmra_error", "pmdec_error", "pmra_pmdec_corr", "ruwe")
        | _floats("radial_velocity", "radial_velocity_error")
        | _floats("phot_g_mean_mag", "phot_bp_mean_mag", "phot_rp_mean_mag"),
        (2.5, 2.5),
    ),
    ("des", "sources"): Query(
        "des_dr2.main",
        _DES
        | {"flags_r": "int32", "imaflags_iso_r": "int32"}
        | _by_band("grizy", "wavg_mag_psf", "wavg_magerr_psf"),
        _DECAM_CELL,
    ),
    ("des", "galaxies"): Query(
        "des_dr2.main",
        _DES | _by_band("grizy", "mag_auto", "magerr_auto"),
        _DECAM_CELL,
        "extended_class_coadd >= 2",
    ),
    ("delve", "sources"): Query(
        "delve_dr2.objects",
        _DELVE | {"flags_r": "int32"} | _by_band("griz", "mag_psf", "magerr_psf"),
        _DECAM_CELL,
    ),
    ("delve", "galaxies"): Query(
        "delve_dr2.objects",
        _DELVE | _by_band("griz", "mag_auto", "magerr_auto"),
        _DECAM_CELL,
        "extended_class_r >= 2",
    ),
    # Bricks overlap, and only one of a source's rows is primary.
    ("legacy", "sources"): Query(
        "ls_dr10.tractor",
        _LEGACY | {"maskbits": "int32"} | _by_band("griz", *_LEGACY_STEMS),
        _DECAM_CELL,
        "brick_primary = 1",
    ),
    ("legacy", "galaxies"): Query(
        "ls_dr10.tractor",
        _LEGACY | _by_band([*"griz", "w1", "w2"], *_LEGACY_STEMS),
        _DECAM_CELL,
        "brick_primary = 1 AND type IN ('REX', 'EXP', 'DEV', 'SER')",
    ),
}
