import json
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from mmray.common.arrays import Columns
from mmray.common.errors import InputError
from mmray.common.imports import resolve
from mmray.final import archive
from mmray.final.parts import PARTS, RENAMED_FIELDS
from mmray.study.catalogue import catalogue
from mmray.study.steps import STEPS


def test_values_keep_their_types(tmp_path):
    columns = Columns.of(["β-alanine", "sex"], levels=[None, ("F", "M")])
    value = {(1, "a"): [np.float32(0.1), np.nan, 2**63, None, True], "columns": columns}
    archive.write(value, tmp_path / "file")
    assert repr(archive.read(tmp_path / "file")) == repr(value)


def written(path, value, number=archive.FORMAT, **arrays):
    text = json.dumps({"format": number, "value": value})
    np.savez(path, json=np.frombuffer(text.encode(), np.uint8), **arrays)
    return path


def test_a_file_holds_the_version_and_stable_names_that_outlive_a_rename(tmp_path, monkeypatch):
    @dataclass
    class Renamed:
        titles: np.ndarray

    archive.write(Columns.of(["a"]), tmp_path / "file")
    text = np.load(tmp_path / "file")["json"].tobytes().decode()
    assert json.loads(text)["mmray"] == version("mmray")
    assert "mmray." not in text
    monkeypatch.setitem(globals(), "Renamed", Renamed)
    monkeypatch.setitem(PARTS, "Columns", f"{__name__}.Renamed")
    monkeypatch.setitem(RENAMED_FIELDS, "Columns", {"names": "titles"})
    assert archive.read(tmp_path / "file").titles.tolist() == ["a"]


def test_every_model_and_step_has_a_stable_name():
    paths = [entry["estimator"] for entry in catalogue().values()] + [p for p, _ in STEPS.values()]
    named = {resolve(path) for path in PARTS.values()}
    assert {resolve(path) for path in paths if path.startswith("mmray.")} <= named


@pytest.mark.parametrize("node", [["own", "collections.Counter", {}], ["part", "Path", {}]])
def test_only_mmrays_own_records_are_rebuilt(tmp_path, node):
    with pytest.raises(InputError, match="no part of a model"):
        archive.read(written(tmp_path / "file.npz", node))


def test_a_pickled_array_is_not_read(tmp_path):
    path = written(tmp_path / "file.npz", ["array", "held"], held=np.array([{}], object))
    with pytest.raises(InputError, match="cannot be read"):
        archive.read(path)


def test_types_outside_skops_list_have_to_be_trusted(tmp_path):
    X, y = [[0], [1]], [0, 1]
    archive.write(DecisionTreeClassifier().fit(X, y), tmp_path / "tree")
    archive.write(LogisticRegression().fit(X, y), tmp_path / "line")
    assert archive.read(tmp_path / "line").predict(X).tolist() == y
    with pytest.raises(InputError, match=r"--trust sklearn\.tree\._tree\.Tree"):
        archive.read(tmp_path / "tree")
    assert archive.read(tmp_path / "tree", ["sklearn.tree._tree.Tree"]).predict(X).tolist() == y


def test_another_format_and_a_damaged_file_are_refused(tmp_path):
    path = written(tmp_path / "file.npz", 1, number=99)
    with pytest.raises(InputError, match="has format 99"):
        archive.read(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="cannot be read"):
        archive.read(path)
