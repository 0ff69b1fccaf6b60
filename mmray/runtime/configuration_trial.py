"""A Tune trial of a sweep: it scores one configuration on more and more splits."""

import time
from typing import Any

import numpy as np

from mmray.design.plan import Planner, Series
from mmray.design.search import SweepPlan
from mmray.evaluation.records import OK, Cell, from_arrow, to_arrow
from mmray.runtime.collector import answer
from mmray.runtime.searchers import plain
from mmray.runtime.worker import Worker

_STORE_EVERY_SECONDS, _WAIT_SECONDS = 1.0, 0.02


class ConfigurationTrial(Worker):
    """Step n reports each metric's mean over the first `stops[n]` splits, the sweep's also as
    `score`. A cell that is stored, or that another trial is fitting, is not fitted again."""

    def setup(self, config: dict[str, Any], **given: Any) -> None:
        self._search: SweepPlan = given["search"]
        self._stops: list[int] = given["stops"]
        self._planner: Planner | None = None
        super().setup(config, **given)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self._values, self._scores = plain(new_config), list[list[np.ndarray]]()
        self._series: list[Series] = []
        return True

    def save_checkpoint(self, checkpoint_dir: str) -> dict[str, Any]:
        return {"cells": "in the store"}  # Tune pauses a trial only if it has a checkpoint.

    def load_checkpoint(self, checkpoint: Any) -> None:
        return

    def work(self) -> dict[str, Any]:
        search, task = self._search, self._search.task
        self._planner = self._planner or Planner(task, self.matrix(task))
        self._series = self._series or search.plan(self._planner, self._values, search.splits)
        splits = self._stops[min(self.iteration, len(self._stops) - 1)]
        new = range(len(self._scores), splits)
        self._complete([member for one in self._series for member in one.members.values()], new)
        self._complete(self._series, new)
        wanted = np.array([(0, split) for split in new], np.int32).reshape(-1, 2)
        found = answer(self._collector.cells.remote([one.key for one in self._series], wanted))
        failed = np.full(len(task.outcome.metrics), np.nan)
        for cells in zip(*map(from_arrow, found), strict=True):
            self._scores.append([cell.scores if cell.status == OK else failed for cell in cells])
        means = dict(zip(task.outcome.metrics, np.mean(self._scores, (0, 1)).tolist(), strict=True))
        score = means[search.metric]
        done = splits == self._stops[-1] or bool(np.isnan(score))
        return means | {"score": score, "splits": splits, "done": done}

    def _complete(self, series: list[Series], splits: range) -> None:
        """Return once all these cells are stored, having fitted those that no other trial took."""
        by_key, fitted, since = {one.key: one for one in series}, list[Cell](), time.monotonic()
        missing = [(key, split) for split in splits for key in by_key]
        while missing:
            taken, missing = answer(self._collector.claim.remote(self.trial_id, missing))
            if taken:
                with self.watched():
                    fitted += self.evaluated(by_key[taken[0]], np.array([[0, taken[1]]], np.int32))
            due = not (taken and missing) or time.monotonic() - since > _STORE_EVERY_SECONDS
            if fitted and due:
                answer(self._collector.add.remote(to_arrow(fitted), self.trial_id))
                fitted, since = [], time.monotonic()
            elif missing and not taken:
                time.sleep(_WAIT_SECONDS)
