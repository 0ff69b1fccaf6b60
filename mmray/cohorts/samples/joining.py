"""Joining of a block's table to the cohort's, and the list of rows that are set aside."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mmray.cohorts.columns.guesses import column_with_ids
from mmray.cohorts.columns.roles import BLANK, QC, STANDARD
from mmray.cohorts.samples.ids import partners, respelt
from mmray.cohorts.samples.rows import Samples, read_tables
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import counted, fold, listed, match_name
from mmray.study.cohort import NONE, CohortSpec, TableSpec


def join(
    main: Samples,
    specs: Sequence[TableSpec],
    spec: CohortSpec,
    folder: Path,
    hashes: dict[str, str],
) -> Samples:
    """Read a block's table, and set aside the rows of either table that the other lacks."""
    if main.id_column is None:
        raise InputError(f"Name the `id` column of {main.table.source}, to join other tables on.")
    table = read_tables(specs, folder, hashes, ids=main.ids)
    other = Samples(table)
    other.sort_out(spec, None)
    name = main.table.names[main.id_column]
    if not any(own.id for own in specs) or (column := table.find(table.id)) is None:
        column = column_with_ids(table, main.ids, name)[0]
        if column not in (table.find(name), table.find(table.id)):
            message = f"{table.source} was joined on its {table.called(column)}."
            other.findings.append(Finding("id_assumed", table.names[column], message))
    other.identify(spec, specs, column, None, patients=main.ids[main.used])
    typed = other.ids
    if (partners(typed, main.ids) < 0).all():
        other.ids = respelt(typed, main.ids)

    rows = rows_of(other, main)
    if (rows[main.used] < 0).all() and main.used.size:
        raise InputError(
            f"No id of {table.source} ({listed(sorted(other.ids), 3)}) is one of "
            f"{main.table.source} ({listed(sorted(main.ids), 3)}). Give that table its own `id`."
        )
    pairs = zip(typed[rows[rows >= 0]], main.ids[rows >= 0], strict=True)
    if loose := sorted(f"{its} = {own}" for own, its in pairs if own != its):
        message = (
            f"{counted(len(loose), 'id')} of {table.source} matched one to one with "
            f"{main.table.source}, though spelt otherwise: {listed(loose, 3)}."
        )
        other.findings.append(Finding("ids_matched", table.source, message))
    main.set_aside(rows < 0, f"not in {table.source}")
    in_main = partners(other.ids, main.ids)
    roles = np.where(in_main >= 0, main.reasons[in_main], f"not in {main.table.source}")
    other.set_aside((in_main < 0) | np.isin(roles, [QC, BLANK, STANDARD]), roles)
    return other


def rows_of(other: Samples, main: Samples) -> Array:
    """Return the row of `other` that joins each row of `main`, or -1."""
    used = np.append(other.used, -1)
    distinct = list(dict.fromkeys(main.ids))
    found = dict(zip(distinct, used[partners(distinct, other.ids[other.used])], strict=True))
    return np.array([found[name] for name in main.ids], int)


def check_names(tables: Sequence[Samples], spec: CohortSpec) -> None:
    """Refuse a column or a QC's name that the study gives and no table has."""
    names = [*spec.keep, *spec.drop, *(span.first for span in spec.ignore)]
    where = " or ".join(own.table.source for own in tables)
    names += [name for name in (spec.group, spec.batch) if name and name != NONE]
    for name in filter(None, [*names, spec.order, spec.quality.column]):
        if all(own.table.find(name) is None for own in tables):
            match_name(name, [known for own in tables for known in own.table.names], where=where)
    marks = {fold(mark): mark for own in tables for mark in sorted(own.marks) if mark}
    for name in [*spec.quality.qc, *spec.quality.blank]:
        if fold(name) not in marks:
            match_name(name, marks.values(), "label, sample type or id", where)


def set_aside_rows(tables: Sequence[Samples]) -> tuple[pd.DataFrame, list[Finding]]:
    """Return the id and reason of each row set aside, once each, and findings on them.

    Refuses a cohort that has no other rows.
    """
    entries: list[tuple[str, str]] = []
    known: set[str] = set()
    for own in tables:
        pairs = zip(own.ids, own.reasons, strict=True)
        entries += [(name, reason) for name, reason in pairs if reason and name not in known]
        known.update(own.ids)
    findings = []
    for reason in sorted({reason for _, reason in entries}):
        ids = sorted(name for name, own in entries if own == reason)
        message = f"{counted(len(ids), 'row')} set aside, {reason}: {listed(ids)}."
        findings.append(Finding("rows_set_aside", reason, message))
    if not tables[0].used.size:
        raise InputError(" ".join(["No sample is left.", *(found.message for found in findings)]))
    return pd.DataFrame(sorted(entries), columns=["id", "reason"], dtype=str), findings
