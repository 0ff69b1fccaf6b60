"""New samples, read as a cohort's are, for a model that has been fitted."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mmray.cohorts.columns.types import refuse_unreadable
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.samples.joining import join, rows_of, set_aside_rows
from mmray.cohorts.samples.rows import Samples, read_tables
from mmray.cohorts.table import Table
from mmray.common.arrays import Array, Columns
from mmray.common.errors import InputError, suggest
from mmray.common.findings import Finding
from mmray.common.names import counted, fold, listed
from mmray.study.cohort import CohortSpec, TableSpec


def read_unlabelled(
    tables: Sequence[Path | pd.DataFrame | TableSpec], columns: Columns, id: str | None = None
) -> tuple[list[str], Array, list[Finding]]:
    """The ids in the first table's order, their values of `columns`, and what was set aside.

    Tables are joined on the id. A category becomes its position in the column's levels, or NaN
    where it is not among them.
    """
    spec = CohortSpec.model_validate({"table": list(tables)})
    first, *others = spec.table
    main = Samples(read_tables([first], Path(), {}, hints=[id, *columns.names[:50]]))
    table = main.table
    main.sort_out(spec, None)
    column = table.find(id)
    main.identify(spec, [first], table.find(table.id) if column is None else column, None)
    if main.id_column is None:
        main.ids = np.array([f"row {row + 1}" for row in table.grid.rows], object)
        main.findings = [finding for finding in main.findings if finding.code != "no_id"]
    owners = [main, *(join(main, [other], spec, Path(), {}) for other in others)]
    findings = [finding for owner in owners for finding in owner.findings]
    findings += set_aside_rows(owners)[1]
    parts = [table.rows(main.used)]
    parts += [owner.table.rows(rows_of(owner, main)[main.used]) for owner in owners[1:]]

    X = np.empty((len(main.used), len(columns)))
    holders, positions = _locate(parts, columns)
    for holder, part in enumerate(parts):
        numeric = (holders == holder) & ~columns.categorical
        grid = part.grid[ALL, positions[numeric]]
        X[:, numeric] = grid.numbers
        refuse_unreadable(part, positions[numeric], X[:, numeric], grid.kinds)
    for at in np.flatnonzero(columns.categorical):
        codes = {fold(level): code for code, level in enumerate(columns.levels[at])}
        values = parts[holders[at]].text(positions[at])
        X[:, at] = [codes.get(fold(value), np.nan) for value in values]
        if unseen := sorted(set(values[np.isnan(X[:, at])]) - {""}):
            message = f"{columns.names[at]!r} has new levels, read as missing: {listed(unseen)}."
            findings.append(Finding("unseen_level", columns.names[at], message, "warning"))
    return main.ids[main.used].tolist(), X, findings


def _locate(tables: Sequence[Table], columns: Columns) -> tuple[Array, Array]:
    """Each feature's table and column. Of several tables, the one with most of its block."""
    found = np.full((len(tables), len(columns)), -1)
    for at, (name, block) in enumerate(zip(columns.names, columns.blocks, strict=True)):
        for holder, table in enumerate(tables):
            column = table.find(name)
            column = table.find(name.removesuffix(f" ({block})")) if column is None else column
            found[holder, at] = -1 if column is None else column
    if (lacking := columns.names[(found < 0).all(axis=0)]).size:
        known = [name for table in tables for name in table.names]
        raise InputError(
            f"The model needs {counted(len(lacking), 'column')} not in "
            f"{' or '.join(table.source for table in tables)}: {listed(lacking)}. "
            f"{suggest(lacking[0], set(known) - set(columns.names) or known)}"
        )
    shares = np.zeros(found.shape)
    for block in set(columns.blocks):
        own = columns.blocks == block
        shares[:, own] = (found[:, own] >= 0).sum(axis=1, keepdims=True)
    holders = np.where(found >= 0, shares, -1).argmax(axis=0)
    return holders, found[holders, np.arange(len(columns))]
