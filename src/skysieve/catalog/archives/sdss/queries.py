"""The SQL for a tile. Only numbers are ever put into it."""

from dataclasses import dataclass

import pyarrow as pa

from skysieve.catalog.archives.sdss.tiles import SourceKind, Tile

# The limit of the main galaxy sample (Strauss et al. 2002).
_MAIN_SAMPLE = "p.petroMag_r > 0 AND p.petroMag_r - p.extinction_r <= 17.77"

COUNT_SCHEMA = pa.schema({"n": pa.int64(), "complete": pa.int8()})


def _in_each_band(*stems: str) -> dict[str, pa.DataType]:
    return {f"p.{stem}_{band}": pa.float32() for stem in stems for band in "ugriz"}


@dataclass(frozen=True)
class Query:
    """Each query's last column is one digit, so that a reply cut in mid-number is visibly short."""

    tables: str
    measures: dict[str, pa.DataType]
    condition: str = ""

    @property
    def columns(self) -> dict[str, pa.DataType]:
        place = {"p.objID": pa.int64(), "p.ra": pa.float64(), "p.dec": pa.float64()}
        return place | self.measures | {"p.clean": pa.int8()}

    @property
    def schema(self) -> pa.Schema:
        return pa.schema({name.partition(".")[2]: kind for name, kind in self.columns.items()})

    def _from(self, tile: Tile) -> str:
        # Half-open edges give each source to one tile. BETWEEN would include both ends.
        conditions = [
            f"p.ra >= {tile.west:.10f} AND p.ra < {tile.east:.10f}",
            f"p.dec >= {tile.south:.10f} AND p.dec < {tile.north:.10f}",
            self.condition,
        ]
        return f"FROM {self.tables} WHERE {' AND '.join(filter(None, conditions))}"

    def rows(self, tile: Tile) -> str:
        return f"SELECT {', '.join(self.columns)} {self._from(tile)}"

    def count(self, tile: Tile) -> str:
        return f"SELECT COUNT(*) AS n, 1 AS complete {self._from(tile)}"


_GALAXY_MEASURES = {
    **_in_each_band("petroMag", "petroMagErr", "modelMag", "modelMagErr", "extinction"),
    **dict.fromkeys(("p.petroR50_r", "p.petroR90_r"), pa.float32()),
}
# The sources are not cut, so that no change to the cuts needs another download.
QUERIES: dict[SourceKind, Query] = {
    "sources": Query(
        "PhotoPrimary AS p",
        {
            "p.type": pa.int8(),
            **_in_each_band("psfMag", "psfMagErr", "modelMag", "extinction"),
            "p.expMag_r": pa.float32(),
        },
    ),
    "spectra": Query(
        "SpecObj AS s JOIN PhotoPrimary AS p ON s.bestObjID = p.objID",
        {**_GALAXY_MEASURES, "s.z": pa.float32(), "s.zErr": pa.float32(), "s.zWarning": pa.int32()},
        f"s.class = 'GALAXY' AND {_MAIN_SAMPLE}",
    ),
    "galaxies": Query("Galaxy AS p", _GALAXY_MEASURES, _MAIN_SAMPLE),
}
