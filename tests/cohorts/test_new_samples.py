import numpy as np
import pandas as pd
import pytest

from mmray.cohorts.new_samples.read import read_new
from mmray.cohorts.new_samples.reading import Reading
from mmray.common.arrays import Columns
from mmray.common.errors import InputError
from tests.cohorts import exports
from tests.cohorts.examples import workbook

COLUMNS = Columns.of(
    ["sex", "urea (clinical)", "urea (nmr)", "valine"],
    ["clinical", "clinical", "nmr", "nmr"],
    levels=[("F", "M"), None, None, None],
)
CLINIC = pd.DataFrame({"id": ["b", "a", "c"], "Sex": ["m ", "other", "F"], "urea": [1, 2, 3]})
LAB = pd.DataFrame({"id": ["a", "b", "QC1"], "valine": ["< LOD", 7, 1], "urea": [20, 10, 1]})


def read(tables, columns=COLUMNS, **facts):
    reading = Reading({"id": "id"}, [], {name: np.array(own) for name, own in facts.items()})
    return read_new(tables, columns, reading, np.ones(len(columns), bool))


def test_tables_are_joined_and_typed_as_in_training():
    new = read([CLINIC, LAB])
    assert new.ids.tolist() == ["b", "a"]
    np.testing.assert_array_equal(new.X, [[1, 1, 10, 7], [np.nan, 2, 20, 0]])
    assert [finding.code for finding in new.findings] == ["rows_set_aside"] * 2 + ["unseen_level"]


def test_rows_without_ids_are_named_by_their_place():
    table = pd.DataFrame({"valine": [1.5, 2.5], "urea": [3.5, 4.5]})
    assert read([table], Columns.of(["urea"])).ids.tolist() == ["row 2", "row 3"]


@pytest.mark.parametrize(
    ("lab", "message"),
    [
        (LAB.rename(columns={"valine": "valin"}), "Did you mean 'valin'"),
        (LAB.assign(valine=["high", 1, 2]), "'high' is not a number"),
    ],
)
def test_a_table_that_does_not_fit_the_model_is_refused(lab, message):
    with pytest.raises(InputError, match=message):
        read([CLINIC, lab])


def test_limits_mean_what_they_meant_in_training():
    table = pd.DataFrame(
        {"id": list("abcd"), "x": ["<LOD", 0, "> ULOQ", 2], "y": ["<LOD", 1, 3, 9]}
    )
    facts = {"logged": [True, False], "zeros_are_gaps": [True, False], "highest": [7.0, 9.0]}
    new = read([table], Columns.of(["x", "y"]), **facts, blank_level=[np.nan, 2.0])
    np.testing.assert_array_equal(new.X.T, [[np.nan, np.nan, 7, 2], [0, 0, 3, 9]])


def test_isomers_are_matched_by_retention_time_in_any_order(tmp_path):
    (tmp_path / "peaks.csv").write_text(
        "Name,m/z,RT,S1,S2,S3\n"
        "LPC 20:1,550.387,6.55,21.5,22.5,23.5\n"
        "valine,118.086,0.9,1.5,2.5,3.5\n"
        "LPC 20:1,550.386,6.15,11.5,12.5,13.5\n"
    )
    facts = {"given_name": np.array(["LPC 20:1"] * 2, object), "retention_time": [6.1, 6.5]}
    new = read([tmp_path / "peaks.csv"], Columns.of(["LPC 20:1", "LPC 20:1 (2)"]), **facts)
    assert (new.X[0].tolist(), new.twins) == ([11.5, 21.5], [])


@pytest.mark.parametrize("name", exports.UNLABELLED)
def test_new_samples_come_in_any_vendors_layout(tmp_path, name):
    content = exports.UNLABELLED[name]
    (tmp_path / "new").write_bytes(content.encode() if isinstance(content, str) else content)
    np.testing.assert_array_equal(read([tmp_path / "new"], Columns.of(exports.NAMES)).X, exports.X)


def test_a_workbook_is_read_from_the_sheets_that_trained_the_model(tmp_path):
    sheets = {"People": CLINIC, "NMR": LAB}
    book = workbook(**{name: [list(own), *own.to_numpy()] for name, own in sheets.items()})
    (tmp_path / "new.xlsx").write_bytes(book)
    reading = Reading({"id": "id"}, [{"sheet": name} for name in sheets])
    new = read_new([tmp_path / "new.xlsx"], COLUMNS, reading, np.ones(4, bool))
    np.testing.assert_array_equal(new.X, read([CLINIC, LAB]).X)
