from dataclasses import dataclass

import numpy as np
import pytest

from skysieve.errors import InputError
from skysieve.storage import BundleFormat, Record, read_json, write_json


@dataclass(frozen=True)
class Inner:
    value: float
    image: np.ndarray


@dataclass(frozen=True)
class Outer(Record):
    parts: tuple[Inner, ...]
    named: dict[str, Inner]
    maybe: Inner | None
    notes: tuple[str, ...]


def test_a_record_keeps_nested_values_arrays_and_nan(tmp_path):
    inner = Inner(np.nan, np.eye(2, dtype=np.float32))
    Outer((inner,), {"a": Inner(np.inf, np.ones(1))}, None, ("x",)).save(tmp_path / "r.npz")
    outer = Outer.load(tmp_path / "r.npz")
    assert np.isnan(outer.parts[0].value)
    np.testing.assert_array_equal(outer.parts[0].image, inner.image, strict=True)
    assert (outer.named["a"].value, outer.maybe, outer.notes) == (np.inf, None, ("x",))


def test_json_has_null_for_nan(tmp_path):
    write_json(tmp_path / "a.json", {"values": np.array([1.5, np.nan]), "count": np.int64(3)})
    assert read_json(tmp_path / "a.json") == {"values": [1.5, None], "count": 3}


@pytest.mark.parametrize(
    ("written", "message"),
    [(BundleFormat("map", 1), "holds a map"), (BundleFormat("model", 2), "Upgrade skysieve")],
)
def test_another_kind_or_a_newer_version_is_refused(written, message, tmp_path):
    written.write(tmp_path / "a.npz", {"x": np.ones(2)})
    with pytest.raises(InputError, match=message):
        BundleFormat("model", 1).read(tmp_path / "a.npz")


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", header=np.array({"kind": "model"}, dtype=object))
    with pytest.raises(InputError, match="not a skysieve model file"):
        BundleFormat("model", 1).read(tmp_path / "a.npz")
