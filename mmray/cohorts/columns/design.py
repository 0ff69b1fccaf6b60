"""The label, group and batch of each sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mmray.cohorts.columns.features import spanned
from mmray.cohorts.columns.guesses import guess_batch, guess_group
from mmray.cohorts.columns.labels import read_labels
from mmray.cohorts.samples.stacking import ORIGIN
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import listed, unify
from mmray.study.cohort import NONE, CohortSpec

BLANK_LEVEL = "(blank)"
_MEANS = {"group": ", so rows that share a value are never split apart", "batch": ""}


def ignored(table: Table, spec: CohortSpec) -> set[int]:
    return set(spanned(table, [span for span in spec.ignore if table.find(span.first) is not None]))


def batches_of(table: Table, name: str | None) -> Array:
    """Return each row's stacked table and its value in the column `name`, where they exist."""
    columns = [at for at in (table.find(ORIGIN), table.find(name)) if at is not None]
    parts = [unify(table.text(column).tolist()) for column in columns]
    return np.array(
        [": ".join(row) for row in zip(*parts, strict=True)] or [""] * len(table), object
    )


def lay_out(
    tables: Sequence[Table], ids: Array, label: str, spec: CohortSpec
) -> tuple[pd.DataFrame, CohortSpec, list[Finding]]:
    """Return the frame of labels, groups and batches, and `spec` with the assumed columns.

    `tables` are the cohort's and then the blocks' own, each with one row for each of `ids`.
    """
    labels, notes = read_labels(tables, ids, label, spec)
    samples = {"label": labels}
    spec, findings = _with_guesses(tables, labels, label, spec)
    findings += notes

    def holder(name: str) -> Table:
        return next((table for table in tables if table.find(name) is not None), tables[0])

    def values(name: str) -> Array:
        return holder(name).text(holder(name).position(name))

    if spec.group is not None and spec.group != NONE:
        groups = np.array(unify(values(spec.group).tolist()), object)
        if len(set(groups)) <= len(set(labels)) and "" not in groups:
            raise InputError(
                f"`group` names the subject or family of a sample, but {spec.group!r} has only "
                f"{listed(sorted(set(groups)))}. Name another column, or remove `group`."
            )
        samples["group"] = np.where(groups == "", "only " + ids, groups)
        if (alone := ids[groups == ""]).size:
            message = f"With no {spec.group!r}, each of these is its own group: {listed(alone)}."
            findings.append(Finding("group_missing", spec.group, message))
    if spec.batch != NONE:
        if spec.batch is not None and (gaps := ids[values(spec.batch) == ""]).size:
            message = f"With no {spec.batch!r}, these are a batch of their own: {listed(gaps)}."
            findings.append(Finding("batch_missing", spec.batch, message))
        if any(batches := batches_of(holder(spec.batch or ORIGIN), spec.batch)):
            samples["batch"] = np.where(batches == "", BLANK_LEVEL, batches)
    return pd.DataFrame(samples, pd.Index(ids, dtype=str, name="id"), dtype=str), spec, findings


def _with_guesses(
    tables: Sequence[Table], labels: Array, label: str, spec: CohortSpec
) -> tuple[CohortSpec, list[Finding]]:
    findings = []
    for table in tables:
        taken = {table.find(label), *ignored(table, spec)}
        guesses = {"group": guess_group(table, labels, taken), "batch": guess_batch(table, taken)}
        for key, column in guesses.items():
            if column is not None and getattr(spec, key) is None:
                name = table.names[column]
                spec = spec.model_copy(update={key: name})
                message = f"{name!r} was taken as the {key}{_MEANS[key]}. If wrongly, `ignore` it."
                findings.append(Finding(f"{key}_assumed", name, message))
    return spec, findings
