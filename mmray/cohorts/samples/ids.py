"""Sample ids: checking them, matching them across tables, and making them where there are none."""

import hashlib
from collections import Counter
from collections.abc import Iterable

import numpy as np

from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.decoding.values import BELOW
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.names import fold


def partners(ids: Iterable[str], others: Iterable[str]) -> Array:
    """Return each id's position in `others`, or -1.

    `001` finds `1`, and `s1` finds `S1`, only where neither side has a second such spelling.
    """
    ids, others = list(ids), list(others)
    exact = {name: position for position, name in enumerate(others) if name}
    found = np.array([exact.get(name, -1) for name in ids], int)
    if (found < 0).any():
        keys, other_keys = [fold(name) for name in ids], [fold(name) for name in others]
        counts = Counter(keys) + Counter(other_keys)
        loose = {key: at for at, key in enumerate(other_keys) if key and counts[key] == 2}
        for position in np.flatnonzero(found < 0):
            found[position] = loose.get(keys[position], -1)
    return found


def refuse_repeats(table: Table, column: int, ids: Array | None = None) -> None:
    first: dict[str, int] = {}
    for row, name in enumerate(table.text(column) if ids is None else ids):
        if name and first.setdefault(name, row) != row:
            raise InputError(
                f"The id {name!r} is given twice: in {table.grid.place(first[name], column)} and "
                f"in {table.grid.place(row, column)}. Each sample needs its own. For repeated "
                "measures, name a column of sample ids as `id` and this one as `group`; for "
                "stacked tables that number their samples alike, give each an `id_prefix`."
            )


def ids_from_content(table: Table, label: int | None) -> Array:
    """Return a hash of each row's contents as its id. Identical rows are numbered by label."""
    grid = table.grid[ALL, [at for at in range(len(table.headers)) if at != label]]
    numbers = np.nan_to_num(grid.numbers, nan=np.inf)
    words = grid[ALL, np.flatnonzero((grid.kinds > BELOW).any(axis=0))].text()
    digests = [
        hashlib.sha256(row.tobytes() + "|".join(map(fold, text)).encode()).hexdigest()[:12]
        for row, text in zip(numbers, words, strict=True)
    ]
    labels = [""] * len(table) if label is None else [fold(name) for name in table.text(label)]
    ids, seen = np.empty(len(table), object), Counter[str]()
    for row in sorted(range(len(table)), key=labels.__getitem__):
        seen[digests[row]] += 1
        ids[row] = f"row-{digests[row]}" + f"-{seen[digests[row]]}" * (seen[digests[row]] > 1)
    return ids
