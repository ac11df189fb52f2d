from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy import units
from astropy_healpix import lonlat_to_healpix

from skysieve.catalog.files import catalog_files, is_hats
from skysieve.errors import InputError
from skysieve.sky.regions import Box, Cone
from tests.catalog.samples import sources, stars_in

# The whole sky, with the fifth base pixel, around RA 0, in smaller pieces.
SKY = [(1, n) for n in range(48) if n // 4 != 4] + [(3, n) for n in range(4 * 64, 5 * 64)]


def pixels_at(ra, dec, order):
    return lonlat_to_healpix(ra * units.deg, dec * units.deg, 2**order, order="nested")


def make_catalog(folder, pixels, suffix=".parquet", properties="", table=None):
    for order, pixel in pixels:
        name = f"dataset/Norder={order}/Dir={pixel // 10000 * 10000}/Npix={pixel}{suffix}"
        path = folder / (name + "part0.parquet" if suffix == "/" else name)
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, path) if table else path.touch()
        (path.parent / "_SUCCESS").touch()
    (folder / "dataset/_common_metadata").touch()
    (folder / "hats.properties").write_text(f"#HATS\nhats_npix_suffix={suffix}\n{properties}")
    (folder / "partition_info.csv").write_text(
        "Norder,Npix\n" + "".join(f"{order},{pixel}\n" for order, pixel in pixels)
    )
    return str(folder)


@pytest.mark.parametrize(
    "field",
    [
        [Cone(229, 0, 2)],
        [Cone(0, 0, 0.01)],
        [Cone(10, 88, 5)],
        [Box.from_edges((351, 9), (-4, 13))],
        [Box.from_edges((20, 290), (50, 60)), Cone(100, -30, 12)],
    ],
)
def test_exactly_the_partitions_that_hold_part_of_the_field_are_read(tmp_path, field):
    rng, expected = np.random.default_rng(0), set()
    for shape in field:
        box = getattr(shape, "box", shape)
        ra = (box.west + rng.uniform(0, box.width, 100_000)) % 360
        dec = rng.uniform(box.south, box.north, len(ra))
        inside = shape.contains(ra, dec)
        for order in (1, 3):
            expected |= {(order, n) for n in np.unique(pixels_at(ra[inside], dec[inside], order))}
    files = map(Path, catalog_files([make_catalog(tmp_path, SKY)], "key", field))
    found = {(int(file.parts[-3][7:]), int(file.stem[5:])) for file in files}
    assert found == expected & set(SKY)


@pytest.mark.parametrize("suffix", [".parquet", ".parq.snappy", "/"])
def test_a_collection_gives_its_catalogue_with_the_positions_that_it_names(tmp_path, suffix):
    columns = sources()
    lights = [[{"mjd": 1.0, "flux": 2.0}]] * 12
    table = pa.table(columns | {"ra": [1.0] * 12, "x": columns["ra"], "lights": lights})
    named = "hats_col_ra=x\nhats_col_dec = dec\n"
    make_catalog(tmp_path / "main", [(6, 30123)], suffix, named, table)
    margin = make_catalog(tmp_path / "edge", [(6, 30123)], suffix, "dataproduct_type=margin", table)
    (tmp_path / "collection.properties").write_text("hats_primary_table_url=main\nall_margins=edge")
    assert is_hats(str(tmp_path))
    assert not is_hats(str(tmp_path / "main/dataset"))
    (file,) = catalog_files([str(tmp_path), str(tmp_path / "main")], "key")
    stars, _ = stars_in(Path(file), output=tmp_path)
    assert stars["ra"].to_pylist() == columns["ra"]
    assert stars_in(Path(file), {"ra": "ra"}, output=tmp_path)[0]["ra"].to_pylist() == [1] * 12
    with pytest.raises(InputError, match="is a HATS margin"):
        catalog_files([margin], "key")


def test_a_field_needs_its_own_partitions_and_no_others(tmp_path):
    folder = make_catalog(tmp_path, [(0, 0), (0, 1)])
    (tmp_path / "dataset/Norder=0/Dir=0/Npix=1.parquet").unlink()
    assert len(catalog_files([folder], "key", [Cone(45, 45, 1)])) == 1
    with pytest.raises(InputError, match=r"lacks 1 of the partitions.*Npix=1"):
        catalog_files([folder], "key", [Cone(135, 45, 1)])
    with pytest.raises(InputError, match=r"key: none of the 2 partitions .* touches the field"):
        catalog_files([folder], "key", [Cone(45, -45, 1)])
