"""The record of a finished cell, and its form in Arrow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgpack
import numpy as np
import pyarrow as pa

from mmray.common.arrays import Array, ArrayTable

OK = "ok"
SCHEMA = pa.schema(
    [
        ("series", pa.string()),
        ("split", pa.int32()),
        ("permutation", pa.int32()),
        ("status", pa.string()),
        ("seconds", pa.float32()),
        ("fits", pa.int32()),
        ("scores", pa.binary()),
        ("evidence", pa.large_binary()),
        ("kept", pa.large_binary()),
    ]
)
SCORE, EVIDENCE = np.float64, np.float32


@dataclass
class Cell:
    """`status` is `ok` or why not. `scores` has one value per metric, `evidence` one per feature.

    Under permuted labels that is all, but for a member's `out_of_fold` and `predictions`. The
    `arrays` of a real cell are listed where they are made, in `evaluation.explanations`.
    """

    series: str
    split: int
    permutation: int
    status: str = OK
    seconds: float = 0.0
    fits: int = 0
    scores: Array = field(default_factory=lambda: np.empty(0))
    evidence: Array = field(default_factory=lambda: np.empty(0))
    arrays: dict[str, Array] = field(default_factory=dict)
    tables: dict[str, ArrayTable] = field(default_factory=dict)


def to_arrow(cells: Sequence[Cell]) -> pa.Table:
    plain = [[getattr(cell, name) for cell in cells] for name in SCHEMA.names[:6]]
    scores = [cell.scores.astype(SCORE).tobytes() for cell in cells]
    evidence = [cell.evidence.astype(EVIDENCE).tobytes() for cell in cells]
    kept = [msgpack.packb([cell.arrays, cell.tables], default=_packed) for cell in cells]
    return pa.table([*plain, scores, evidence, kept], SCHEMA)


def from_arrow(table: pa.Table) -> list[Cell]:
    return [
        Cell(  # type: ignore[call-arg]
            *plain,
            np.frombuffer(scores, SCORE).copy(),
            np.frombuffer(evidence, EVIDENCE).astype(np.float64),
            *msgpack.unpackb(kept, ext_hook=_unpacked),
        )
        for *plain, scores, evidence, kept in zip(*table.to_pydict().values(), strict=True)
    ]


def _packed(values: Any) -> msgpack.ExtType:
    array = np.asarray(values)
    array = array.astype(str) if array.dtype == object else array
    return msgpack.ExtType(0, msgpack.packb([array.dtype.str, array.shape, array.tobytes()]))


def _unpacked(code: int, data: bytes) -> Array:
    dtype, shape, values = msgpack.unpackb(data)
    return np.frombuffer(values, dtype).reshape(shape).copy()
