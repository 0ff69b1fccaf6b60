"""All tables as one Excel workbook.

XlsxWriter makes the file with its headers, widths and filters. Over the cells of a default run it
would take longer than the rest of the run (`python -m experiments.benchmarks report`), so the rows'
XML is joined column-wise by Arrow and put into its sheets.
Text is written as inline strings, which a spreadsheet never reads as formulas.
"""

import re
from collections.abc import Iterator, Mapping
from html import escape
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mmray.store.writing import written

MOST_ROWS = 1_048_575
"""What a sheet holds below its header."""
MOST_ROWS_OF_FITS = 50_000
"""A longer table with rows for each split is slow to write and to open, and is read by programs."""
_LONGEST_TEXT, _LONGEST_NAME, _ROWS_AT_ONCE = 32_767, 31, 20_000
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_NOT_PLAIN = "[^ -~]|[&<>]|_x"
_BEFORE_TEXT, _AFTER_TEXT = '<c t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>"


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> Path:
    """A sheet for each table, after one that lists them. Too long a table is only listed."""
    held = {name: table for name, table in tables.items() if gets_a_sheet(table)}
    contents = pd.DataFrame(
        [
            (name, len(table), name[:_LONGEST_NAME] if name in held else f"see tables/{name}.csv")
            for name, table in tables.items()
        ],
        columns=["table", "rows", "sheet"],
    )
    sheets = {"contents": contents} | held
    parts = {f"xl/worksheets/sheet{n}.xml": table for n, table in enumerate(sheets.values(), 1)}
    with (
        ZipFile(_headers(sheets)) as empty,
        written(path) as draft,
        ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as to,
    ):
        for name in empty.namelist():
            with to.open(name, "w") as part:
                top, end, rest = empty.read(name).partition(b"</sheetData>")
                # The stated extent is that of the header alone, and some readers believe it.
                part.write(re.sub(rb"<dimension [^>]*>", b"", top))
                part.writelines(_rows(parts[name]) if name in parts else ())
                part.write(end + rest)
    return path


def gets_a_sheet(table: pd.DataFrame) -> bool:
    return len(table) <= (MOST_ROWS_OF_FITS if "split" in table else MOST_ROWS)


def _headers(sheets: Mapping[str, pd.DataFrame]) -> BytesIO:
    from xlsxwriter import Workbook

    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True, "bottom": 1})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name[:_LONGEST_NAME])
            for place, (header, column) in enumerate(table.head(50).items()):
                sheet.write_string(0, place, str(header), bold)
                longest = max(len(str(value)) for value in [f"{header}__", *column.tolist()])
                sheet.set_column(place, place, min(longest + 2, 60))
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
    return file


def _rows(table: pd.DataFrame) -> Iterator[bytes]:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        columns = (_cells(column) for _, column in table[start : start + _ROWS_AT_ONCE].items())
        rows = pc.binary_join_element_wise("<row>", *columns, "</row>", "")
        yield pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "")[0].as_buffer()


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":
        numbers = column.to_numpy(float, na_value=np.nan)
        digits = pa.array(numbers, mask=~np.isfinite(numbers)).cast(pa.string())
        return pc.binary_join_element_wise("<c><v>", digits, "</v></c>", "").fill_null("<c/>")
    codes, distinct = pd.factorize(column)
    cells = _texts(distinct) if distinct.dtype == "str" else _each(distinct)
    return cells.take(pa.array(codes, mask=codes < 0)).fill_null("<c/>")


def _texts(values: pd.Index) -> pa.Array:
    """Most text needs no escaping, and so no loop."""
    text = pa.array(values.to_numpy(object), pa.string())
    odd = pc.match_substring_regex(text, _NOT_PLAIN).to_numpy(zero_copy_only=False)
    odd |= pc.utf8_length(text).to_numpy() > _LONGEST_TEXT
    plain = pc.binary_join_element_wise(_BEFORE_TEXT, text, _AFTER_TEXT, "")
    return pc.replace_with_mask(plain, odd, _each(values[odd]))


def _each(values: pd.Index) -> pa.Array:
    return pa.array([_cell(value) for value in values.tolist()], pa.string())


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return f'<c t="b"><v>{value:d}</v></c>'
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)[:_LONGEST_TEXT])
    return _BEFORE_TEXT + escape(text, False) + _AFTER_TEXT
