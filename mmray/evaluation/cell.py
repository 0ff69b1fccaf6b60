"""Evaluating one cell: a pure function of the data and of the cell's identity."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from mmray.common.arrays import Array
from mmray.common.errors import MODEL_MEMORY
from mmray.design.plan import Series
from mmray.design.splits import Sampler
from mmray.design.task import Task
from mmray.evaluation.ensemble_cell import MemberFailedError, combine_members
from mmray.evaluation.explanations import keep_predictions, keep_reasons
from mmray.evaluation.panel_cell import score_panel
from mmray.evaluation.records import Cell
from mmray.fitting.trainer import Trainer
from mmray.models.model import Model
from mmray.outcomes.dataset import Dataset
from mmray.stats.folds import holdout


class Evaluator:
    """Evaluates cells of one task, keeping what they share from one to the next."""

    def __init__(self, task: Task, matrix: Array) -> None:
        self._task, self._sampler = task, Sampler(task, matrix)
        self._dataset = lru_cache(4)(lambda modality: task.dataset(matrix, modality))
        self._trainers: dict[str, Trainer] = {}

    def evaluate(
        self, series: Series, split: int, permutation: int, members: Mapping[str, Cell]
    ) -> Cell:
        """A fit that raises gives a cell with the reason as its status."""
        start, cell = time.process_time(), Cell(series.key, split, permutation)
        try:
            with warnings.catch_warnings(action="ignore"):
                self._fill(cell, series, members)
        except MemoryError:
            cell = Cell(series.key, split, permutation, MODEL_MEMORY)
        except Exception as error:
            kind = "" if isinstance(error, MemberFailedError) else f"{type(error).__name__}: "
            cell = Cell(series.key, split, permutation, f"{kind}{error}"[:500])
        cell.seconds = time.process_time() - start
        return cell

    def _fill(self, cell: Cell, series: Series, members: Mapping[str, Cell]) -> None:
        seed = series.seed_of(cell.split, cell.permutation)
        train, test = self._rows(series, cell, seed)
        if series.recipe.panel:
            score_panel(cell, series.recipe, train, test, seed, self._levels(cell))
            return
        if series.members:
            model, train, test = combine_members(
                cell, series, members, self._task, train, test, seed
            )
        else:
            model, train, test = self._fit(cell, series, train, test, seed)
        predictions = model.predictions(test.X)
        if not np.isfinite(predictions).all():
            raise ValueError("The model gave predictions that are not finite.")
        verdicts = model.verdicts(test.X, predictions)
        cell.scores = test.outcome.scores(test.y, predictions, verdicts, self._levels(cell))
        if not cell.permutation or "out_of_fold" in cell.arrays:
            cell.arrays["predictions"] = predictions
        if not cell.permutation:
            cell.arrays["verdicts"] = verdicts
            keep_predictions(cell, model, train, test.X)

    def _levels(self, cell: Cell) -> Array | None:
        if not self._task.confounded:
            return None
        return self._task.levels(self._sampler.split(cell.split, cell.permutation).test)

    def _rows(self, series: Series, cell: Cell, seed: int) -> tuple[Dataset, Dataset]:
        data = self._dataset(series.modality)
        y, order = self._sampler.draw(cell.permutation)
        train, test = self._sampler.split(cell.split, cell.permutation)
        if (share := series.recipe.train_share) < 1:
            groups = None if data.groups is None else data.groups[train]
            strata, rng = data.outcome.strata(y[train]), np.random.default_rng(seed)
            train = train[holdout(strata, groups, 1 - share, rng).train]

        def part(rows: Array) -> Dataset:
            X = data.X[rows if order is None else order[rows]]
            groups = None if data.groups is None else data.groups[rows]
            return Dataset(X, y[rows], data.outcome, data.columns, groups)

        return part(train), part(test)

    def _fit(
        self, cell: Cell, series: Series, train: Dataset, test: Dataset, seed: int
    ) -> tuple[Model, Dataset, Dataset]:
        """The fitted model, with the rows as it sees them."""
        if series.key not in self._trainers:
            self._trainers = {series.key: Trainer(series.recipe, train.columns)}
        trainer, count = self._trainers[series.key], len(self._task.modalities[series.modality])
        trainer.fits = 0
        pipeline, held_out, X = trainer.fit_member(train, seed)
        if len(held_out):
            cell.arrays["out_of_fold"] = held_out
        cell.fits = trainer.fits
        if series.recipe.explain:
            cell.evidence = pipeline.by_feature(pipeline.model.evidence())[:count]
        test = replace(test, X=pipeline.prepare(test.X))
        if not cell.permutation:
            train = replace(train, X=X)
            cell.arrays["choice"] = np.array(pipeline.choice)
            cell.tables |= pipeline.tables
            if series.recipe.explain:
                keep_reasons(cell, pipeline, train, test, count)
        return pipeline.model, train, test
