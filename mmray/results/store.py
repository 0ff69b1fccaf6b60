"""Finished cells, as Parquet files that appear whole and never change."""

import os
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow.fs import FileSelector, FileSystem, LocalFileSystem

from mmray.dataset import Array
from mmray.evaluation.records import OK, SCHEMA


class _Entry(NamedTuple):
    """One series' cells in one file: the (permutation, split) of each, and which are ok."""

    file: str
    cells: Array
    ok: Array


class Store:
    """`address` is a local folder or a PyArrow file system's URI, such as `s3://bucket/run`."""

    def __init__(self, address: str | Path) -> None:
        local = "://" not in str(address)
        self._files, self._root = (
            (LocalFileSystem(), Path(address).absolute().as_posix())
            if local
            else FileSystem.from_uri(str(address))
        )
        if local:
            self._files.create_dir(self._root)
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        self._known: set[str] = set()
        self._read = lru_cache(32)(self._read_file)
        self.refresh()

    def add(self, cells: pa.Table) -> None:
        """Durable once it returns."""
        path = f"{self._root}/{time.time_ns()}-{uuid.uuid4().hex[:8]}.parquet"
        options = {"compression": "zstd", "write_page_checksum": True, "write_statistics": False}
        if isinstance(self._files, LocalFileSystem):
            partial = Path(path).with_suffix(".partial")
            with partial.open("wb") as file:
                pq.write_table(cells, file, **options)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        else:
            pq.write_table(cells, path, filesystem=self._files, **options)
        self._index(path, cells)

    def refresh(self) -> None:
        """Take in the files that another process has added."""
        listing = self._files.get_file_info(FileSelector(self._root, allow_not_found=True))
        for path in sorted({f.path for f in listing if f.extension == "parquet"} - self._known):
            try:
                self._index(path, self._read_file(path))
            except (pa.ArrowInvalid, OSError):
                self._known.add(path)  # A damaged file's cells count as missing, and are redone.

    def finished(self, key: str) -> Iterator[Array]:
        """The (permutation, split) rows of the series' cells that are ok."""
        return (entry.cells[entry.ok] for entry in self._entries.get(key, ()))

    def cells(self, key: str, wanted: Array | None = None) -> pa.Table:
        """One row per cell, a success before a failure. `wanted` holds (permutation, split)."""
        entries = self._entries.get(key, [])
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

    def _read_file(self, path: str) -> pa.Table:
        with self._files.open_input_file(path) as file:
            return pq.ParquetFile(file, page_checksum_verification=True).read(use_threads=False)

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
