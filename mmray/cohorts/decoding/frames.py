"""DataFrames and Parquet files, whose columns have types of their own."""

from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa

from mmray.cohorts.decoding.grid import Grid
from mmray.cohorts.decoding.pieces import Piece, piece_columns, pieces_of_rows, spell_number
from mmray.common.errors import InputError
from mmray.common.files import check_size
from mmray.study.cohort import TableSpec

PARQUET_SIGNATURE = b"PAR1"


def read_parquet(data: bytes, source: str, spec: TableSpec) -> Grid:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        check_size(source, file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{source} is not a readable Parquet file ({error}).") from None
    return read_frame(frame, source, spec)


def read_frame(frame: pd.DataFrame, source: str, spec: TableSpec) -> Grid:
    """The column names are row 1. An index that is named or holds text is the first column."""
    check_size(source, *frame.shape)
    if any(name is not None for name in frame.index.names) or frame.index.dtype.kind != "i":
        names = ["" if name is None else name for name in frame.index.names]
        index = frame.index.to_frame().set_axis(names, axis=1).reset_index(drop=True)
        frame = pd.concat([index, frame.reset_index(drop=True)], axis=1)
    pieces = pieces_of_rows(source, {0: [_spell(name) for name in frame.columns]})
    rows = np.arange(1, len(frame) + 1)
    start = 0
    for kind, run in groupby(dtype.kind for dtype in frame.dtypes):
        stop = start + len(list(run))
        for columns in piece_columns(range(start, stop), len(frame)):
            part = frame.iloc[:, columns.start : columns.stop]
            stored = part.to_numpy(float, na_value=np.nan).T.ravel() if kind in "fiu" else None
            if stored is not None and (kind == "f" or not (abs(stored) >= 2**53).any()):
                pieces.append(Piece(source, rows, columns, None, stored))
            else:
                text = pa.concat_arrays([_text(column) for _, column in part.items()])
                pieces.append(Piece(source, rows, columns, text))
        start = stop
    return Grid.of(pieces, spec)


def _text(column: pd.Series) -> pa.Array:
    if not isinstance(column.dtype, pd.StringDtype):
        return pa.array([_spell(entry) for entry in column.astype(object)], pa.string())
    return pa.table({"": column})[0].cast(pa.string()).combine_chunks().fill_null("")


def _spell(entry: object) -> str:
    if isinstance(entry, float):
        return spell_number(float(entry))
    return "" if entry is None or entry is pd.NA or entry is pd.NaT else str(entry)
