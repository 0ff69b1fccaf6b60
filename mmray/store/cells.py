"""Finished cells, as Parquet files that never change and carry their digest in their name."""

import hashlib
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow.fs import FileSelector, FileSystem, LocalFileSystem

from mmray.common.arrays import Array
from mmray.common.errors import InputError, RunError
from mmray.evaluation.records import OK, SCHEMA

REQUESTS_AT_ONCE = 16
"""The requests that a remote store gets at a time, since each one mostly waits."""
_INDEXED = ["series", "permutation", "split", "status"]


class _Entry(NamedTuple):
    """One series' cells in one file: the (permutation, split) of each, and which are ok."""

    file: str
    cells: Array
    ok: Array


def is_remote(address: str) -> bool:
    return "://" in address and not address.startswith("file://")


def _in_one_request(address: str) -> str:
    """PyArrow would upload each small file to S3 in three requests, the last unsafe to repeat."""
    if not address.startswith("s3://"):
        return address
    return f"{address}{'&' if '?' in address else '?'}allow_delayed_open=true"


class Store:
    """`address` is a local folder or a PyArrow file system's URI, such as `s3://bucket/run`.

    A file that is half-written or damaged does not match its name, so its cells count as missing.
    A file that cannot be read just now raises `RunError`: its cells may well be there.
    """

    def __init__(self, address: str | Path) -> None:
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        self._known: set[str] = set()
        self._read = lru_cache(32)(self._read_again)
        self._remote = is_remote(str(address))
        try:
            if "://" in str(address):
                self._files, root = FileSystem.from_uri(_in_one_request(str(address)))
            else:
                self._files, root = LocalFileSystem(), Path(address).absolute().as_posix()
            self._root = root.rstrip("/")
            if not self._remote:
                self._files.create_dir(self._root)
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"The store cannot be opened. {error}") from None
        self.refresh()

    def add(self, cells: pa.Table) -> None:
        """Durable once it returns."""
        sink = pa.BufferOutputStream()
        pq.write_table(cells, sink, compression="zstd", write_statistics=False)
        content = sink.getvalue()
        path = f"{self._root}/{time.time_ns()}-{_digest(content)}.parquet"
        with self._failing("write to"):
            if self._remote:
                with self._files.open_output_stream(path) as stream:
                    stream.write(content)
            else:
                _write_durably(Path(path), content)
        self._index(path, cells)

    def refresh(self) -> None:
        """Take in the files that another process has added."""
        with self._failing("read"):
            listing = self._files.get_file_info(FileSelector(self._root, allow_not_found=True))
        paths = sorted({f.path for f in listing if f.extension == "parquet"} - self._known)
        with ThreadPoolExecutor(REQUESTS_AT_ONCE if self._remote else 1) as pool:
            tables = pool.map(lambda path: self._read_file(path, _INDEXED), paths)
            for path, table in zip(paths, tables, strict=True):
                if table is not None:
                    self._index(path, table)

    def finished(self, key: str) -> Iterator[Array]:
        """The (permutation, split) rows of the series' cells that are ok."""
        return (entry.cells[entry.ok] for entry in self._entries.get(key, ()))

    def cells(self, key: str, wanted: Array | None = None) -> pa.Table:
        """One row per cell, a success before a failure. `wanted` holds (permutation, split)."""
        entries = list(self._entries.get(key, ()))
        if wanted is not None:
            entries = [e for e in entries if np.isin(_codes(e.cells), _codes(wanted)).any()]
        if not entries:
            return SCHEMA.empty_table()
        files = [self._read(entry.file) for entry in entries]
        table = pa.concat_tables(file.filter(pc.equal(file["series"], key)) for file in files)
        codes = _codes(np.concatenate([entry.cells for entry in entries]))
        ok = np.concatenate([entry.ok for entry in entries])
        order = np.lexsort((-np.arange(len(ok)), ~ok, codes))
        rows = order[np.unique(codes[order], return_index=True)[1]]
        return table.take(rows if wanted is None else rows[np.isin(codes[rows], _codes(wanted))])

    def _read_file(self, path: str, columns: list[str] | None = None) -> pa.Table | None:
        with self._failing("read"), self._files.open_input_file(path) as file:
            content = file.read_buffer()
        if not path.endswith(f"-{_digest(content)}.parquet"):
            return None
        return pq.ParquetFile(content).read(columns, use_threads=False)

    def _read_again(self, path: str) -> pa.Table:
        if (table := self._read_file(path)) is None:
            raise RunError(f"{path} was damaged during the run. Run again to redo its cells.")
        return table

    @contextmanager
    def _failing(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(
                f"Cannot {action} the store {self._root}: {error.strerror or error}. Once that is "
                "mended, the same command goes on from here."
            ) from None

    def _index(self, path: str, table: pa.Table) -> None:
        self._known.add(path)
        cells = np.column_stack([table["permutation"].to_numpy(), table["split"].to_numpy()])
        ok = pc.equal(table["status"], OK).to_numpy()
        keys = table["series"].combine_chunks().dictionary_encode()
        for number, key in enumerate(keys.dictionary.to_pylist()):
            own = keys.indices.to_numpy() == number
            self._entries[key].append(_Entry(path, cells[own], ok[own]))


def _codes(cells: Array) -> Array:
    return cells[:, 0].astype(np.int64) << 32 | cells[:, 1]


def _digest(content: pa.Buffer) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _write_durably(path: Path, content: pa.Buffer) -> None:
    try:
        with path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        path.unlink(missing_ok=True)
        raise
