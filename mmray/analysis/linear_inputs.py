"""The inputs of the models of single metabolites: log2 values, and the design of the task."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mmray.analysis.covariates import covariates_of
from mmray.analysis.run import TaskRun
from mmray.common.arrays import Array, Columns
from mmray.common.findings import Finding
from mmray.preprocess.amounts import log2_values, normalised
from mmray.stats.arrays import indicators, known_means_by, numbered, standardised


@dataclass(frozen=True)
class LinearDesign:
    """The independent units of a task under one adjustment.

    A unit is a sample, or the mean of a group's samples that share an outcome. `rows` are the
    task's rows that have every covariate, and `units` numbers the unit of each. The other arrays
    have a row per unit: `y` is its outcome and `covariates` an intercept followed by the terms.
    Where some groups hold several outcomes, `clusters` numbers each unit's group. Where most do,
    as pairs do, so does `blocks`, and units are compared within those.
    """

    adjusted_for: tuple[str, ...]
    rows: Array
    units: Array
    y: Array
    covariates: Array
    blocks: Array | None
    clusters: Array | None

    @classmethod
    def of(cls, y: Array, groups: Array | None, covariates: pd.DataFrame) -> Self:
        rows = np.flatnonzero(covariates.notna().all(axis=1))
        owners = numbered(None if groups is None else groups[rows], len(rows))
        keys = np.column_stack([owners, y[rows]])
        _, firsts, units = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        terms = [np.ones((len(rows), 1)), *(_terms(c) for _, c in covariates.iloc[rows].items())]
        paired = 2 * np.sum(np.bincount(owners[firsts]) > 1) > len(np.unique(owners))
        blocks = owners[firsts] if paired else None
        matrix = known_means_by(np.hstack(terms), units)
        clusters = owners[firsts] if len(firsts) > owners.max() + 1 else None
        return cls(
            tuple(covariates.columns), rows, units, y[rows[firsts]], matrix, blocks, clusters
        )

    @property
    def name(self) -> str:
        if self.blocks is not None:
            return "paired"
        if self.clusters is not None and self.y.ndim > 1:
            return "clustered"
        return "repeated" if len(self.y) < len(self.rows) else "independent"

    def per_unit(self, values: Array) -> Array:
        """Return the mean of each unit's known values, from an array with the task's rows."""
        return known_means_by(values[self.rows], self.units)

    def unpaired(self) -> Self:
        return replace(self, blocks=None)


@dataclass(frozen=True)
class LinearInputs:
    """A task's metabolites, ready for a model of each one.

    `values` is (rows, metabolites), after the study's normalisation and on the log2 scale, but for
    the columns that were `logged` already, which are as given. A zero stands at a fifth of the
    least amount measured, and a gap stays NaN. `detected` is false for both. `covariates` has the
    task's rows, and `notes` say why a usual covariate is not among them.
    """

    values: Array
    detected: Array
    columns: Columns
    logged: Array
    covariates: pd.DataFrame
    notes: list[Finding]
    y: Array
    groups: Array | None

    @classmethod
    def of(cls, run: TaskRun) -> Self:
        covariates, notes = covariates_of(run)
        every = run.data.columns
        wanted = (every.kinds == "metabolomics") & ~every.categorical
        wanted &= ~pd.Index(every.names).isin(covariates.columns)
        data, task = run.data.narrowed(np.flatnonzero(wanted)), run.task
        X, columns = normalised(data.X, data.columns, task.preprocess, task.logged)
        logged = np.isin(columns.blocks, list(task.logged))
        values, detected = log2_values(X, logged)
        y = _per_group(task.y, task.groups) if run.outcome.kind == "continuous" else task.y
        return cls(values, detected, columns, logged, covariates, notes, y, task.groups)

    @cached_property
    def designs(self) -> list[LinearDesign]:
        """The unadjusted design, then the adjusted one if there are covariates."""
        tables = [self.covariates[[]], self.covariates][: 1 + (self.covariates.shape[1] > 0)]
        usable = [table for table in tables if table.notna().all(axis=1).any()]
        return [LinearDesign.of(self.y, self.groups, table) for table in usable]


def _per_group(y: Array, groups: Array | None) -> Array:
    """Return each row's outcome, or its group's mean unless the outcome varies mostly within the
    groups. Several samples of a subject then never count as independent."""
    if groups is None:
        return y
    groups = numbered(groups, len(y))
    means = known_means_by(y[:, None], groups)[groups, 0]
    visited = np.bincount(groups)[groups] > 1
    varied = np.unique(groups[np.abs(y - means) > 1e-9 * y.std()])
    if not len(varied) or 2 * len(varied) <= groups.max() + 1:
        return means
    return y if np.var((y - means)[visited]) > np.var(means) else means


def _terms(column: pd.Series) -> Array:
    if column.dtype == "category":
        return indicators(column.cat.codes.to_numpy(float))[:, 1:]
    return standardised(column.to_numpy(float)[:, None])
