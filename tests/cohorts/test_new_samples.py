import numpy as np
import pandas as pd
import pytest

from mmray.cohorts.new_samples.read import read_new
from mmray.cohorts.new_samples.reading import Reading
from mmray.common.arrays import Columns
from mmray.common.errors import InputError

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
