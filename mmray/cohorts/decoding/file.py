"""A file or DataFrame as grids, each decoded once."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import pandas as pd

from mmray.cohorts.decoding import delimited, frames, places, workbook
from mmray.cohorts.decoding.grid import Grid
from mmray.common.files import as_utf8, is_address, read_bytes
from mmray.study.cohort import TableSpec

_START_BYTES = 10_000
_KEPT: dict[str, "File"] = {}


class File:
    """`digest` is the SHA-256 of the bytes and `encoding` that of the text, once they are read."""

    def __init__(self, path: Path | None, spec: TableSpec) -> None:
        self.path, self.spec = path, spec
        self.name = path.name if path else spec.name or "the DataFrame"
        self.digest = self.encoding = ""
        self._sheets: dict[str, Grid] = {}

    @cached_property
    def _data(self) -> bytes:
        if self.path and places.is_elsewhere(self.path):
            return places.fetch(self.path)
        return read_bytes(self.path, delimited.check_length) if self.path else b""

    @cached_property
    def book(self) -> workbook.Sheets | None:
        if not self._data.startswith(workbook.SIGNATURES):
            return None
        with self._hashing():
            return workbook.Sheets(self._data, self.name)

    @cached_property
    def is_text(self) -> bool:
        return bool(self.path) and not (
            self.book or self._data.startswith(frames.PARQUET_SIGNATURE)
        )

    @cached_property
    def utf8(self) -> bytes:
        """The file's text, or nothing if it is not a text file."""
        if not self.is_text:
            return b""
        with self._hashing():
            text, self.encoding = as_utf8(self._data, self.name, self.spec.encoding)
        del self._data
        return text

    @cached_property
    def start(self) -> bytes:
        """The start of the text, where formats leave their marks."""
        return self.utf8[:_START_BYTES]

    @cached_property
    def grid(self) -> Grid:
        """The grid of a file that has no sheets. Its bytes are then let go."""
        if isinstance(self.spec.path, pd.DataFrame):
            return frames.read_frame(self.spec.path, self.name, self.spec)
        if not self.is_text:
            with self._hashing():
                grid = frames.read_parquet(self._data, self.name, self.spec)
            del self._data
            return grid
        _ = self.start
        grid = delimited.read(self.utf8, self.name, self.spec)
        del self.utf8
        return grid

    def sheet(self, name: str) -> Grid:
        assert self.book
        if name not in self._sheets:
            self._sheets[name] = self.book.read(name, self.spec)
        return self._sheets[name]

    @contextmanager
    def _hashing(self) -> Iterator[None]:
        with ThreadPoolExecutor(1) as pool:
            digest = pool.submit(hashlib.sha256, self._data)
            yield
        self.digest = digest.result().hexdigest()


def open_file(spec: TableSpec, folder: Path, keep: bool = False) -> File:
    """Return the file that `spec` names.

    With `keep`, it stays decoded until `forget_files`, so that drafting a study from some files
    and then loading it reads them once.
    """
    if isinstance(spec.path, pd.DataFrame):
        return File(None, spec)
    path = resolved(spec.path, folder)
    key = repr(
        [path.absolute(), _version(path), spec.separator, spec.decimal, spec.encoding, spec.replace]
    )
    file = _KEPT.get(key) or File(path, spec)
    if keep:
        _KEPT[key] = file
    return file


def resolved(path: Path, folder: Path = Path()) -> Path:
    """Return a path that is given from `folder` or from `~`. An address stays as it is."""
    if is_address(path):
        return path
    return folder / (path.expanduser() if path.parts[:1] == ("~",) else path)


def forget_files() -> None:
    _KEPT.clear()


def _version(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns
