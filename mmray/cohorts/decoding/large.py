"""Large and wide delimited text, parsed a few lines at a time so that it takes little memory.

Of the text, only the words and the table's margins are kept. Other numbers are spelt from their
values.
"""

import csv
import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmray.cohorts.decoding import values
from mmray.cohorts.decoding.grid import Grid
from mmray.cohorts.decoding.pieces import PIECE_ENTRIES, Piece, in_threads
from mmray.cohorts.decoding.values import ABSENT, EMPTY
from mmray.common.arrays import Array
from mmray.common.files import check_size
from mmray.study.cohort import TableSpec

LEAST_ENTRIES, LEAST_COLUMNS = 2_000_000, 400
_MARGIN = 50
_UNIT_SEPARATOR = "\x1f"


def read(data: bytes, source: str, spec: TableSpec, separator: str) -> Grid | None:
    """Return the grid of a UTF-8 text, or None if its lines are not simply its rows."""
    ends = [found.end() for found in re.finditer(b"\n", data)]
    lines = list(pairwise([0, *ends, *[len(data)] * (not data.endswith(b"\n"))]))
    odd_quotes = b'"' in data and any(data.count(b'"', *line) % 2 for line in lines)
    if odd_quotes or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        return None
    header = max(len(_cells(data, [line], separator).values) for line in lines[:_MARGIN])
    height, width = len(lines), header + 1  # One spare column, for a row that is too long.
    check_size(source, height, header)
    sampled = _cells(data, lines[:: height // 10 + 1], separator).values
    sample = sampled.take(np.arange(0, len(sampled), len(sampled) // 20_000 | 1))
    mark = spec.decimal or values.decimal_mark(sample, separator)
    numbers, kinds = np.empty((height, width)), np.empty((height, width), np.int8)
    step = max(1, PIECE_ENTRIES // width)

    def parse(start: int) -> tuple[Array, pa.Array] | None:
        """Fill in some rows, and return the places and the text of the entries that are kept."""
        rows = slice(start, start + step)
        cells = _cells(data, lines[rows], separator)
        lengths, text = np.diff(cells.offsets.to_numpy()), cells.values
        if lengths.max() > width:
            return None
        text = values.replaced(text, spec.replace) if spec.replace else text
        present = np.arange(width) < lengths[:, None]
        numbers[rows], kinds[rows] = np.nan, ABSENT
        numbers[rows][present], kinds[rows][present] = values.parse(text, mark)
        kept = kinds[rows] > EMPTY
        kept[: max(0, _MARGIN - start)] = kept[:, :_MARGIN] = kept[:, -_MARGIN:] = True
        down, across = np.nonzero(kept & present)
        return (across * height + start + down).astype(np.int32), text.filter(kept[present])

    parts = [part for part in in_threads(parse, range(0, height, step)) if part]
    if len(parts) * step < height:
        return None
    places = np.concatenate([own for own, _ in parts])
    order = np.argsort(places)
    text = pa.concat_arrays([own for _, own in parts]).take(order)
    piece = Piece(source, np.arange(height), range(width), text, spelt=places[order])
    used = width - bool((kinds[:, -1] == ABSENT).all())
    return Grid(numbers, kinds, (1, height), (piece,), np.arange(height), np.arange(used))


def _cells(data: bytes, lines: list[tuple[int, int]], separator: str) -> pa.ListArray:
    """Return the cells of each line, given by where it starts and stops."""
    rows = [data[start:stop].rstrip(b"\r\n") for start, stop in lines]
    if any(b'"' in row for row in rows):
        rows, separator = [_unquoted(row, separator) for row in rows], _UNIT_SEPARATOR
    return pc.split_pattern(pa.array(rows, pa.binary()).view(pa.string()), separator)


def _unquoted(row: bytes, separator: str) -> bytes:
    """Return a line without its quotes, parted by a character that no cell holds."""
    last = row.rfind(b'"') + 1
    tail, parted, rest = row[last:].partition(separator.encode())
    cells = next(csv.reader([(row[:last] + tail).decode()], delimiter=separator))
    plain = (parted + rest).replace(separator.encode(), _UNIT_SEPARATOR.encode())
    return _UNIT_SEPARATOR.join(cells).encode() + plain
