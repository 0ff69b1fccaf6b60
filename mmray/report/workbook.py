"""All tables as one Excel workbook. Text is written as text, never as a formula."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from xlsxturbo import dfs_to_xlsx

from mmray.store.writing import written

MOST_ROWS = 1_048_575
"""The rows that a sheet holds below its header."""
MOST_ROWS_OF_FITS = 50_000
"""A longer table with rows for each split is slow to write and to open, and is read by programs."""
_LONGEST_TEXT, _LONGEST_NAME = 32_767, 31
_HEADER: dict[str, Any] = {
    "header_format": {"bold": True},
    "freeze_panes": True,
    "autofilter": True,
}


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> Path:
    """Write a sheet for each table, after one that lists them. Too long a table is only listed."""
    held = {name: table for name, table in tables.items() if gets_a_sheet(table)}
    listed = [
        (name, len(table), name[:_LONGEST_NAME] if name in held else f"see tables/{name}.csv")
        for name, table in tables.items()
    ]
    sheets = {"contents": pd.DataFrame(listed, columns=["table", "rows", "sheet"])} | held
    prepared = [_sheet(name, table) for name, table in sheets.items()]
    with written(path) as draft, draft.open("wb") as file:
        try:
            dfs_to_xlsx(prepared, file, constant_memory=True, compression_level=2, **_HEADER)
        except (Exception, KeyboardInterrupt):
            raise
        except BaseException as panic:  # Rust's, when the temporary folder is full.
            raise OSError(str(panic)) from None
    return path


def gets_a_sheet(table: pd.DataFrame) -> bool:
    return len(table) <= (MOST_ROWS_OF_FITS if "split" in table else MOST_ROWS)


def _sheet(name: str, table: pd.DataFrame) -> tuple[pd.DataFrame, str, Any]:
    """Return the table with its text cut to what Excel holds, its sheet's name and its widths."""
    widths, cut = {}, {}
    for place, (header, column) in enumerate(table.items()):
        longest = max(len(str(value)) for value in [f"{header}__", *column[:50].tolist()])
        widths[place] = min(longest + 2, 60)
        if column.dtype == "str" and column.str.len().max() > _LONGEST_TEXT:
            cut[str(header)] = column.str[:_LONGEST_TEXT]
    return table.assign(**cut), name[:_LONGEST_NAME], {"column_widths": widths}
