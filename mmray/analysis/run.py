"""One task's finished cells, as the analyses read them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mmray.cohorts.cohort import Cohort
from mmray.common.arrays import Array, ArrayTable
from mmray.common.findings import Finding
from mmray.design.job import Job
from mmray.design.plan import Series
from mmray.design.splits import Sampler
from mmray.design.task import Task
from mmray.evaluation.records import EVIDENCE, OK, SCORE, Cell, from_arrow
from mmray.outcomes.metrics import HEADLINE
from mmray.sets.measured import MeasuredSets
from mmray.stats.association import ASSOCIATION_PERMUTATIONS, PermutedTargets
from mmray.stats.folds import Split
from mmray.stats.jackknife import Estimate, Resampling, Scored, jackknife
from mmray.stats.signal import block_evidence
from mmray.study.schema import AnalysisSettings

CellSource = Callable[[str], pa.Table]
"""A series' key, to its stored cells with one row for each."""


@dataclass
class Result:
    """One series' cells. `features` are its modality's positions in the task's features."""

    series: Series
    features: Array
    source: CellSource

    @cached_property
    def cells(self) -> list[Cell]:
        """The cells under the real labels, by split, including the failed ones."""
        real = self._stored().filter(pc.field("permutation") == 0)
        return from_arrow(real.sort_by("split"))

    @property
    def ok(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.status == OK]

    def null_scores(self, metrics: int) -> Array:
        """(permutations, splits, metrics), NaN where a cell failed."""
        return self._null("scores", SCORE, metrics)

    def null_evidence(self) -> Array:
        """(permutations, splits, features), NaN where a cell failed or explains nothing."""
        return self._null("evidence", EVIDENCE, len(self.features))

    def failures(self) -> list[str]:
        """The reason of every failed cell, under real and permuted labels."""
        return self._stored().filter(pc.field("status") != OK)["status"].to_pylist()

    def identity(self, cell: Cell) -> dict[str, Any]:
        """The columns that lead a row about one cell. Splits are numbered from 1."""
        one = self.series
        return {
            "modality": one.modality,
            "model": one.model,
            "split": cell.split + 1,
            "seed": one.seed,
        }

    def _stored(self) -> pa.Table:
        planned = pc.field("permutation") <= self.series.permutations
        return self.source(self.series.key).filter(
            planned & (pc.field("split") < self.series.splits)
        )

    def _null(self, column: str, dtype: type, width: int) -> Array:
        values: Array = np.full(
            (self.series.permutations, self.series.splits, width), np.nan, dtype
        )
        if self.series.permutations:
            filled = pc.binary_length(pc.field(column)) > 0
            null = self._stored().filter((pc.field("permutation") > 0) & filled)
            found: Array = np.frombuffer(b"".join(null[column].to_pylist()), dtype)
            at = null["permutation"].to_numpy() - 1, null["split"].to_numpy()
            values[at] = found.reshape(-1, width)
        return values


@dataclass
class TaskRun:
    """A task with its cohort, its series and their cells. `findings` are those of its plan, and
    `built` holds the tables of the analyses that ran before the cells were finished."""

    task: Task
    cohort: Cohort
    matrix: Array
    series: list[Series]
    findings: list[Finding]
    settings: AnalysisSettings
    source: CellSource
    sets: MeasuredSets | None = None

    @classmethod
    def of(cls, job: Job, task: Task, source: CellSource) -> "TaskRun":
        series = [one for one in job.series if one.task == task.key]
        data = job.cohorts[task.cohort], job.matrices[task.cohort]
        sets = job.sets.get(task.cohort)
        return cls(task, *data, series, job.findings[task.key], job.study, source, sets)

    def __post_init__(self) -> None:
        self.outcome, self.data = self.task.outcome, self.task.dataset(self.matrix)
        self.sampler = Sampler(self.task, self.matrix)
        self.splits = self.sampler.splits()
        self.built: dict[str, dict[str, pd.DataFrame]] = {}
        self.every_result = [
            Result(series, self.task.modalities[series.modality], self.source)
            for series in self.series
        ]

    def results(self, purpose: str = "main") -> list[Result]:
        return [result for result in self.every_result if result.series.purpose == purpose]

    def by_model(self, purpose: str = "main") -> dict[tuple[str, str], list[Result]]:
        """The results of each (modality, model), one per seed."""
        grouped: dict[tuple[str, str], list[Result]] = {}
        for result in self.results(purpose):
            grouped.setdefault((result.series.modality, result.series.model), []).append(result)
        return grouped

    @cached_property
    def block_evidence(self) -> dict[str, Array]:
        """Each block's statistic of the signal test, under the real targets and then permuted."""
        Z, sources = self.views
        blocks = self.task.columns.blocks
        return {
            block: block_evidence(Z[:, blocks[sources] == block], self.permuted_targets)
            for block in dict.fromkeys(blocks[self.task.features])
        }

    @cached_property
    def resampling(self) -> Resampling:
        task = self.task
        by_batch = task.splits.method == "by_batch" and self.cohort.splits is None
        return Resampling.of(
            self.outcome, task.y, task.groups, self.splits, by_batch, task.levels()
        )

    @cached_property
    def views(self) -> tuple[Array, Array]:
        """The features as tests that fit no model see them, and each column's feature."""
        from mmray.analysis.feature_views import feature_views  # It loads scikit-learn.

        return feature_views(self.task, self.matrix, [one.series for one in self.results()])

    @cached_property
    def permuted_targets(self) -> PermutedTargets:
        count = max(self.settings.signal_permutations, ASSOCIATION_PERMUTATIONS)
        return self.sampler.permuted_targets(count)

    def scored(self, results: Iterable[Result]) -> list[Scored]:
        """The test rows of every fit that succeeded."""
        return [scored(cell, self.splits) for result in results for cell in result.ok]

    def estimate(self, results: Iterable[Result]) -> Estimate | None:
        """Return the jackknife estimate over one model's seeds; None if every fit failed."""
        fits = self.scored(results)
        return jackknife(fits, self.resampling) if fits else None

    @cached_property
    def estimates(self) -> dict[tuple[str, str], Estimate]:
        """The estimate of each (modality, model) that has a successful fit."""
        every = {key: self.estimate(results) for key, results in self.by_model().items()}
        return {key: estimate for key, estimate in every.items() if estimate is not None}


def scored(cell: Cell, splits: Sequence[Split]) -> Scored:
    """The test rows of a cell that succeeded."""
    kept = cell.arrays
    results = kept["predictions"], kept["verdicts"], kept["train_scores"][HEADLINE]
    return Scored(cell.split, splits[cell.split].test, *results)


def named(key: tuple[str, str], suffix: str = "") -> dict[str, Any]:
    """The columns that lead a row about a (modality, model)."""
    return {f"modality{suffix}": key[0], f"model{suffix}": key[1]}


def long_frame(parts: Iterable[tuple[dict[str, Any], ArrayTable]]) -> pd.DataFrame:
    """Stack tables that have the same columns, each led by its own constant columns."""
    found = list(parts)
    if not found:
        return pd.DataFrame()
    leads, tables = zip(*found, strict=True)
    lengths = [len(next(iter(table.values()))) for table in tables]
    frame = pd.DataFrame(leads).take(np.repeat(np.arange(len(leads)), lengths))
    columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    return frame.reset_index(drop=True).assign(**columns)
