import json

import numpy as np
import pytest
from sklearn.preprocessing import FunctionTransformer

from mmray.common.arrays import Columns
from mmray.common.errors import InputError
from mmray.final import archive


def test_values_keep_their_types(tmp_path):
    columns = Columns.of(["β-alanine", "sex"], levels=[None, ("F", "M")])
    value = {(1, "a"): [np.float32(0.1), np.nan, 2**63, None, True], "columns": columns}
    archive.write(value, tmp_path / "file")
    assert repr(archive.read(tmp_path / "file")) == repr(value)


def written(path, value, version=archive.FORMAT, **arrays):
    text = json.dumps({"format": version, "value": value})
    np.savez(path, json=np.frombuffer(text.encode(), np.uint8), **arrays)
    return path


@pytest.mark.parametrize(
    "name", ["collections.Counter", "mmray.final.archive.Path", "mmray.final.archive.write"]
)
def test_only_mmrays_own_records_are_rebuilt(tmp_path, name):
    with pytest.raises(InputError, match="no part of a model"):
        archive.read(written(tmp_path / "file.npz", ["own", name, {}]))


def test_a_pickled_array_is_not_read(tmp_path):
    path = written(tmp_path / "file.npz", ["array", "held"], held=np.array([{}], object))
    with pytest.raises(InputError, match="cannot be read"):
        archive.read(path)


def test_another_packages_code_has_to_be_trusted_by_name(tmp_path):
    archive.write(FunctionTransformer(json.dumps), tmp_path / "file")
    with pytest.raises(InputError, match=r"json\.dumps"):
        archive.read(tmp_path / "file")
    assert archive.read(tmp_path / "file", ["json.dumps"]).func is json.dumps


def test_another_format_and_a_damaged_file_are_refused(tmp_path):
    path = written(tmp_path / "file.npz", 1, version=99)
    with pytest.raises(InputError, match="has format 99"):
        archive.read(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="cannot be read"):
        archive.read(path)
