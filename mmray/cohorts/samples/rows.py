"""A table's rows: their ids, and which of them are not patients' samples and why."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mmray.cohorts.columns.guesses import guess_id, id_candidates
from mmray.cohorts.columns.roles import BLANK, QC, STANDARD, row_roles
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats import read_table
from mmray.cohorts.samples.ids import ids_from_content, partners, refuse_repeats
from mmray.cohorts.samples.stacking import ORIGIN, origin_names, stacked
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import fold, fold_level, match_name
from mmray.study.cohort import CohortSpec, TableSpec

UNLABELLED = "no label"


def read_tables(
    specs: Sequence[TableSpec],
    folder: Path,
    hashes: dict[str, str],
    wanted: Sequence[str] = (),
    ids: Iterable[str] = (),
    hints: Sequence[str | None] = (),
) -> Table:
    """Read a table, or stack several. Each must have the `wanted` columns, and may have `hints`."""
    tables = []
    for spec in specs:
        table = read_table(Source(spec, folder, hashes, [*wanted, *hints, spec.id], ids))
        for name in wanted:
            table.position(name)
        tables.append(replace(table, id=table.names[table.position(spec.id)]) if spec.id else table)
    return tables[0] if len(tables) == 1 else stacked(tables, specs)


@dataclass
class Samples:
    """A table with the id of each row, and the reason if the row is set aside.

    `reasons` is "" for a row that is used. `marks` are the values that gave a row its role.
    """

    table: Table
    reasons: Array = field(init=False)
    ids: Array = field(init=False)
    id_column: int | None = None
    findings: list[Finding] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.reasons = np.full(len(self.table), "", object)
        self.findings += self.table.findings

    @property
    def used(self) -> Array:
        return np.flatnonzero(self.reasons == "")

    def set_aside(self, rows: Array, reason: str | Array) -> None:
        self.reasons = np.where(rows & (self.reasons == ""), reason, self.reasons)

    def sort_out(self, spec: CohortSpec, label: int | None) -> None:
        """Set aside QC, blanks, standards, what the filters leave out, and the unlabelled."""
        table = self.table
        for key, filters in (("keep", spec.keep), ("drop", spec.drop)):
            for name, values in sorted(filters.items()):
                if (column := table.find(name)) is not None:
                    chosen = _among(
                        table.text(column), values, f"column {name!r} of {table.source}"
                    )
                    self.set_aside(chosen == (key == "drop"), f"left out by `{key}: {name}`")
        filtered, self.reasons = self.reasons, np.full(len(table), "", object)
        named = table.find(spec.quality.column)
        for column in [*(table.with_role("sample type") if named is None else [named]), label]:
            if column is not None:
                roles = self._roles(table.text(column), spec)
                # "Standard" may be a treatment, so as a label or a mere "Type" it is left alone.
                if column == label or (named is None and fold(table.names[column]) == "type"):
                    roles[roles == STANDARD] = ""
                if column == label and (roles != "").any():
                    roles[self._classes_among(roles, column, spec)] = ""
                self.set_aside(roles != "", roles)
        # A filter on a patients' column, which QC rows leave empty, must not take the QC rows.
        self.set_aside(filtered != "", filtered)
        if label is not None:
            for column in {label, table.find(spec.time_column)}:
                if column is not None:
                    self.set_aside(table.text(column) == "", UNLABELLED)

    def identify(
        self,
        spec: CohortSpec,
        specs: Sequence[TableSpec],
        column: int | None,
        label: int | None,
        patients: Iterable[str] = (),
    ) -> None:
        """Find the ids. An unlabelled row such as `QC_3` is a control, unless among `patients`."""
        table, used = self.table, self.used
        if column is None:
            column = guess_id(table.rows(used), [label, table.find(spec.time_column)])
            if column is None:
                self.ids = ids_from_content(table, label)
                message = (
                    f"{table.source} has no column of ids, so each row is named after its "
                    "contents. Add one to see which patient a prediction is for."
                )
                self.findings.append(Finding("no_id", table.source, message))
                return
            message = f"The {table.called(column)} of {table.source} was taken as the id."
            self.findings.append(Finding("id_assumed", table.names[column], message))
        self.id_column = column
        self.ids = table.grid[ALL, [column]].text()[:, 0]
        nameless = (self.reasons == UNLABELLED) | ((self.reasons == "") & (label is None))
        roles = np.full(len(table), "", object)
        roles[nameless] = self._roles(self.ids[nameless], spec)
        controls = np.isin(roles, [QC, BLANK])
        controls[controls] = partners(self.ids[controls], patients) < 0
        self.reasons = np.where(controls, roles, self.reasons)
        if label is None:
            self.set_aside(self.ids == "", "no id")
        used = self.used
        if (empty := used[self.ids[used] == ""]).size:
            place = table.grid.place(empty[0], label or 0).rsplit(",", 1)[0]
            raise InputError(f"{place} has a label but no {table.names[column]!r}. Give it an id.")
        prefixes = {
            name: own.id_prefix for name, own in zip(origin_names(specs), specs, strict=True)
        }
        origins = table.text(table.position(ORIGIN)) if len(specs) > 1 else list(prefixes)
        self.ids = np.array([prefixes[name] for name in origins], object) + self.ids
        refuse_repeats(table.rows(used), column, self.ids[used])

    def _classes_among(self, roles: Array, label: int, spec: CohortSpec) -> Array:
        """Return which rows are a class of samples, though their label is like `Blank`.

        Those are the ones that a task names, and blanks with the levels and the ids of samples.
        """
        labels = np.array(list(map(fold, self.table.text(label))), object)
        tasks = spec.tasks.values()
        named = [fold(name) for own in tasks for name in (*own.case, *own.control, *own.classes)]
        found = np.isin(labels, named)
        blanks = (labels == "blank") & ~np.isin(labels, list(map(fold, spec.quality.blank)))
        if blanks.sum() < 3 or spec.quality.min_blank_ratio or (roles != "").all():
            return found
        table = self.table
        ids = table.text(id_candidates(table)[0])[blanks]
        columns = [
            at for at in range(table.facts, len(table.headers))[:500] if at not in table.roles
        ]
        numbers = np.nan_to_num(table.grid[ALL, columns].numbers)
        numbers = numbers[:, numbers.any(axis=0)]
        if any(re.search("blank|blk", id, re.IGNORECASE) for id in ids) or not numbers.size:
            return found
        as_high = np.median(numbers[blanks], axis=0) > np.quantile(
            numbers[roles == ""], 0.1, axis=0
        )
        return found | (blanks & (as_high.mean() > 0.6))

    def _roles(self, values: Array, spec: CohortSpec) -> Array:
        roles = row_roles(values)
        for role, names in ((QC, spec.quality.qc), (BLANK, spec.quality.blank)):
            if names:
                self.marks.update(values)
                roles[np.isin([fold(value) for value in values], list(map(fold, names)))] = role
        return roles


def _among(values: Array, typed: list[str], where: str) -> Array:
    keys = {value: fold_level(value) for value in set(values)}
    wanted = {
        fold_level(
            name
            if fold_level(name) in keys.values()
            else match_name(name, sorted(keys), "value", where)
        )
        for name in typed
    }
    return np.array([keys[value] in wanted for value in values], bool)
