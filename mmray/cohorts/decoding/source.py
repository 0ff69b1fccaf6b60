"""One table of a study: its file, the sheet that is meant, and what is known to be in it."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property
from pathlib import Path

from mmray.cohorts.decoding.file import open_file
from mmray.cohorts.decoding.grid import Grid
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.files import as_written
from mmray.common.names import bare, fold, listed, match_name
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
        self.ids = list(ids)
        self.encodings: dict[str, str] = {}  # Of the text files that were read, by name.
        self.file = open_file(spec, folder)
        self.path, self.name = self.file.path, self.file.name

    def beside(self, name: str) -> "Source":
        """Return another file of the same data set."""
        spec = self.spec.model_copy(update={"header": None, "names": None, "sheet": None})
        path = Path(self.spec.path).with_name(name)
        other = Source(spec.model_copy(update={"path": path}), self.folder, self.hashes)
        other.encodings = self.encodings
        return other

    def on_sheet(self, sheet: str) -> "Source":
        """Return a sheet of the same workbook."""
        other = copy(self)
        other.spec = self.spec.model_copy(update={"sheet": sheet})
        for derived in ("grid", "head", "words", "_corner", "sheet"):
            vars(other).pop(derived, None)
        return other

    @property
    def sheets(self) -> list[str]:
        return self.file.book.sheets if self.file.book else []

    @property
    def title(self) -> str:
        """The table's name in a message: the file, and the sheet where there are several."""
        return f"{self.name}, sheet {self.sheet}" if len(self.sheets) > 1 else self.name

    @property
    def text(self) -> str:
        text = self.file.utf8.decode()
        self._note_reading()
        return text

    @cached_property
    def grid(self) -> Grid:
        """The grid of the file, or of the sheet that is meant."""
        if self.spec.sheet and not self.file.book:
            raise InputError(f"{self.name} is not a workbook, so it has no sheets: remove `sheet`.")
        grid = self.file.sheet(self.sheet) if self.file.book else self.file.grid
        self._note_reading()
        return grid

    @cached_property
    def head(self) -> list[list[str]]:
        """The words of the top left corner, folded."""
        return [list(map(fold, row)) for row in self._corner[:, :60]]

    @cached_property
    def words(self) -> list[str]:
        """Each of the first rows' words as `bare` spells them, one to a line, to find marks in."""
        return ["\n".join(map(bare, filter(None, row))) for row in self._corner.tolist()]

    @cached_property
    def _corner(self) -> Array:
        return self.grid[:HEAD_ROWS, :200].text(numbers=False)

    @cached_property
    def sheet(self) -> str:
        """The sheet that the study names, or else the only one that can be meant."""
        if self.spec.sheet:
            return match_name(self.spec.sheet, self.sheets, "sheet", self.name)
        names = self.sheets
        for test in (self.is_table, self._holds_wanted, "Data".__eq__):
            if len(names) > 1:
                names = list(filter(test, names)) or names
        if len(names) != 1:
            raise InputError(
                f"{self.name} has the sheets {listed(names)}. Name one as `sheet`, "
                f"as in `table: {{path: {self.name}, sheet: ...}}`."
            )
        return names[0]

    def is_table(self, sheet: str) -> bool:
        """Return whether a sheet holds data rather than notes."""
        return bool((self.file.sheet(sheet).filled.sum(axis=1) > 1).sum() > 2)

    def _holds_wanted(self, sheet: str) -> bool:
        head = self.file.sheet(sheet)[:HEAD_ROWS, :500].text().ravel()
        return self.wanted <= set(map(fold, set(head)))

    def _note_reading(self) -> None:
        if self.file.encoding:
            self.encodings[self.name] = self.file.encoding
        if self.path:
            self.hashes[as_written(Path(self.spec.path))] = self.file.digest
