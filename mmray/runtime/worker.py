"""The base of mmray's Tune trials: a worker that evaluates cells, and is reused."""

import faulthandler
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import ray
from ray import tune

from mmray.common.arrays import Array
from mmray.common.devices import reserve_gpus
from mmray.common.errors import LESS_MEMORY, RunError
from mmray.common.imports import lasting_imports
from mmray.design.plan import Series
from mmray.design.task import Task
from mmray.evaluation.records import Cell, from_arrow
from mmray.runtime.cluster import check_versions
from mmray.runtime.cohorts import matrix_of
from mmray.runtime.collector import WorkerInputs, answer

_MEMBERS_AT_ONCE = 500


class Worker(tune.Trainable):
    """A subclass takes each trial's config in `reset_config`, and does a step in `work`."""

    @staticmethod
    def evaluator_class() -> type:
        from mmray.evaluation.cell import Evaluator

        return Evaluator

    def setup(self, config: dict[str, Any], **given: Any) -> None:
        self._collector = given["collector"]
        self._shared: WorkerInputs = given["shared"]
        self._fault: Exception | None = None  # Tune would not pass on an error raised from here.
        self._evaluator = lru_cache(4)(self._new_evaluator)
        self._nowhere = open(os.devnull, "w")  # noqa: PTH123, SIM115
        try:
            check_versions(self._shared.versions)
            reserve_gpus(len(ray.get_gpu_ids()))
            with lasting_imports():  # Imported here, it counts toward no cell's time.
                self.evaluator_class()
            self.reset_config(config)
        except Exception as error:
            self._fault = error

    def step(self) -> dict[str, Any]:
        if isinstance(self._fault, MemoryError):
            raise RunError(f"Too little memory to start a worker. {LESS_MEMORY}")
        if self._fault:
            raise RunError(f"A worker could not start. {self._fault}")
        return self.work()

    def work(self) -> dict[str, Any]:
        raise NotImplementedError

    @contextmanager
    def watched(self, extra_seconds: float = 0.0) -> Iterator[None]:
        """End this process if the block outlasts a cell's time limit. The watchdog needs no
        interpreter lock, so it ends a hang in compiled code too."""
        limit = self._shared.cell_seconds + extra_seconds
        faulthandler.dump_traceback_later(limit, exit=True, file=self._nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()

    def evaluated(self, series: Series, cells: Array) -> Iterator[Cell]:
        """Yield the cells at these (permutation, split) rows. Their members must be stored."""
        evaluator, keys = self._evaluator(series.task), [m.key for m in series.members.values()]
        for start in range(0, len(cells), _MEMBERS_AT_ONCE):
            wanted = cells[start : start + _MEMBERS_AT_ONCE]
            stored = answer(self._collector.cells.remote(keys, wanted)) if keys else []
            found = [{(c.permutation, c.split): c for c in from_arrow(t)} for t in stored]
            for permutation, split in wanted.tolist():
                own = (member[permutation, split] for member in found)
                members = dict(zip(series.members, own, strict=True))
                yield evaluator.evaluate(series, split, permutation, members)

    def matrix(self, task: Task) -> Array:
        return matrix_of(ray.get(self._shared.blocks[task.cohort]))

    def _new_evaluator(self, key: tuple[str, str]) -> Any:
        task = self._shared.tasks[key]
        return self.evaluator_class()(task, self.matrix(task))
