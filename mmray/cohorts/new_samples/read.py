"""From new tables to the values of a model's inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from mmray.cohorts.columns.design import batches_of
from mmray.cohorts.columns.types import fill_limits, refuse_unreadable
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.descriptions import BLANK_LEVEL, QC_LEVEL
from mmray.cohorts.formats import table_sheets
from mmray.cohorts.new_samples.controls import WITHOUT_QC, above_blanks, drift_corrected
from mmray.cohorts.new_samples.matching import matched
from mmray.cohorts.new_samples.reading import Reading
from mmray.cohorts.samples.joining import join, rows_of, set_aside_rows
from mmray.cohorts.samples.rows import UNLABELLED, Samples, read_tables
from mmray.cohorts.table import Table
from mmray.common.arrays import Array, Columns
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import fold, listed
from mmray.study.cohort import NONE, CohortSpec, TableSpec

NewTable: TypeAlias = str | Path | pd.DataFrame | TableSpec


@dataclass(frozen=True)
class NewSamples:
    """Rows in the first table's order. `X` has a column for each input, which is NaN where a table
    lacks one that the model does not need; a category is its position among the input's levels.

    `batches` names each row's batch, or is "". `faults` says why a row could not be read as in
    training, or is "". `twins` are sets of inputs that share a name and may be exchanged.
    `tables` hold the same rows as they were typed.
    """

    ids: Array
    X: Array
    batches: Array
    faults: Array
    twins: list[Array]
    findings: list[Finding]
    tables: list[Table]

    def rows(self, rows: Array | slice) -> Self:
        taken = {name: getattr(self, name)[rows] for name in ("ids", "X", "batches", "faults")}
        return replace(self, tables=[table.rows(rows) for table in self.tables], **taken)


def read_new(
    sources: Sequence[NewTable],
    columns: Columns,
    reading: Reading,
    needed: Array,
    label: str | None = None,
) -> NewSamples:
    """Read tables and join them on the id. `needed` marks the inputs that they must have.

    A table is read with a training table's settings or, if those do not fit it, with none.
    Failing both, a workbook's sheets are joined.
    `label` names a column that marks QC and blank rows, if not the one that did so in training.
    """
    if not sources:
        raise InputError("Give a table of the samples to predict.")
    errors = {}
    for specs, is_plain in _attempts(sources, reading):
        try:
            return _read(specs, columns, reading, needed, label)
        except InputError as error:
            errors[is_plain] = error
    raise errors[True]


def _attempts(
    sources: Sequence[NewTable], reading: Reading
) -> Iterator[tuple[list[TableSpec], bool]]:
    """Yield each way to read the tables, and whether it is without the training settings."""
    for layouts in reading.layouts(len(sources)):
        files = sources if len(sources) > 1 else [sources[0]] * len(layouts)
        yield [_spec(*pair, reading) for pair in zip(files, layouts, strict=True)], not any(layouts)
    if len(sources) == 1 and isinstance(path := sources[0], str | Path):
        book = Source(TableSpec(path=path), Path(), {})
        if len(book.sheets) > 1 and len(sheets := table_sheets(book)) > 1:
            yield [_spec(path, {"sheet": sheet}, reading) for sheet in sheets], True


def _spec(source: NewTable, layout: dict[str, Any], reading: Reading) -> TableSpec:
    if isinstance(source, TableSpec):
        return source.model_copy(update={"replace": reading.replacements | source.replace})
    return TableSpec.model_validate(layout | {"path": source, "replace": reading.replacements})


def _read(
    specs: list[TableSpec], columns: Columns, reading: Reading, needed: Array, label: str | None
) -> NewSamples:
    spec = CohortSpec.model_validate(reading.cohort | {"table": specs})
    main = _first_table(spec, label or spec.label_column, columns.names[needed][:50])
    owners = [main, *(join(main, [other], spec, Path(), {}) for other in specs[1:])]
    findings = [finding for owner in owners for finding in owner.findings]
    findings += set_aside_rows(owners)[1]
    rows = [main.used, *(rows_of(owner, main)[main.used] for owner in owners[1:])]
    parts = [owner.table.rows(own) for owner, own in zip(owners, rows, strict=True)]

    holder_of_batch, batch = _batch_column(parts, spec.batch)
    batches = batches_of(holder_of_batch, batch)
    if spec.batch != NONE:
        spec = spec.model_copy(update={"batch": batch})
    is_batch = columns.kinds == "batch"
    holders, positions, twins = matched(parts, columns, reading.features, needed & ~is_batch)
    X = np.full((len(main.used), len(columns)), np.nan)
    faults = np.full(len(X), "", object)
    for holder, part in enumerate(parts):
        own = np.flatnonzero((holders == holder) & ~columns.categorical)
        numbers = _numbers(part, positions[own], own, reading, needed[own])
        if np.isfinite(reference := reading.fact(QC_LEVEL, own)).any():
            place = positions[own], owners[holder], rows[holder], main, spec
            numbers, left = drift_corrected(numbers, reference, *place)
            faults[left & np.isfinite(reference[needed[own]]).any()] = WITHOUT_QC
        X[:, own] = above_blanks(numbers, reading.fact(BLANK_LEVEL, own))
    for at in np.flatnonzero(columns.categorical & ((holders >= 0) | is_batch)):
        values = batches if is_batch[at] else parts[holders[at]].text(positions[at])
        codes = {fold(level): code for code, level in enumerate(columns.levels[at])}
        X[:, at] = [codes.get(fold(value), np.nan) for value in values]
        unseen = sorted(set(values[np.isnan(X[:, at])]) - {""})
        if unseen and needed[at] and not is_batch[at]:
            message = (
                f"{columns.names[at]!r} has new levels, read as missing: {listed(unseen)}. "
                f"The model knows {listed(columns.levels[at])}."
            )
            findings.append(Finding("unseen_level", columns.names[at], message, "warning"))
    return NewSamples(main.ids[main.used], X, batches, faults, twins, findings, parts)


def _first_table(spec: CohortSpec, label: str | None, hints: Array) -> Samples:
    """Return the table with its ids, and with the QC and blank rows set aside."""
    main = Samples(read_tables(spec.table[:1], Path(), {}, hints=[spec.id, *hints]))
    table = main.table
    main.sort_out(spec, table.find(label or table.label))
    main.reasons[main.reasons == UNLABELLED] = ""
    column = table.find(spec.id)
    main.identify(spec, spec.table[:1], table.find(table.id) if column is None else column, None)
    if main.id_column is None:
        main.ids = np.array([f"row {row + 1}" for row in table.grid.rows], object)
        main.findings = [finding for finding in main.findings if finding.code != "no_id"]
    return main


def _numbers(table: Table, columns: Array, inputs: Array, reading: Reading, needed: Array) -> Array:
    grid = table.grid[ALL, columns]
    numbers, kinds = grid.numbers, grid.kinds
    refuse_unreadable(table, columns[needed], numbers[:, needed], kinds[:, needed])
    scale = (reading.fact(name, inputs, False) for name in ("logged", "zeros_are_gaps"))
    highest = reading.features["highest"][inputs] if "highest" in reading.features else None
    fill_limits(numbers, kinds, next(scale), next(scale), highest)
    return numbers


def _batch_column(tables: Sequence[Table], name: str | None) -> tuple[Table, str | None]:
    """Return the table and name of the study's batch column, or else of one named as a batch."""
    found = [(table, name) for table in tables if table.find(name) is not None]
    found += [(table, table.names[at]) for table in tables for at in table.with_role("batch")]
    return found[0] if found else (tables[0], None)
