"""Tasks that train on one cohort and test on another, on the metabolites that both measured."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mmray.common.arrays import Array, Columns
from mmray.design.splits import Sampler
from mmray.design.task import Task
from mmray.preprocess.amounts import log2_values, normalised
from mmray.stats.arrays import normal_scores, numbered, residuals, standardised, varying
from mmray.stats.duplicates import duplicate_pairs
from mmray.stats.folds import Split
from mmray.study.schema import Splits

SHARED = "metabolomics"
"""The block and the modality of these tasks."""
_FEWEST_IDS, _CLEARLY_ALIKE = 8, 5.0


@dataclass(frozen=True)
class Scaled:
    """A task's shared metabolites under their shared names. `amounts` are on the log scale, and
    `scores` are their ranks in the cohort as normal quantiles, which reads no outcome."""

    task: Task
    splits: list[Split]
    amounts: pd.DataFrame
    scores: pd.DataFrame

    @classmethod
    def of(cls, task: Task, matrix: Array, shared_names: pd.Series) -> Self:
        """`shared_names` is indexed by the cohort's own names."""
        data = task.dataset(matrix)
        wanted = (data.columns.kinds == "metabolomics") & ~data.columns.categorical
        data = data.narrowed(np.flatnonzero(wanted))
        X, columns = normalised(data.X, data.columns, task.preprocess, task.logged)
        values, _ = log2_values(X, np.isin(columns.blocks, list(task.logged)))
        names = pd.Index(shared_names.reindex(columns.names))
        kept = names.notna() & varying(values)
        frames = (values[:, kept], normal_scores(values[:, kept]))
        amounts, scores = (pd.DataFrame(X, columns=names[kept]).sort_index(axis=1) for X in frames)
        return cls(task, Sampler(task, matrix).splits(), amounts, scores)

    @property
    def y(self) -> Array:
        """The outcome. A number is standardised, since the features have lost their level too."""
        y = self.task.y
        return standardised(y[:, None])[:, 0] if self.task.outcome.kind == "continuous" else y

    def common(self, other: "Scaled") -> pd.Index:
        return self.scores.columns.intersection(other.scores.columns)


def own_task(own: Scaled, key: str) -> tuple[Task, Array]:
    """Return the cohort's task and splits on its shared metabolites, and their matrix."""
    given = {str(number): split for number, split in enumerate(own.splits)}
    task = replace(own.task, y=own.y, given=given)
    return _on(task, key, own.scores.columns), np.ascontiguousarray(own.scores)


def transfer_task(train: Scaled, test: Scaled, left_out: Array, key: str) -> tuple[Task, Array]:
    """Return the task with one split, which tests all but the rows `left_out`, and its matrix."""
    common, sizes = train.common(test), (len(train.y), len(test.y))
    both = train.task, test.task
    groups = [numbered(task.groups, len(task.y)) for task in both]
    batches = [np.zeros(len(t.y), int) if t.batches is None else t.batches for t in both]
    tested = np.flatnonzero(~np.isin(groups[1], groups[1][left_out]))
    task = replace(
        train.task,
        ids=np.concatenate([task.ids for task in both]),
        y=np.concatenate([train.y, test.y]),
        groups=np.append(groups[0], sizes[0] + groups[1]),
        batches=np.append(batches[0], batches[0].max() + 1 + batches[1]),
        confounded=test.task.confounded,
        splits=Splits(),
        given={test.task.cohort: Split(np.arange(sizes[0]), sizes[0] + tested)},
    )
    matrix = np.vstack([train.scores[common], test.scores[common]])
    return _on(task, key, common), np.ascontiguousarray(matrix)


def _on(task: Task, key: str, features: pd.Index) -> Task:
    return replace(
        task,
        cohort=key,
        rows=np.arange(len(task.y)),
        columns=Columns.of(features.tolist(), SHARED),
        modalities={SHARED: np.arange(len(features))},
        adjusters=np.empty(0, int),
        preprocess={},
        logged={},
        overall_levels={},
    )


def same_samples(first: Scaled, second: Scaled) -> tuple[Array, Array]:
    """Return the rows of each cohort that the other has too: those with all but the same values,
    and those with the same id if such rows are clearly alike."""
    common, size = first.common(second), len(first.y)
    cohorts = np.repeat([0, 1], [size, len(second.y)])
    pairs = [
        (i, j - size)
        for a, b in ((first.amounts, second.amounts), (first.scores, second.scores))
        for i, j in duplicate_pairs(np.vstack([a[common], b[common]]), cohorts)
    ]
    _, *rows = np.intersect1d(first.task.ids, second.task.ids, return_indices=True)
    if len(rows[0]) >= _FEWEST_IDS:
        a, b = (
            _unexplained(own, common)[at] for own, at in zip((first, second), rows, strict=True)
        )
        # Against the next id, since ids that follow the run order are alike through drift.
        gains = np.sum(a * (b - np.roll(b, 1, axis=0)), axis=1)
        if gains.mean() * np.sqrt(len(gains)) > _CLEARLY_ALIKE * gains.std(ddof=1):
            pairs += zip(*rows, strict=True)
    ours, theirs = np.array(pairs, int).reshape(-1, 2).T
    return np.unique(ours), np.unique(theirs)


def _unexplained(own: Scaled, features: pd.Index) -> Array:
    """Return the scores' residuals after the outcome."""
    targets = standardised(own.task.outcome.targets(own.task.y))
    return residuals(own.scores[features].to_numpy(), np.linalg.qr(targets)[0])
