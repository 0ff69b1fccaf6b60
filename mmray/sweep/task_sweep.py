"""One task's sweep: the plans that it asks for, and the tables that it ends in."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from mmray.analysis.run import CellSource, scored
from mmray.common.arrays import Array
from mmray.common.errors import RunError
from mmray.common.findings import Finding
from mmray.common.names import match_name
from mmray.design.checks import check_recipe, check_splits
from mmray.design.libraries import check_libraries
from mmray.design.plan import Planner, Series
from mmray.design.search import SweepPlan, Tried
from mmray.design.task import Task
from mmray.evaluation.records import OK
from mmray.stats.folds import holdout
from mmray.stats.jackknife import Resampling
from mmray.stats.selection import Best, best_corrected
from mmray.study.loading import LoadedStudy
from mmray.study.sweep import Sweep
from mmray.sweep.configurations import Configuration, Configurer, listed_configurations
from mmray.sweep.tally import Tally

_PLANNED_AT_ONCE = 64


class TaskSweep:
    """A sweep that adapts or prunes works on a part of the rows, and `judge` scores its winner on
    the rest. Otherwise there is no judge, and the winner's score is corrected for selection."""

    def __init__(self, loaded: LoadedStudy, sweep: Sweep, task: Task, matrix: Array) -> None:
        self.task, self._sweep, self._seeds = task, sweep, loaded.study.seeds
        metrics, widest = task.outcome.metrics, list(task.modalities)[-1]
        self._metric = match_name(sweep.metric or task.outcome.headline, metrics, "metric")
        self._modality = match_name(sweep.modality or widest, task.modalities, "modality")
        self._configurer = Configurer(loaded, sweep.model, self._modality)
        self._planner, self._judge = Planner(task, matrix), None
        if sweep.adapts:
            split = holdout(
                task.strata, task.groups, sweep.hold_out, np.random.default_rng(self._seeds)
            )
            self._planner = Planner(task.subset(f"{task.name} (swept rows)", split.train), matrix)
            judged = replace(task, name=f"{task.name} (held out)", given={"held out": split})
            self._judge = Planner(judged, matrix)
        self._recipes = list(self._configurer.samples(sweep.space))
        for name, recipe in self._recipes:
            check_recipe(name, recipe, self._planner.task, matrix)
        self.findings = list(check_splits(self._planner.sampler, [r for _, r in self._recipes]))
        self.findings += check_libraries(dict(self._recipes))
        self.tasks = [planner.task for planner in (self._planner, self._judge) if planner]
        self._tally = Tally(task.outcome, self._metric)

    def search(self) -> SweepPlan:
        """Return the sweep as Tune's trials need it."""
        task, splits, seed = self._planner.task, self._planner.sampler.count, self._seeds[0]
        known = listed_configurations(self._sweep, seed)
        return SweepPlan(
            task, self._configurer.series, splits, seed, self._metric, self._recipes, known
        )

    def note_trials(self, trials: list[Tried], source: CellSource) -> None:
        """Read the trials' cells. A configuration that was tried twice is listed once."""
        distinct: dict[str, Configuration] = {}
        for values, splits, failure in trials:
            new = Configuration(len(distinct) + 1, values, 0)
            one = distinct.setdefault(repr(sorted(values.items())), new)
            one.splits = max(one.splits, 0 if failure else splits)
            if failure:
                self._tally.failures[self._sweep.model, failure] = None
        common = min((one.splits for one in distinct.values() if one.splits), default=0)
        for one in distinct.values():
            own = self._series(self._planner, one, one.splits) if one.splits else []
            self._tally.note(one, self._tally.read(own, source), common)

    def plans(self, source: CellSource) -> Iterator[list[Series]]:
        """Yield the series that no trial has evaluated: those of a sweep without trials, and the
        winner's on the held-out rows. Each plan must be in `source` before the next is taken."""
        splits = self._planner.sampler.count
        left = enumerate(
            () if self._sweep.needs_trials else listed_configurations(self._sweep, self._seeds[0]),
            1,
        )
        while some := list(islice(left, self._sweep.batch or _PLANNED_AT_ONCE)):
            batch = [Configuration(number, values, splits) for number, values in some]
            planned = [self._series(self._planner, one, splits) for one in batch]
            yield [series for own in planned for series in own]
            for one, own in zip(batch, planned, strict=True):
                self._tally.note(one, self._tally.read(own, source), splits)
        if self._judge:
            yield self._series(self._judge, self._tally.ranked()[0], 1)

    def tables(self, source: CellSource) -> dict[str, pd.DataFrame]:
        ranked = self._tally.ranked()
        winner, best = ranked[0], self._honest(ranked, source)
        tables = self._tally.tables(self._planner.sampler.count)
        verdict = {
            "modality": self._modality,
            "model": self._sweep.model,
            "configuration": winner.number,
            "settings": tables["leaderboard"]["settings"][0],
            "metric": self._metric,
            "observed": tables["leaderboard"][self._metric][0],
            "honest": best.corrected,
            "ci_low": best.ci_low,
            "ci_high": best.ci_high,
            "method": "held_out" if self._judge else "corrected",
            "held_out": len(self._judge.sampler.split(0).test) if self._judge else 0,
            "model_settings": json.dumps(self._configurer.settings(winner.values), default=repr),
        }
        failed = [
            Finding("cells_failed", model, f"Cells of {model} failed. {reason}", "warning")
            for model, reason in self._tally.failures
        ]
        return tables | {
            "sweep_winner": pd.DataFrame([verdict]),
            "findings": pd.DataFrame([*failed, *self.findings], columns=Finding._fields),
        }

    def _series(self, planner: Planner, configuration: Configuration, splits: int) -> list[Series]:
        return self._configurer.series(planner, configuration.values, splits)

    def _honest(self, ranked: list[Configuration], source: CellSource) -> Best:
        planner = self._judge or self._planner
        rivals = ranked[:1] if self._judge else [c for c in ranked if not np.isnan(c.merit)]
        task, splits = planner.task, planner.sampler.splits()
        candidates = [
            [
                scored(cell, splits)
                for cell in self._tally.read(self._series(planner, rival, len(splits)), source)
                if cell.status == OK
            ]
            for rival in rivals
        ]
        if not candidates[0]:
            reason = list(self._tally.failures)[-1][1]
            raise RunError(f"The sweep's winner failed on all rows. {reason}")
        by_batch = task.splits.method == "by_batch" and not self._judge
        design = Resampling.of(task.outcome, task.y, task.groups, splits, by_batch, task.levels())
        return best_corrected(candidates, design, self._metric)
