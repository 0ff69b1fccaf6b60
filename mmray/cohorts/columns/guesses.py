"""Guesses at the id, label, group and batch columns, where the study names none."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from mmray.cohorts.columns.roles import row_roles
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.decoding.values import TEXT
from mmray.cohorts.samples.ids import count_shared
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.names import bare, fold

_SUREST_LABELS = (
    "class|label|klasse|classe",
    "(study|sample|disease)?(group|class|status)(name)?|diagnos.*|casecontrol",
    "condition|phenotype|disease|outcome|grup+[eo]|groupe",
)


def guess_id(table: Table, taken: Iterable[int | None] = ()) -> int | None:
    """Return the column of sample ids, if any. It may have repeats, which are then refused."""
    taken = set(taken)
    worded = np.flatnonzero(table.grid[:1, ALL].kinds.ravel() == TEXT)[:50]
    worded = worded[(table.grid[ALL, worded].kinds == TEXT).all(axis=0)].tolist()
    first = [0] if not table.headers[0] or 0 in worded or _starts_with_codes(table) else []
    named = table.with_role("sample id")
    for columns, least in (
        (named, 1.0),
        (named, 0.2),
        (table.with_role("subject", "id"), 1.0),
        ([at for at in worded if at not in table.roles], 1.0),
        (table.with_role("row number") + first, 1.0),
        ([at for at in first if at in worded and at not in table.roles], 0.9),
    ):
        for column in (column for column in columns if column not in taken):
            distinct = len(set(table.grid[ALL, [column]].text().ravel()) - {""})
            if distinct >= least * len(table) and (least == 1 or distinct > 4):
                return column
    return None


def id_candidates(table: Table) -> list[int]:
    """Return the columns that may hold samples' ids, the likeliest first."""
    named = table.with_role("sample id", "subject", "id")
    first = sorted(range(len(table.headers))[:3], key=lambda at: not table.headers[at])
    columns = [table.find(table.id), *named, *range(table.facts)[:30], *first, guess_id(table)]
    return [at for at in dict.fromkeys(columns) if at is not None]


def column_with_ids(table: Table, ids: Array, name: str | None) -> tuple[int, int]:
    """Return the column that holds another table's `ids`, there called `name`, and how many."""
    same = table.find(name) if name != "unnamed" else None
    columns = ([] if same is None else [same]) + id_candidates(table)
    counts = count_shared(map(table.text, columns), ids)
    return next(
        (at, own) for at, own in zip(columns, counts, strict=True) if 2 * own >= max(counts)
    )


def guess_group(table: Table, labels: Array, taken: set[int | None]) -> int | None:
    """Return the coarsest column of subjects or families that some rows share."""
    sizes = {}
    for column in table.with_role("subject", "sample id"):
        filled = list(filter(None, table.text(column)))
        if column not in taken and max(4, len(set(labels))) < len(set(filled)) < len(filled):
            sizes[column] = len(set(filled))
    return min(sizes, key=sizes.__getitem__, default=None)


def guess_batch(table: Table, taken: set[int | None]) -> int | None:
    for column in table.with_role("batch"):
        batches = set(table.text(column))
        if column not in taken and "" not in batches and 1 < len(batches) <= len(table) / 3:
            return column
    return None


def counters(numbers: Array, rows_in_file: int) -> Array:
    """Return which columns number the rows, in any order and with a few numbers skipped."""
    reach = 1.25 * min(rows_in_file, 3 * len(numbers))
    found = (numbers[:3] % 1 == 0).all(axis=0) & (len(numbers) >= 10)
    found[found] = np.ptp(numbers[:3, found], axis=0) <= reach
    ordered = np.sort(numbers[:, found], axis=0)
    whole = (ordered % 1 == 0).all(axis=0) & (np.diff(ordered, axis=0) > 0).all(axis=0)
    found[found] = whole & (np.ptp(ordered, axis=0) <= reach)
    return found


def _starts_with_codes(table: Table) -> bool:
    """Return whether the first column counts the rows, or alone has whole numbers."""
    numbers = table.grid[ALL, :10].numbers
    whole = (numbers % 1 == 0).all(axis=0)
    fractional = (numbers % 1 > 0).any(axis=0)
    if len(table) < 10 or not whole[0] or table.roles.get(0) == "clinical":
        return False
    return bool(counters(numbers[:, :1], len(table))[0] or fractional.sum() > 2 * whole.sum())


def likely_labels(table: Table) -> list[int]:
    """Return the columns with a few values that most samples have, the best named first."""
    for column in table.with_role("sample type"):
        table = table.rows(row_roles(table.text(column)) == "")
    worded = np.flatnonzero((table.grid[:50, ALL].kinds == TEXT).any(axis=0))[:100].tolist()
    others = [*range(table.facts), *worded, *range(len(table.headers))[:20]]
    plain = [at for at in others if at not in table.roles]
    likely = []
    named = sorted(table.with_role("label"), key=lambda at: label_rank(table.names[at]))
    for column in dict.fromkeys([*named, *plain, *table.with_role("sample type", "clinical")]):
        values = [fold(value) for value in table.text(column) if value]
        sizes = Counter(np.array(values, object)[row_roles(values) == ""])
        repeated = sum(size for size in sizes.values() if size > 1)
        is_measure = column >= table.facts > 0 and column not in (*worded, *table.roles)
        if 1 < len(sizes) <= 8 and repeated > 0.9 * sizes.total() and not is_measure:
            likely += [column] * (3 * len(values) > len(table))
    return likely


def label_rank(name: str) -> int:
    """Return a low number for a name that can only be the label's, unlike `Diabetes`."""
    ranks = (at for at, rule in enumerate(_SUREST_LABELS) if re.fullmatch(rule, bare(name)))
    return next(ranks, len(_SUREST_LABELS))
