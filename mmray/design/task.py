"""A task: the samples and the outcome of one comparison, and the columns of each modality."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.common.findings import Finding
from mmray.outcomes.dataset import Dataset
from mmray.outcomes.outcome import Outcome
from mmray.stats.folds import Split
from mmray.study.schema import Splits
from mmray.study.steps import StepSpec

SETS = "sets"
"""The modality of the sets' scores."""


@dataclass(frozen=True)
class Task:
    """One comparison in a cohort: its samples, outcome, design and modalities.

    It holds no feature value: `rows` and `modalities` are positions in the cohort's matrix,
    whose columns are `columns`. `adjusters` are the covariate and batch columns there.

    Rows that share a number in `groups` are never split apart. Tests compare rows only within
    `batches`, and so do the scores where those are `confounded` with the outcome.
    """

    cohort: str
    name: str
    ids: Array
    rows: Array
    y: Array
    outcome: Outcome
    groups: Array | None
    batches: Array | None
    columns: Columns
    modalities: dict[str, Array]
    adjusters: Array
    splits: Splits
    given: dict[str, Split] = field(default_factory=dict)
    """Splits that are not drawn, by name."""
    preprocess: dict[str, list[StepSpec]] = field(default_factory=dict)
    """The study's steps for every model, with `logged`, which Kennard-Stone and PCA work on."""
    logged: dict[str, bool] = field(default_factory=dict)
    confounded: bool = False
    overall_levels: dict[str, Array] = field(default_factory=dict)
    """Each row's overall level, in the blocks where that follows the outcome."""
    no_claim: Finding | None = None
    """Why no model may be recommended and no feature claimed, if that is so."""
    set_members: dict[str, list[str]] = field(default_factory=dict)
    """Each set's features, if the task has the modality `SETS`."""

    @property
    def key(self) -> tuple[str, str]:
        return self.cohort, self.name

    @property
    def strata(self) -> Array:
        return self.outcome.strata(self.y)

    @property
    def labels(self) -> Array:
        """Each row's class, or the coarse group that stands in for one."""
        return np.array(self.outcome.labels)[self.outcome.labelled(self.y)]

    @property
    def features(self) -> Array:
        return np.setdiff1d(np.arange(len(self.columns)), self.adjusters)

    def levels(self, rows: Array | slice = slice(None)) -> Array | None:
        """Return the batches of `rows` if scores are taken within them, and else None."""
        return self.batches[rows] if self.confounded and self.batches is not None else None

    def scores_sets(self, modality: str) -> bool:
        return modality == SETS and bool(self.set_members)

    def blocks(self, modality: str) -> list[str]:
        return list(dict.fromkeys(self.columns.blocks[self.modalities[modality]]))

    def inputs(self, modality: str) -> Array:
        """Return the positions in the matrix of a modality's features and of the adjusters."""
        return np.concatenate([self.modalities[modality], self.adjusters])

    def dataset(self, matrix: Array, modality: str | None = None) -> Dataset:
        """A modality's raw features followed by the adjusters, or else all the features alone."""
        positions = self.features if modality is None else self.inputs(modality)
        columns = self.columns.take(positions).anew()
        X = matrix[np.ix_(self.rows, positions)]
        return Dataset(X, self.y, self.outcome, columns, self.groups)

    def subset(self, name: str, rows: Array) -> "Task":
        """The same task on some of its rows, with splits drawn from those."""
        groups, batches = (None if a is None else a[rows] for a in (self.groups, self.batches))
        kept: dict[str, Any] = {"ids": self.ids[rows], "rows": self.rows[rows], "y": self.y[rows]}
        kept["overall_levels"] = {key: own[rows] for key, own in self.overall_levels.items()}
        return replace(self, name=name, groups=groups, batches=batches, given={}, **kept)
