import csv
import io
import tracemalloc

import openpyxl
import pandas as pd
import pytest

from mmray.cohorts.decoding import delimited, large
from mmray.cohorts.simulate import simulate
from mmray.common import files
from mmray.common.errors import InputError
from tests.cohorts.examples import assert_same, codes, workbook

FRAME = simulate(14, 3, missing=0.1).rename(columns={"metabolite_001": "2,3-DPG (µM)"})
CLEAN = FRAME.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)
BLOCKS = {"clinical": {"columns": ["age", "sex", "bmi"]}, "metabolomics": {}}
EUROPEAN = FRAME.to_csv(index=False, sep=";", decimal=",")
SAVED = {
    "semicolons and decimal commas": EUROPEAN,
    "Excel's separator line": "sep=;\n" + EUROPEAN,
    "a line break in a cell": FRAME.assign(Notes=["haemolysed\nagain", *[""] * 13]).to_csv(
        index=False, sep=";", decimal=","
    ),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "quotes": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "title": "Serum, first run\nExported:,today\n\n" + CLEAN,
    "bands": "Who,,Clinical,,,,,Metabolites,,\n" + CLEAN,
    "units, totals, footnote": f"{HEADER}\n,,y,,kg,mg,,uM,uM,uM\n{BODY}Total{',' * 9}9\n* ok\n",
    "means under the rows": f"{CLEAN}Mean,0.5{',1' * 8}\nSD,0.1{',1' * 8}\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "stray spaces": FRAME.to_csv(index=False, sep="\t").replace("\t", "\xa0\t "),
    "letter case": CLEAN.replace("label", "LABEL").replace(",case", ",CASE ", 1),
    "row names from R": HEADER.removeprefix("id,") + "\n" + BODY,
    "pandas' index": FRAME.to_csv(),
    "samples in columns": FRAME.set_index("id").T.to_csv(),
    "workbook": workbook(Sheet1=[["A title"], [], list(FRAME), *FRAME.to_numpy().tolist()]),
    "Parquet": FRAME.to_parquet(),
    "DataFrame": FRAME.sample(frac=1, random_state=0),
    "indexed DataFrame": FRAME.set_index("id").convert_dtypes().astype({"sex": "category"}),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_a_table_is_saved_it_gives_the_same_cohort(load, way):
    assert_same(load(SAVED[way], blocks=BLOCKS), load(CLEAN, blocks=BLOCKS))


def test_values_are_those_that_pandas_reads(load):
    features = load(CLEAN).blocks["metabolomics"].features
    pd.testing.assert_frame_equal(features, FRAME.set_index("id").iloc[:, -3:], check_exact=True)


def test_long_numeric_ids_keep_every_digit(load):
    cohort = load(FRAME.assign(id=FRAME.index + 2**60))
    assert cohort.samples.index[1] == str(2**60 + 1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"", "is empty"),
        (HEADER + "\n", "no rows under its header"),
        (CLEAN.replace("S003,", "S003,x,"), "row 4 has 11 cells where 10"),
        (CLEAN[:-25], "row 15 has"),
        (CLEAN.replace("S013,", '"S013,'), "unclosed quote"),
        ("id;label;a\n1;x;1.234\n2;y;17\n", r"row 2, column 3: '1\.234'.*`decimal"),
        (b"PK\x03\x04 broken", "not a readable workbook"),
        (CLEAN.encode("utf-32"), "Save it as UTF-8"),
        ("~$tabel.csv", "no file"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(load, table, message):
    with pytest.raises(InputError, match=message):
        load(table)


def test_settings_settle_what_is_ambiguous(load):
    text = "id;label;масса\n1;x;1.234\n2;y;17\n".encode("cp1251")
    cohort = load(text, options={"decimal": ",", "encoding": "cp1251"})
    assert cohort.blocks["metabolomics"].features["масса"].tolist() == [1234, 17]


def test_too_many_cells_are_refused_before_the_file_is_held(load, tmp_path, monkeypatch):
    for module in (files, delimited):
        monkeypatch.setattr(module, "MAX_ENTRIES", 10**6)
    (tmp_path / "big.csv").write_bytes((b"1.5," * 999 + b"1\n") * 10_000)
    tracemalloc.start()
    with pytest.raises(InputError, match="10,000 rows and 1,000 columns"):
        load("big.csv")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6


def test_a_stray_cell_in_a_far_corner_is_refused(load):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1000000"] = "x"
    book.save(file)
    with pytest.raises(InputError, match="XFD1000000"):
        load(file.getvalue())


@pytest.mark.parametrize(
    ("words", "encoding", "named"),
    [
        ("Größe,Harnsäure (µM),témoin,não", "cp1252", "Windows-1252"),
        ("Größe,urea,a,b", "cp1252", "Windows-1252"),
        ("urea,serine,témoin,cas", "cp1252", "Windows-1252"),
        ("肌酐,urea,a,b", "gbk", "GBK"),
        ("丙氨酸,葡萄糖,对照,病例", "gbk", "GBK"),
    ],
)
def test_an_encoding_other_than_utf8_is_read_and_stated(load, words, encoding, named):
    first, second, *labels = words.split(",")
    rows = [f"s{row},{labels[row % 2]},{row}.5,9{row}.25\n" for row in range(20)]
    cohort = load(f"id,label,{first},{second}\n{''.join(rows)}".encode(encoding))
    assert list(cohort.blocks["metabolomics"].features) == [first, second]
    assert set(cohort.samples["label"]) == set(labels)
    assert named in codes(cohort)["encoding"].message


@pytest.mark.parametrize("way", [way for way in SAVED if isinstance(SAVED[way], str | bytes)])
def test_a_large_text_is_read_as_a_small_one_is(load, monkeypatch, way):
    expected = load(CLEAN, blocks=BLOCKS)
    for name, value in {"LEAST_ENTRIES": 0, "LEAST_COLUMNS": 0, "PIECE_ENTRIES": 40}.items():
        monkeypatch.setattr(large, name, value)
    monkeypatch.setattr(large, "_MARGIN", 3)
    assert_same(load(SAVED[way], blocks=BLOCKS), expected)
    with pytest.raises(InputError, match="row 9, column 8: 'lost'"):
        load(FRAME.astype(object).mask(FRAME.iloc[7, 7] == FRAME, "lost").to_csv(index=False))
