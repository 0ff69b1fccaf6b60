"""Decoding of CSV, TSV and other delimited text."""

import csv
import io
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mmray.cohorts.decoding import large
from mmray.cohorts.decoding.grid import Grid
from mmray.cohorts.decoding.pieces import Piece, in_threads, piece_columns, pieces_of_rows
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.files import MAX_COLUMNS, MAX_ENTRIES, check_size
from mmray.study.cohort import TableSpec

_SEPARATORS = "\t;,|"
_CHUNK = 1 << 22


def read(data: bytes, source: str, spec: TableSpec) -> Grid:
    """Return the grid of a delimited text, given as UTF-8."""
    if not data or data.isspace():
        raise InputError(f"{source} is empty.")
    try:
        separator, width = _layout(data, spec.separator or _SEPARATORS)
        if width < 2:
            raise InputError(
                f"{source} has no columns parted by commas, semicolons or tabs. Check that it is "
                "the table, or give `separator`."
            )
        lines = data.count(b"\n" if b"\n" in data else b"\r")
        check_size(source, lines, width)
        is_large = width >= large.LEAST_COLUMNS and lines * width >= large.LEAST_ENTRIES
        if is_large and (grid := large.read(data, source, spec, separator)):
            return grid
        table, odd = _split(data, separator, width)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(
            f"{source} cannot be split into cells ({str(error)[:120]}). Look for an unclosed quote."
        ) from None
    rows = np.delete(np.arange(table.num_rows + len(odd)), list(odd))
    pieces = pieces_of_rows(source, odd) + _pieces(source, rows, table)
    del table
    pa.default_memory_pool().release_unused()
    if len(rows) + len(odd) < lines:
        _refuse_swallowed_rows(pieces, separator, width)
    return Grid.of(pieces, spec, separator)


def _pieces(source: str, rows: Array, table: pa.Table) -> list[Piece]:
    def piece(columns: range) -> Piece:
        chunks = [chunk for at in columns for chunk in table.column(at).chunks]
        return Piece(source, rows, columns, pa.concat_arrays(chunks))

    return in_threads(piece, piece_columns(range(table.num_columns if len(rows) else 0), len(rows)))


def _refuse_swallowed_rows(pieces: list[Piece], separator: str, width: int) -> None:
    """Refuse a quoted entry that holds whole rows: its quote was never closed."""
    for piece in pieces:
        long = pc.greater_equal(pc.count_substring(piece.text, separator), width - 1)
        found = pc.index(pc.and_(long, pc.match_substring(piece.text, "\n")), True).as_py()
        if found >= 0:
            row = piece.rows[found % len(piece.rows)] + 1
            raise InputError(f'{piece.source}, row {row} has an unclosed quote ("). Remove it.')


def check_length(path: Path) -> None:
    """Refuse a text file with too many entries, holding only a little of it at a time."""
    size = path.stat().st_size
    if size < MAX_ENTRIES or path.suffix.lower() in (".xlsx", ".xls", ".xlsb", ".ods", ".parquet"):
        return
    with path.open("rb") as file:
        head = file.read(_CHUNK)
        _, width = _layout(head, _SEPARATORS)
        lines = head.count(b"\n")
        if size * lines / len(head) * width > MAX_ENTRIES / 2 or width > MAX_COLUMNS:
            lines += sum(chunk.count(b"\n") for chunk in iter(partial(file.read, _CHUNK), b""))
            check_size(path.name, lines, width)


def _layout(data: bytes, separators: str) -> tuple[str, int]:
    """Return the separator that gives the most of the first rows one width, and that width."""
    stream = io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline="")
    lines: list[str] = []
    size = 0
    for line in islice(filter(str.strip, stream), 200):
        lines.append(line)
        size += len(line)
        if size > 30_000 and len(lines) > 4:
            break
    best = (0, False, 1), separators[0]
    for separator in (own for own in separators if any(own in line for line in lines)):
        widths = Counter[int]()
        # A wrong separator or an unclosed quote may give a cell that is too long for `csv`.
        with suppress(csv.Error):
            widths.update(len(row) for row in csv.reader(lines, delimiter=separator))
        del widths[1]
        for width, count in widths.items():
            best = max(best, ((count, separator == "\t", width), separator))
    return best[1], best[0][2]


def _split(data: bytes, separator: str, width: int) -> tuple[pa.Table, dict[int, list[str]]]:
    """Return the rows that have `width` entries, and the others by their position."""
    odd: list[pa.csv.InvalidRow] = []

    def set_apart(row: pa.csv.InvalidRow) -> str:
        odd.append(row)
        return "skip"

    def attempt(threads: bool) -> pa.Table:
        return pa.csv.read_csv(
            pa.py_buffer(data),
            pa.csv.ReadOptions(
                column_names=list(map(str, range(width))),
                use_threads=threads,
                block_size=max(1 << 22, width << 11),
            ),
            pa.csv.ParseOptions(
                delimiter=separator,
                ignore_empty_lines=False,
                newlines_in_values=b'"' in data,
                invalid_row_handler=None if threads else set_apart,
            ),
            pa.csv.ConvertOptions(default_column_type=pa.string(), check_utf8=False),
        )

    try:
        return attempt(threads=True), {}
    except pa.ArrowInvalid:
        table = attempt(threads=False)  # Arrow numbers the odd rows only on one thread.
    return table, {row.number - 1: next(csv.reader([row.text], delimiter=separator)) for row in odd}
