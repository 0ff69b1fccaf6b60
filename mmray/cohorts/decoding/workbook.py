"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum

from mmray.cohorts.decoding.grid import Grid
from mmray.cohorts.decoding.pieces import Piece
from mmray.common.errors import InputError
from mmray.common.files import MAX_BYTES, MAX_ENTRIES, check_size
from mmray.study.cohort import TableSpec

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


class Sheets:
    def __init__(self, data: bytes, source: str) -> None:
        self._source = source
        with self._refusing():
            if data.startswith(SIGNATURES[0]):
                _check_extent(data, source)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = self._book.sheets_metadata
        self.sheets = [sheet.name for sheet in sheets if sheet.typ == SheetTypeEnum.WorkSheet]

    def read(self, name: str, spec: TableSpec) -> Grid:
        source = f"{self._source}, sheet {name}"
        with self._refusing():
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
            check_size(source, *(end + 1 for end in sheet.end or (0, 0)))
            grid = np.array(sheet.to_python(skip_empty_area=False), object, ndmin=2)
        entries = grid.T.ravel()
        is_number = np.frompyfunc(type, 1, 1)(entries) == float  # noqa: E721
        stored = np.full(len(entries), np.nan)
        stored[is_number] = entries[is_number]
        words = pa.array(list(map(str, entries[~is_number])), pa.string())
        text = words.take(pa.array(np.cumsum(~is_number) - 1, mask=is_number))
        height, width = grid.shape
        return Grid.of([Piece(source, np.arange(height), range(width), text, stored)], spec)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except (InputError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in calamine is not an `Exception`.
            raise InputError(
                f"{self._source} is not a readable workbook ({error}). Save it again as .xlsx, "
                "without a password."
            ) from None


def _check_extent(data: bytes, source: str) -> None:
    """Refuse a sheet that is too large, before calamine holds its whole rectangle."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > 2 * MAX_BYTES:
            raise InputError(f"{source} unpacks to over {2 * MAX_BYTES / 1e9:g} GB, the limit.")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as part:
                    extent = _EXTENT.search(part.read(4096))
                if extent:
                    width = sum((code - 64) * 26**at for at, code in enumerate(extent[1][::-1]))
                    if int(extent[2]) * width > MAX_ENTRIES:
                        corner = (extent[1] + extent[2]).decode()
                        raise InputError(
                            f"A sheet of {source} reaches to cell {corner}, past the limit of "
                            f"{MAX_ENTRIES:,} cells. Delete the rows and columns outside the "
                            "table, or save it as CSV."
                        )
