"""CSV files in which users' text stays text when a spreadsheet opens them."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from mmray.store.writing import written

_FORMULA = r"^(\s*[=@]|[\t\r]|\s*[+-].*[^0-9.])"


def write_csv(table: pa.Table, path: Path, append: bool = False) -> None:
    """Write a table, or `append` its rows. Text that would be read as a formula gets an apostrophe
    in front."""
    names = _inert(pa.array(table.column_names, pa.string())).to_pylist()
    inert = pa.table([_inert(column) for column in table.columns], names)
    with path.open("ab" if append else "wb") as file:
        if not append:
            file.write("\ufeff".encode())  # Excel needs this mark to read UTF-8.
        csv.write_csv(inert, file, csv.WriteOptions(include_header=not append))


def _inert(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if column.type not in (pa.string(), pa.large_string()):
        return column
    if not pc.any(pc.match_substring_regex(column.unique(), _FORMULA)).as_py():
        return column
    return pc.replace_substring_regex(column, _FORMULA, r"'\1", max_replacements=1)


def save_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame whole or not at all."""
    with written(path) as draft:
        write_csv(pa.Table.from_pandas(frame, preserve_index=False), draft)
