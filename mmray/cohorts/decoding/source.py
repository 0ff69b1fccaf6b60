"""A file or DataFrame, opened once however many readers ask for it."""

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import pandas as pd

from mmray.cohorts.decoding import delimited, frames, workbook
from mmray.cohorts.decoding.grid import Grid
from mmray.common.errors import InputError
from mmray.common.files import as_utf8, read_bytes
from mmray.common.names import fold, listed, match_name
from mmray.study.cohort import TableSpec

HEAD_ROWS = 50
"""How far down a header is looked for."""


class Source:
    """`hashes` gains the SHA-256 of each file that is read. The names of `wanted` columns and
    the `ids` of samples already known tell the sheet, the header and the orientation."""

    def __init__(
        self,
        spec: TableSpec,
        folder: Path,
        hashes: dict[str, str],
        wanted: Iterable[str | None] = (),
        ids: Iterable[str] = (),
    ) -> None:
        self.spec, self.folder, self.hashes = spec, folder, hashes
        self.wanted = {fold(name) for name in (*wanted, spec.names_column) if name}
        self.ids = set(map(fold, ids))
        self.frame = spec.path if isinstance(spec.path, pd.DataFrame) else None
        self.path = None if isinstance(spec.path, pd.DataFrame) else folder / _at_home(spec.path)
        self.name = self.path.name if self.path else spec.name or "the DataFrame"
        self._sheets: dict[str, Grid] = {}

    def beside(self, name: str) -> "Source":
        """Return another file of the same data set."""
        spec = self.spec.model_copy(update={"header": None, "names": None, "sheet": None})
        path = Path(self.spec.path).with_name(name)
        return Source(spec.model_copy(update={"path": path}), self.folder, self.hashes)

    @cached_property
    def data(self) -> bytes:
        return read_bytes(self.path, delimited.check_length) if self.path else b""

    @cached_property
    def book(self) -> workbook.Workbook | None:
        if not self.data.startswith(workbook.SIGNATURES):
            return None
        return workbook.Workbook(self.data, self.name)

    @property
    def is_text(self) -> bool:
        return bool(self.path) and not self.data.startswith(
            (*workbook.SIGNATURES, frames.PARQUET_SIGNATURE)
        )

    @cached_property
    def utf8(self) -> bytes:
        """The file's text, or nothing if it is not a text file."""
        if not self.is_text:
            return b""
        with self._hashing():
            return as_utf8(self.data, self.name, self.spec.encoding)

    @cached_property
    def grid(self) -> Grid:
        """The grid of the file, or of the sheet that is meant."""
        if self.book:
            return self.sheet(self.sheet_name)
        if self.spec.sheet:
            raise InputError(f"{self.name} is not a workbook, so it has no sheets: remove `sheet`.")
        if self.frame is not None:
            return frames.read_frame(self.frame, self.name, self.spec)
        if self.is_text:
            return delimited.read(self.utf8, self.name, self.spec)
        with self._hashing():
            return frames.read_parquet(self.data, self.name, self.spec)

    @cached_property
    def head(self) -> list[list[str]]:
        """The top left corner, folded, where formats leave their marks."""
        return [list(map(fold, row)) for row in self.grid[:HEAD_ROWS, :60].text(numbers=False)]

    def sheet(self, name: str) -> Grid:
        assert self.book
        name = match_name(name, self.book.sheets, "sheet", self.name)
        if name not in self._sheets:
            with self._hashing():
                self._sheets[name] = self.book.read(name, self.spec)
        return self._sheets[name]

    @cached_property
    def likely_sheets(self) -> list[str]:
        assert self.book
        names = [self.spec.sheet] if self.spec.sheet else self.book.sheets
        for test in (self._is_table, self._holds_wanted, ("Data", "OrigScale").__contains__):
            if len(names) > 1:
                names = list(filter(test, names)) or names
        return names

    @property
    def sheet_name(self) -> str:
        if len(self.likely_sheets) != 1:
            raise InputError(
                f"{self.name} has the sheets {listed(self.likely_sheets)}. Name one as `sheet`, "
                f"as in `table: {{path: {self.name}, sheet: ...}}`."
            )
        return self.likely_sheets[0]

    def _is_table(self, sheet: str) -> bool:
        """Return whether a sheet holds data rather than notes."""
        return bool((self.sheet(sheet).filled.sum(axis=1) > 1).sum() > 2)

    def _holds_wanted(self, sheet: str) -> bool:
        head = self.sheet(sheet)[:HEAD_ROWS, :500].text().ravel()
        return self.wanted <= set(map(fold, set(head)))

    @contextmanager
    def _hashing(self) -> Iterator[None]:
        with ThreadPoolExecutor(1) as pool:
            digest = pool.submit(hashlib.sha256, self.data)
            yield
        self.hashes[Path(self.spec.path).as_posix()] = digest.result().hexdigest()


def _at_home(path: Path) -> Path:
    return path.expanduser() if path.parts[:1] == ("~",) else path
