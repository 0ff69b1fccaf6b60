import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmray.cohorts.decoding import values
from mmray.cohorts.decoding.values import BELOW, EMPTY, MISSING, NIL, NUMBER, TEXT, UNCLEAR


@pytest.mark.parametrize("mark", [".", ",", "?"])
@pytest.mark.parametrize(
    ("kind", "number", "cells"),
    [
        (BELOW, 0, ["< LOD", "<LLOQ", "< 0", "No Peak", "ND", "n.d.", "BLQ", "<0.5", "<0,5"]),
        (MISSING, np.nan, ["NA", "FAILED", "#DIV/0!", "n/a", "NaN", "-", "Inf", "#N/A", "."]),
        (EMPTY, np.nan, ["", " ", "\xa0"]),
        (NIL, np.nan, ["None"]),
        (TEXT, np.nan, ["Female", "04-Jan", "2020-01-02", ">90", "1 A", "10²", "0x10", "1_000"]),
        (UNCLEAR, np.nan, ["1e999", "12%"]),
        (NUMBER, -1200, ["-1200", " -1200\xa0", "−1200", "-12e2", "-1 200", "-01200"]),
    ],
)
def test_what_cells_mean(kind, number, cells, mark):
    numbers, kinds = values.parse(pa.array(cells), mark)
    assert kinds.tolist() == [kind] * len(cells)
    np.testing.assert_array_equal(numbers, number)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2), st.sampled_from(".,")
)
def test_numbers_are_read_as_python_reads_them(floats, mark):
    text = pa.array(["word", *(repr(number).replace(".", mark) for number in floats)])
    assert values.parse(text[1:], mark)[0].tolist() == floats


@pytest.mark.parametrize(
    ("cells", "separator", "mark", "first"),
    [
        (["1,234", "0,5"], ";", ",", 1.234),
        (["1,234", "0.5"], ",", ".", 1234),
        (["1.234", "2.000,5"], ";", ",", 1234),
        (["1.234", "7"], ",", ".", 1.234),
        (["1.234", "7"], ";", "?", np.nan),
        (["1,234", "7"], "\t", "?", np.nan),
    ],
)
def test_a_mark_is_told_from_the_other_cells_or_not_at_all(cells, separator, mark, first):
    assert values.decimal_mark(pa.array(cells), separator) == mark
    np.testing.assert_equal(values.parse(pa.array(cells), mark)[0][0], first)
