"""The change in a model's answer that a fault in some values would cause."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.common.names import listed
from mmray.final.checks.summary import TrainingSummary
from mmray.final.outputs import Calls, Output
from mmray.fitting.ensembles.pipeline import EnsemblePipeline
from mmray.fitting.pipeline import Pipeline

_MOST_PROBED, _PROBE_ROWS, _CELLS_AT_ONCE = 200, 4, 2_000_000
_WORTH_NAMING = 0.15


@dataclass
class Gauge:
    """`needed` marks the inputs that the model reads, among those in `names`."""

    pipeline: Pipeline | EnsemblePipeline
    output: Output
    summary: TrainingSummary
    names: Array
    needed: Array

    @classmethod
    def of(
        cls,
        pipeline: Pipeline | EnsemblePipeline,
        output: Output,
        summary: TrainingSummary,
        inputs: Columns,
        needed: Array,
    ) -> Self:
        """An unknown batch is no gap, so that column does not count as needed."""
        return cls(pipeline, output, summary, inputs.names, needed & (inputs.kinds != "batch"))

    @property
    def tolerance(self) -> float:
        return self.output.tolerance

    def scores(self, X: Array) -> Array:
        return self.output.scores(self.pipeline.predictions(np.ascontiguousarray(X)))

    def changes(self, X: Array, other: Array) -> Array:
        """Return how far each row's score moves if it had the `other` values."""
        return np.abs(self.scores(other) - self.scores(X)).max(axis=1)

    def bias(self, X: Array, by: Array) -> float:
        """Return how far the mean score moves if the standardised values rise `by` so much."""
        moved = self.scores(self.summary.moved(X, by)) - self.scores(X)
        return float(np.abs(moved.mean(axis=0)).max())

    def at_stake(self, X: Array, cells: Array) -> Array:
        """Return the most that each row's score moves if its `cells` held a stratum's medians."""
        found, cells = np.zeros(len(X)), cells & self.needed
        if len(rows := np.flatnonzero(cells.any(axis=1))):
            X, cells = X[rows], cells[rows]
            own, *filled = self._filled(X, cells, self.scores)
            found[rows] = np.abs(np.array(filled) - own).max(axis=(0, 2))
        return found

    def weights(self, cells: Array) -> Array:
        """Return a quick ranking of the rows by what their `cells` may put at stake."""
        return cells @ (np.nan_to_num(self._apart, nan=1.0) ** 4 * self.needed + 1e-9)

    def could_change(self, X: Array, cells: Array) -> Array:
        """Return which rows get another answer if their `cells` hold some stratum's medians."""
        if not isinstance(self.output, Calls) or not len(X):
            return np.ones(len(X), bool)
        verdicts = np.array(self._filled(X, cells, self._verdicts))
        return (verdicts != verdicts[0]).any(axis=(0, 2))

    def named(self, weights: Array) -> str:
        """List the inputs that matter most: by `weights` times the model's reliance on them."""
        own = np.flatnonzero(weights * self.needed)
        effects = np.abs(weights[own]) * self.reliance[own]
        order = np.argsort(-effects, kind="stable")
        return listed(self.names[own[order[effects[order] >= _WORTH_NAMING * effects.max()]]], 8)

    def _filled(self, X: Array, cells: Array, answer: Callable[[Array], Array]) -> list[Array]:
        """Return the answers for `X`, and then with each stratum's medians in its `cells`."""
        tried = (X, *(np.where(cells, fill, X) for fill in self.summary.medians))
        return np.split(answer(np.vstack(tried)), len(tried))

    def _verdicts(self, X: Array) -> Array:
        return self.output.verdicts(*self.pipeline.model.answers(self.pipeline.prepare(X)))

    @cached_property
    def _apart(self) -> Array:
        return np.ptp(self.summary.standard(self.summary.medians), axis=0)

    @cached_property
    def reliance(self) -> Array:
        """The change in score per standard deviation of each input. It is measured for those whose
        medians differ most between the strata, and is 0 for the rest."""
        summary, found = self.summary, np.zeros(len(self.names))
        apart = np.nan_to_num(self._apart, nan=np.inf)
        probed = np.argsort(np.where(self.needed, -apart, np.inf), kind="stable")[:_MOST_PROBED]
        rows = summary.typical(_PROBE_ROWS)
        ends = summary.moved(rows, np.array(-1.0)), summary.moved(rows, np.array(1.0))
        for end, middle in zip(ends, summary.medians[[0, -1]], strict=True):
            np.copyto(end, middle, where=np.isnan(summary.spread) | (end == 0) | np.isnan(end))
        for own in np.array_split(probed, 1 + len(probed) * rows.size // _CELLS_AT_ONCE):
            changed = (np.arange(len(found)) == own[:, None])[:, None]
            low, high = (np.where(changed, end, rows).reshape(-1, len(found)) for end in ends)
            found[own] = self.changes(low, high).reshape(len(own), -1).mean(axis=1) / 2
        return found
