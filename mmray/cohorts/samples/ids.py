"""Sample ids: checking them, matching them across tables, and making them where there are none."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

import numpy as np

from mmray.cohorts.columns.roles import row_roles
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.decoding.values import BELOW
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.names import file_stem, fold

_QUANTITY = re.compile(
    r"^(datafile|(norm\W*)?area)\W+(?=.*\.)|\W(peak|total)\W(area|height)$|(?<=\.raw)\W+F\d+\W?$",
    re.IGNORECASE,
)
_SAFE_IN_R = re.compile(r"[\w.]+")
_NUMBER = re.compile(r"[\d.,eE+-]+")
_POSITION = re.compile(r"[A-Z]{0,2}\d+|(?<![A-Za-z])[A-Z](?![A-Za-z])")  # As of a run or a well
_WORD_EDGE = re.compile(r"[\W_]+")


def partners(ids: Iterable[str], others: Iterable[str]) -> Array:
    """Return each id's position in `others`, or -1.

    An id that is not there as typed is matched more and more loosely, but only one to one: `001`
    finds `1`, `s1` finds `S1`, and `01-a` finds `X01.a` or `01-a.mzML Peak area`.
    """
    ids, others = list(ids), list(others)
    exact = {name: position for position, name in enumerate(others) if name}
    found = np.array([exact.get(name, -1) for name in ids], int)
    for key_of in (fold, _as_r_writes, lambda name: fold(_stem(name)), _stem_as_r_writes):
        if (found >= 0).sum() in (len(ids) - ids.count(""), len(exact)):
            break
        keys, other_keys = list(map(key_of, ids)), list(map(key_of, others))
        counts, taken = Counter(keys + other_keys), set(found.tolist())
        loose = {key: at for at, key in enumerate(other_keys) if key and counts[key] == 2}
        for position in np.flatnonzero(found < 0):
            if (at := loose.get(keys[position], -1)) not in taken and at >= 0:
                plain = [fold(_stem(name)) for name in (ids[position], others[at])]
                # `P1+` and `P1-` are alike only to R, and neither is R's spelling.
                if plain[0] == plain[1] or any(map(_SAFE_IN_R.fullmatch, plain)):
                    found[position] = at
    return found


def respelt(names: Array, ids: Array) -> Array:
    """Return `names` without a start and an end that they share and that `ids` lack.

    `run7_S01_pos` becomes `S01`, if most of the names then are ids and no id is found twice.
    """
    known = set(map(fold, ids)) - {""}
    by_affixes: dict[tuple[str, str], dict[int, str]] = {}
    for row in np.flatnonzero(row_roles(names) == "").tolist():
        name = file_stem(names[row])
        edges = list(islice(_WORD_EDGE.finditer(name), 12))
        for start in (0, *(edge.end() for edge in edges)):
            for stop in (*(edge.start() for edge in edges), len(name)):
                if start < stop and fold(core := name[start:stop]) in known:
                    affixes = _POSITION.sub("0", name[:start]), _POSITION.sub("0", name[stop:])
                    by_affixes.setdefault(affixes, {})[row] = core
    least = min(len(known), len(names)) / 2
    fitting = [cores for cores in by_affixes.values() if len(set(cores.values())) > least]
    if len(fitting) != 1 or len(set(fitting[0].values())) < len(fitting[0]):
        return names
    return np.array([fitting[0].get(row, name) for row, name in enumerate(names)], object)


def count_shared(columns: Iterable[Iterable[str]], ids: Iterable[str]) -> list[int]:
    """Return how many of `ids` have a partner in each column, however they are spelt."""
    known, *others = (
        np.array(list(dict.fromkeys(filter(None, own))), object) for own in (ids, *columns)
    )
    counts = [len(set(known).intersection(names)) for names in others]
    if 2 * max(counts) > len(known):
        return counts
    for at, names in enumerate(others):
        counts[at] = int((partners(known, names) >= 0).sum())
        if not counts[at] and not all(map(_NUMBER.fullmatch, names)):
            counts[at] = int((partners(known, respelt(names, known)) >= 0).sum())
    return counts


@lru_cache(4096)
def _stem(name: str) -> str:
    return file_stem(_QUANTITY.sub("", name))


def _stem_as_r_writes(name: str) -> str:
    return _as_r_writes(_stem(name))


@lru_cache(4096)
def _as_r_writes(name: str) -> str:
    """Return a key that is the same before and after R made a name safe."""
    return fold(re.sub(r"^x(?=[\d_])", "", re.sub(r"\W", "_", name.casefold())))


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
