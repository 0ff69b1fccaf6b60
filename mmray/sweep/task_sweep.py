"""One task's sweep: the plans that it asks for, and the tables that it ends in."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mmray.analysis.run import CellSource, Result, scored
from mmray.common.arrays import Array
from mmray.common.errors import RunError
from mmray.common.findings import Finding
from mmray.common.names import match_name
from mmray.design.checks import check_recipe, check_splits
from mmray.design.plan import Planner, Series, with_members
from mmray.design.task import Task
from mmray.evaluation.records import OK, Cell
from mmray.stats.folds import holdout
from mmray.stats.jackknife import Resampling
from mmray.stats.selection import Best, best_corrected
from mmray.study.loading import LoadedStudy
from mmray.study.sweep import Sweep
from mmray.sweep.configurations import Configurer
from mmray.sweep.decisions import Configuration, rounds


class TaskSweep:
    """A sweep that adapts or prunes works on a part of the rows, and `judge` scores its winner on
    the rest. Otherwise there is no judge, and the winner's score is corrected for selection.

    Only a few numbers per configuration are kept; predictions stay in the store.
    """

    def __init__(self, loaded: LoadedStudy, sweep: Sweep, task: Task, matrix: Array) -> None:
        self.task, self._sweep, self._seeds = task, sweep, loaded.study.seeds
        self._configurer, self._metric = (
            Configurer(loaded, sweep),
            task.outcome.metrics.index(sweep.metric),
        )
        widest = list(task.modalities)[-1]
        self._modality = match_name(sweep.modality or widest, task.modalities, "modality")
        self._planner, self._judge = Planner(task, matrix), None
        if sweep.adapts:
            split = holdout(
                task.strata, task.groups, sweep.hold_out, np.random.default_rng(self._seeds)
            )
            self._planner = Planner(task.subset(f"{task.name} (swept rows)", split.train), matrix)
            judged = replace(task, name=f"{task.name} (held out)", given={"held out": split})
            self._judge = Planner(judged, matrix)
        recipes = list(self._configurer.samples())
        for name, recipe in recipes:
            check_recipe(name, recipe, self._planner.task, matrix)
        self.findings = list(check_splits(self._planner.sampler, [r for _, r in recipes]))
        self.tasks = [planner.task for planner in (self._planner, self._judge) if planner]
        self._tried: dict[int, Configuration] = {}
        self._means: dict[int, Array] = {}
        self._values: list[tuple[int, str, str, float]] = []
        self._work: dict[str, tuple[str, int, int, float]] = {}
        self._failures: dict[tuple[str, str], None] = {}

    def plans(self, source: CellSource) -> Iterator[list[Series]]:
        """Each plan must be in `source` before the next is asked for."""
        for batch in rounds(self._sweep, self._planner.sampler.count, self._seeds[0]):
            planned = [self._series(self._planner, c, c.splits) for c in batch]
            yield [series for own in planned for series in own]
            for configuration, own in zip(batch, planned, strict=True):
                scores = [
                    cell.scores
                    if cell.status == OK
                    else np.full(len(self.task.outcome.metrics), np.nan)
                    for cell in self._read(own, source)
                ]
                self._note(configuration, np.mean(scores, axis=0))
        if self._judge:
            yield self._series(self._judge, self._ranked()[0], 1)

    def tables(self, source: CellSource) -> dict[str, pd.DataFrame]:
        ranked, metric = self._ranked(), self._sweep.metric
        winner, best = ranked[0], self._honest(ranked, source)
        board = pd.DataFrame([self._row(c) for c in ranked])
        board.insert(0, "rank", np.arange(1, len(board) + 1))
        board[list(self.task.outcome.metrics)] = np.array([self._means[c.number] for c in ranked])
        work = pd.DataFrame(self._work.values(), columns=["model", "cells", "fits", "seconds"])
        failed = [
            Finding("cells_failed", model, f"Cells of {model} failed. {reason}", "warning")
            for model, reason in self._failures
        ]
        verdict = {
            "modality": self._modality,
            "model": self._sweep.model,
            "configuration": winner.number,
            "settings": self._row(winner)["settings"],
            "metric": metric,
            "observed": self._means[winner.number][self._metric],
            "honest": best.corrected,
            "ci_low": best.ci_low,
            "ci_high": best.ci_high,
            "method": "held_out" if self._judge else "corrected",
            "held_out": len(self._judge.sampler.split(0).test) if self._judge else 0,
            "model_settings": json.dumps(self._configurer.settings(winner.values), default=repr),
        }
        columns = ["configuration", "parameter", "value", "score"]
        return {
            "leaderboard": board,
            "sweep_winner": pd.DataFrame([verdict]),
            "sweep_values": pd.DataFrame(self._values, columns=columns),
            "sweep_work": work.groupby("model", sort=False, as_index=False).sum(),
            "findings": pd.DataFrame([*failed, *self.findings], columns=Finding._fields),
        }

    def _note(self, configuration: Configuration, means: Array) -> None:
        number, score = configuration.number, float(means[self._metric])
        if number not in self._tried:  # Only the first splits are common to all configurations.
            values = configuration.values.items()
            self._values += [(number, name, _text(value), score) for name, value in values]
        self._tried[number], self._means[number] = configuration, means
        configuration.merit = score * self.task.outcome.better[self._metric]

    def _series(self, planner: Planner, configuration: Configuration, splits: int) -> list[Series]:
        model, recipes = self._sweep.model, self._configurer.recipes(configuration.values)
        return [
            planner.series(model, recipes, self._modality, seed, splits=splits, permutations=0)
            for seed in self._seeds
        ]

    def _read(self, own: list[Series], source: CellSource) -> list[Cell]:
        """A configuration's cells. Notes their work and failures, and their members' if new."""
        for series in with_members(own):
            if self._work.get(series.key, ("", 0))[1] < series.splits:
                cells = _cells(series, source)
                fits, seconds = sum(c.fits for c in cells), sum(c.seconds for c in cells)
                self._work[series.key] = series.model, len(cells), fits, seconds
                self._failures |= {(series.model, c.status): None for c in cells if c.status != OK}
        return [cell for series in own for cell in _cells(series, source)]

    def _ranked(self) -> list[Configuration]:
        ranked = sorted(self._tried.values(), key=Configuration.standing)
        if np.isnan(ranked[0].merit):
            reason = next(iter(self._failures), ("", f"Its {self._sweep.metric} is undefined."))[1]
            raise RunError(f"Every configuration of the sweep failed. {reason}")
        return ranked

    def _honest(self, ranked: list[Configuration], source: CellSource) -> Best:
        planner = self._judge or self._planner
        rivals = ranked[:1] if self._judge else [c for c in ranked if not np.isnan(c.merit)]
        task, splits = planner.task, planner.sampler.splits()
        candidates = [
            [
                scored(cell, splits)
                for cell in self._read(self._series(planner, rival, len(splits)), source)
                if cell.status == OK
            ]
            for rival in rivals
        ]
        if not candidates[0]:
            raise RunError(f"The sweep's winner failed on all rows. {list(self._failures)[-1][1]}")
        by_batch = task.splits.method == "by_batch" and not self._judge
        design = Resampling.of(task.outcome, task.y, task.groups, splits, by_batch, task.levels())
        return best_corrected(candidates, design, self._sweep.metric)

    def _row(self, configuration: Configuration) -> dict[str, Any]:
        done = "ok" if configuration.splits == self._planner.sampler.count else "pruned"
        return {
            "configuration": configuration.number,
            "settings": "; ".join(f"{k}: {_text(v)}" for k, v in configuration.values.items()),
            "status": "failed" if np.isnan(configuration.merit) else done,
            "splits": configuration.splits,
        }


def _cells(series: Series, source: CellSource) -> list[Cell]:
    return Result(series, np.empty(0), source).cells


def _text(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
