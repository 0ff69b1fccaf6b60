"""The columns that lay out a study rather than measure a sample: label, group and batch."""

import numpy as np
import pandas as pd

from mmray.cohorts.blocks import spanned
from mmray.cohorts.guesses import guess_batch, guess_group
from mmray.cohorts.names import counted, listed, unify
from mmray.cohorts.samples import Samples, labels_of
from mmray.cohorts.stack import ORIGIN
from mmray.cohorts.table import Table
from mmray.dataset import Array
from mmray.errors import InputError
from mmray.findings import Finding
from mmray.study.cohort import CohortSpec

MAX_CLASSES = 20


def ignored(table: Table, spec: CohortSpec) -> set[int]:
    return set(spanned(table, [span for span in spec.ignore if table.find(span.first) is not None]))


def batches_of(table: Table, name: str | None) -> Array:
    """Each row's stacked table and its value in the column `name`, as far as there are any."""
    columns = [at for at in (table.find(ORIGIN), table.find(name)) if at is not None]
    parts = [unify(table.text(column).tolist()) for column in columns]
    return np.array(
        [": ".join(row) for row in zip(*parts, strict=True)] or [""] * len(table), object
    )


def lay_out(
    main: Samples, rows: Array, label: int, spec: CohortSpec
) -> tuple[pd.DataFrame, CohortSpec]:
    """The frame of labels, groups and batches, and `spec` with the columns that were assumed."""
    table, ids = main.table.rows(rows), main.ids[rows]
    samples = {"label": labels_of(table, label, spec.label)}
    _check_classes(samples["label"], table.names[label], spec)
    taken = {label, main.id_column, *ignored(table, spec)}

    if spec.group is None and (column := guess_group(table, samples["label"], taken)) is not None:
        spec = spec.model_copy(update={"group": table.names[column]})
        message = (
            f"Rows that share a value of {spec.group!r} are kept on one side of every split. If "
            "they are unrelated, put the column under `ignore`."
        )
        main.findings.append(Finding("group_assumed", table.names[column], message))
    if spec.group is not None:
        groups = np.array(unify(table.text(table.position(spec.group)).tolist()), object)
        samples["group"] = np.where(groups == "", "only " + ids, groups)
        if (alone := ids[groups == ""]).size:
            message = f"With no {spec.group!r}, each of these is its own group: {listed(alone)}."
            main.findings.append(Finding("group_missing", spec.group, message))

    if spec.batch is None and (column := guess_batch(table, taken)) is not None:
        spec = spec.model_copy(update={"batch": table.names[column]})
        message = f"{spec.batch!r} was taken as the batch. If it is not, put it under `ignore`."
        main.findings.append(Finding("batch_assumed", table.names[column], message))
    if spec.batch is not None and (gaps := ids[table.text(table.position(spec.batch)) == ""]).size:
        raise InputError(
            f"{counted(len(gaps), 'sample')} of {table.source} without {spec.batch!r}: "
            f"{listed(gaps)}. Fill it in, or remove `batch`."
        )
    if (batches := batches_of(table, spec.batch))[0]:
        samples["batch"] = batches
    return pd.DataFrame(samples, pd.Index(ids, dtype=str, name="id"), dtype=str), spec


def _check_classes(labels: Array, column: str, spec: CohortSpec) -> None:
    classes = sorted(set(labels))
    if len(classes) < 2:
        raise InputError(
            f"Every sample has the label {listed(classes)} in {column!r}, so there is nothing to "
            "compare. Name a `label` with two classes or more."
        )
    if len(classes) > min(MAX_CLASSES, max(4, len(labels) // 2)) and not spec.tasks:
        raise InputError(
            f"The label {column!r} has {len(classes)} values in {len(labels)} samples "
            f"({listed(classes)}): too many for classes. Name another column, pick classes under "
            f"`tasks`, or cut a number in two with `label: {{column: {column}, at_least: ...}}`."
        )
