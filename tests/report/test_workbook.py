import resource

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from mmray import RunError
from mmray.report import workbook
from mmray.report.workbook import write_workbook

AWKWARD = ["=1+1", "<script>", "$x_1$", " 007 ", "a & b", "_x0041_", "bell\x07", "two\r\nlines"]


def read(path, sheet):
    return (
        CalamineWorkbook.from_path(path)
        .get_sheet_by_name(sheet, load_merged_cells=False)
        .to_python()
    )


def test_two_readers_find_each_cell_with_its_type(tmp_path):
    table = pd.DataFrame(
        {
            "=name": ["=1+1", None, "1"],
            "p": [1e-300, np.nan, 1 / 3],
            "far": [np.inf, -2.5e22, 0],
            "n": [1, 2, 3],
            "kept": [True, False, True],
            "level": pd.Categorical(["a", "b", None]),
        }
    )
    path = write_workbook({"first": table, "empty": table[:0]}, tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["contents", "first", "empty"]
    assert list(book["first"].values) == [
        ("=name", "p", "far", "n", "kept", "level"),
        ("=1+1", 1e-300, None, 1, True, "a"),
        (None, None, -25 * 10**21, 2, False, "b"),  # openpyxl reads whole digits as an int.
        ("1", 1 / 3, 0, 3, True, None),
    ]
    assert not [cell for row in book["first"] for cell in row if cell.data_type == "f"]
    assert read(path, "first")[1] == ["=1+1", 1e-300, "", 1, True, "a"]
    assert read(path, "first")[2][2] == -2.5e22
    assert read(path, "empty") == [list(table.columns)]


@given(st.lists(st.text(min_size=1), max_size=5))
def test_any_text_comes_back(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("book") / "t.xlsx"
    write_workbook({"t": pd.DataFrame({"text": AWKWARD + texts})}, path)
    assert [row[0] for row in read(path, "t")[1:]] == AWKWARD + texts


def test_a_table_too_long_for_a_sheet_is_listed_and_none_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 10)
    monkeypatch.setattr(workbook, "MOST_ROWS_OF_FITS", 5)
    tables = {"long": pd.DataFrame({"n": range(11)}), "short": pd.DataFrame({"n": range(10)})}
    tables["fits"] = pd.DataFrame({"split": range(6)})
    path = write_workbook(tables, tmp_path / "t.xlsx")
    assert read(path, "contents")[1:] == [
        ["long", 11, "see tables/long.csv"],
        ["short", 10, "short"],
        ["fits", 6, "see tables/fits.csv"],
    ]
    assert read(path, "short")[1:] == [[n] for n in range(10)]


def test_text_that_looks_like_something_else_stays_text_and_is_cut_to_what_excel_holds(tmp_path):
    texts = ["2020-01-01", "001", "TRUE", "1e5", "http://a.example", "{=1}", "x" * 40_000]
    path = write_workbook({"t": pd.DataFrame({"text": texts})}, tmp_path / "t.xlsx")
    assert [row[0] for row in read(path, "t")[1:]] == [text[:32_767] for text in texts]


def test_a_full_disk_gives_one_clear_error_and_leaves_no_file(tmp_path):
    table, before = pd.DataFrame({"n": range(50_000)}), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, before[1]))
    try:
        with pytest.raises(RunError, match=r"Cannot write .*t\.xlsx"):
            write_workbook({"t": table}, tmp_path / "t.xlsx")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not list(tmp_path.iterdir())
