"""The blocks of a first study: which tables and columns are clinical, and which are measured."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mmray.cohorts.columns.design import ignored
from mmray.cohorts.columns.features import Features
from mmray.cohorts.columns.types import UnreadableColumn, refuse_unreadable, worded
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.inspection.tables import Found
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.names import bare, fold
from mmray.study.cohort import BlockSpec, CohortSpec

_OF_PATIENTS = re.compile("clin|patient|pheno|demog|subject|participant|meta_?data|covariate")
_OF_FLAGS = re.compile(r"flag|\btags?\b|\bqc\b|quality|status|notes")
_ANSWERS = {"yes", "no", "y", "n", "ja", "nein", "oui", "non", "true", "false", "是", "否"}
_SEXES = {"m", "f", "w", "male", "female", "man", "woman", "男", "女"}
_RESERVED = ("combined", "consensus", "all_blocks", "clinical")


class Blocks:
    """`section` is the study's `blocks`, and `remarks` name what was left out of them.

    Each of `tables` is a list of tables to stack, and the first holds the label. `clinical` are
    the clinical columns, where the user names them.
    """

    def __init__(
        self, tables: Sequence[list[Found]], spec: CohortSpec, clinical: Sequence[str]
    ) -> None:
        self.section: dict[str, dict[str, Any]] = {}
        self.remarks: list[str] = []
        main = tables[0][0]
        label = main.table.find(spec.label_column)
        labels = (
            np.full(len(main.table), "any", object) if label is None else main.table.text(label)
        )
        spare = [_spare_columns(stack[0], spec) for stack in tables]
        measured = _measured([stack[0] for stack in tables], spare)
        for stack, columns, is_measured in zip(tables, spare, measured, strict=True):
            own, table = stack[0], stack[0].table
            source = {} if own is main else {"table": [part.entry for part in stack]}
            spans: list[Any] = []
            if clinical:
                spans = [name for name in clinical if _holder(name, tables) is own]
            elif is_measured or not _OF_FLAGS.search(own.stem.casefold()):
                rows = np.arange(len(table)) if own is main else own.rows_of(main.ids)
                used = (rows >= 0) & (labels != "")
                names = self._clinical(table.rows(rows[used]), labels[used], columns, is_measured)
                # As a range of one, a column can still be found to describe the design.
                spans = [
                    {"first": name, "last": name}
                    for name in names
                    if all(part.table.find(name) is not None for part in stack)
                ]
            if spans:
                name = self._free("clinical", own.stem)
                self.section[name] = {"kind": "clinical", **source, "columns": spans}
            if is_measured:
                name = _block_name(own, lone=sum(measured) == 1)
                self.section[self._free(name, own.entry["path"].stem)] = source
            elif not spans and own is not main:
                self.remarks.append(f"{table.source} is left out: it has no measurements.")
        self.section = self.section or {"metabolomics": {}}

    def _clinical(self, table: Table, labels: Array, spare: list[int], measured: bool) -> list[str]:
        """Return the usable columns of a patients' table, or the clinical ones of a lab's."""
        columns = np.array(spare, int)
        if measured:
            unnamed = columns[(columns >= table.facts) & ~np.isin(columns, list(table.roles))]
            words = unnamed[worded(table, unnamed, table.grid[:200, unnamed].kinds)]
            answers = [at for at in words[:200].tolist() if _is_answer(table.text(at))]
            columns = columns[np.isin(columns, [*table.with_role("clinical", "label"), *answers])]
        if not columns.size or not len(table):
            return []
        reader = Features("clinical", BlockSpec(kind="clinical"), table, labels, len(table))
        names = []
        for at in reader.usable(columns):
            grid = table.grid[ALL, [at]]
            try:
                if not worded(table, np.array([at]), grid.kinds)[0]:
                    refuse_unreadable(table, np.array([at]), grid.numbers, grid.kinds)
            except UnreadableColumn as error:
                if measured or not error.code:
                    self.remarks.append(f"{error.column!r} is left out. {error}")
                    continue
            if _tells_label(table.text(at), labels):
                why = "its values or its gaps give the class away"
                self.remarks.append(f"{table.names[at]!r} of {table.source} is left out: {why}.")
            elif len(set(table.text(at)) - {""}) > 1:
                names.append(table.names[at])
        return names

    def _free(self, *names: str) -> str:
        options = (*map(plain_name, names), f"{plain_name(names[0])}_{len(self.section) + 1}")
        return next(name for name in options if name not in self.section)


def plain_name(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")[:30].strip("_") or "cohort"


def _spare_columns(own: Found, spec: CohortSpec) -> list[int]:
    """Return the columns that have no job, and are no other outcome."""
    table = own.table
    outcomes = [at for at in table.with_role("label") if "diabetes" not in bare(table.names[at])]
    taken = [spec.label_column, spec.time_column, spec.id, spec.group, spec.batch, spec.order]
    used = {
        own.id_column,
        *ignored(table, spec),
        *map(table.find, taken),
        *outcomes,
        *table.with_role("follow-up"),
    }
    return [at for at in range(len(table.headers)) if at not in used]


def _holder(name: str, tables: Sequence[list[Found]]) -> Found:
    """Return the first table with a column, or else the first of all, which will refuse it."""
    return next((own[0] for own in tables if own[0].table.find(name) is not None), tables[0][0])


def _block_name(own: Found, lone: bool) -> str:
    if not lone:
        return f"{own.stem}_measured" if plain_name(own.stem) in _RESERVED else own.stem
    is_olink = own.table.logged and own.table.format in ("olink", "long")
    return "proteomics" if is_olink else "metabolomics"


def _measured(tables: Sequence[Found], spare: Sequence[list[int]]) -> list[bool]:
    """Return which tables hold a laboratory's measurements, rather than patients' records."""
    samples = []
    for own, columns in zip(tables, spare, strict=True):
        table = own.table
        unknown = [at for at in columns if at >= table.facts and at not in table.roles]
        numbers = table.grid[:500, unknown[:500]].numbers
        samples.append(numbers[:, np.isfinite(numbers).any(axis=0)])
    found = [_is_measured(*pair) for pair in zip(tables, samples, strict=True)]
    widest = max(range(len(tables)), key=lambda at: samples[at].shape[1])
    found[widest] |= not any(found) and samples[widest].size > 0
    return found


def _is_measured(own: Found, numbers: Array) -> bool:
    """`numbers` are from the table's columns of numbers whose names tell no role."""
    table = own.table
    count = int((~np.isnan(numbers) & ~np.isin(numbers, range(10))).any(axis=0).sum())
    if not count or table.format != "plain" or table.facts or count > 100:
        return bool(count)
    if _OF_PATIENTS.search(own.stem.casefold()):
        return False
    if clinical := len(table.with_role("clinical")):
        # A hospital reports its tests with few digits.
        precise = ((abs(numbers - numbers.round(1)) > 1e-6) | (numbers > 1e4)).mean(axis=0) > 0.4
        return count > 10 * clinical or bool(count > 4 and precise.mean() > 0.8)
    return count > 2 and 2 * count >= numbers.shape[1]


def _is_answer(values: Array) -> bool:
    levels = set(map(fold, set(values))) - {""}
    return levels <= _ANSWERS or levels <= _SEXES


def _tells_label(values: Array, labels: Array) -> bool:
    """Return whether a column gives the class away, as a stage that only the cases have does."""
    classes = {label: set(values[labels == label]) for label in set(labels)}
    if not 1 < len(classes) <= len(labels) / 4:
        return False
    levels = list(classes.values())
    nested = sum(map(len, levels)) == len(set(values)) <= len(values) / 4
    return nested or {""} in levels
