"""A long table of new samples, cut into parts that are each read as a small file of its kind."""

from collections.abc import Iterable, Iterator
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow.parquet import ParquetFile, read_metadata

from mmray.cohorts.decoding.frames import PARQUET_SIGNATURE
from mmray.cohorts.decoding.places import located, parquet_bytes, parquet_dataset
from mmray.cohorts.decoding.workbook import SIGNATURES

PART_ENTRIES = 500_000
FEWEST_ROWS, MOST_ROWS = 500, 25_000
"""The rows of a part. It is checked as a batch, which takes enough rows."""
_LONG = 16
"""A table that fills more parts than this is long."""
_HEAD_BYTES, _LONGEST_QUOTE = 1 << 20, 1000


class Part(NamedTuple):
    """The table's header with some of its `rows`, as the bytes of a file."""

    name: str
    content: bytes
    rows: int


def part_rows(columns: int) -> int:
    return min(max(PART_ENTRIES // max(columns, 1), FEWEST_ROWS), MOST_ROWS)


def parts_needed(path: Path) -> float:
    """Return about how many parts a table fills, or 0 for a file that cannot be cut."""
    with located(path) as (files, info):
        head = _head(files, info)
        if info.is_file and head.startswith(PARQUET_SIGNATURE):
            footer = read_metadata(info.path, filesystem=files)
            return footer.num_rows / part_rows(footer.num_columns)
        if not info.is_file:
            found = parquet_dataset(files, info)
            return found.count_rows() / part_rows(len(found.schema))
    if head.startswith(SIGNATURES) or b"\0" in head or b"\n" not in head:  # Zeros mean UTF-16.
        return 0.0
    return info.size / len(head) * head.count(b"\n") / part_rows(_width(head.partition(b"\n")[0]))


def is_long(path: Path) -> bool:
    return parts_needed(path) > _LONG


def parts(path: Path) -> Iterator[Part]:
    """Yield the parts of a delimited text, a Parquet file or a folder of those, in order."""
    with located(path) as (files, info):
        if _head(files, info).startswith(PARQUET_SIGNATURE):
            yield from arrow_parts(path.name, _row_batches(files, parquet_dataset(files, info)))
        else:
            with BufferedReader(files.open_input_file(info.path), _HEAD_BYTES) as file:
                yield from _text_parts(path.name, file)


def arrow_parts(name: str, tables: Iterable[pa.Table]) -> Iterator[Part]:
    """Yield parts of the tables' rows. A short remainder joins the last part."""
    held: list[pa.Table] = []
    for table in tables:
        held.append(table)
        size = part_rows(table.num_columns)
        while sum(map(len, held)) >= 1.5 * size:
            rows = pa.concat_tables(held, promote_options="permissive")
            yield Part(name, parquet_bytes(rows[:size]), size)
            held = [rows[size:]]
    if left := sum(map(len, held)):
        yield Part(name, parquet_bytes(pa.concat_tables(held, promote_options="permissive")), left)


def _row_batches(files: Any, dataset: Any) -> Iterator[pa.Table]:
    """A dataset's own scanner would read whole row groups ahead, which may be the whole table."""
    from pyarrow.dataset import get_partition_keys

    for one in dataset.get_fragments():
        with ParquetFile(one.path, filesystem=files, buffer_size=1 << 16, pre_buffer=False) as file:
            for batch in file.iter_batches(part_rows(len(dataset.schema)), use_threads=False):
                table = pa.table(batch)
                for column, value in get_partition_keys(one.partition_expression).items():
                    if column not in table.column_names:
                        table = table.append_column(column, pa.repeat(value, len(table)))
                yield table


def _text_parts(name: str, file: BufferedReader) -> Iterator[Part]:
    header = b"".join(_lines(file, 1))
    size = part_rows(_width(header))
    lines = _lines(file, size)
    while lines:
        following = _lines(file, size)
        if len(following) < size / 2:
            lines, following = lines + following, []
        yield Part(name, b"".join([header, *lines]), len(lines))
        lines = following


def _lines(file: BufferedReader, count: int) -> list[bytes]:
    """Return so many lines, and any more that it takes to close a quoted entry."""
    lines = list(islice(file, count))
    quotes = sum(line.count(b'"') for line in lines)
    while quotes % 2 and len(lines) < count + _LONGEST_QUOTE and (line := file.readline()):
        lines.append(line)
        quotes += line.count(b'"')
    return lines


def _head(files: Any, info: Any) -> bytes:
    if not info.is_file:
        return PARQUET_SIGNATURE
    with files.open_input_file(info.path) as file:
        return file.read(_HEAD_BYTES)


def _width(header: bytes) -> int:
    return 1 + max(map(header.count, b"\t;,|"))
