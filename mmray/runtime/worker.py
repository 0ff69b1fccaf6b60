"""A Tune trial: it evaluates a pack of cells, and hands them to the collector as they finish."""

import faulthandler
import os
import pickle
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import ray
from ray import tune

from mmray.common.devices import reserve_gpus
from mmray.common.errors import LESS_MEMORY, RunError
from mmray.common.imports import lasting_imports
from mmray.evaluation.records import OK, Cell, from_arrow, to_arrow
from mmray.runtime.backlog import Pack
from mmray.runtime.cluster import check_versions
from mmray.runtime.cohorts import matrix_of
from mmray.runtime.collector import WorkerInputs, answer
from mmray.runtime.dispatcher import resources_of

GIVEN_UP = "Not tried, as this model's first cells each ended their worker."
_STEPS_A_SECOND, _IDLE_STEPS_A_SECOND = 16, 40
"""Of all workers together, since the driver and the collector see to each one in turn."""
_SHORTEST_STEP, _LONGEST_STEP = 1.0, 15.0
_ANNOUNCED = 2000
"""About the most cells that are done in a second, and thus lost together."""
_MEMBERS_AT_ONCE = 500


class Parcel:
    """A pack in a trial's config, which Tune would otherwise copy, flatten and print."""

    def __init__(self, pack: Pack, hopeless: set[str], workers: int) -> None:
        self.resources, self.workers = resources_of(pack), workers
        self.content = pickle.dumps((pack, hopeless))

    def __deepcopy__(self, memo: object) -> "Parcel":
        return self

    def __repr__(self) -> str:
        return "pack"


class PackTrial(tune.Trainable):
    """Each step reports how many more of the pack's cells are durable. Actors are reused."""

    @staticmethod
    def evaluator_class() -> type:
        from mmray.evaluation.cell import Evaluator

        return Evaluator

    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> tune.PlacementGroupFactory:
        return tune.PlacementGroupFactory([config["parcel"].resources])

    def setup(self, config: dict[str, Any], collector: Any = None, shared: Any = None) -> None:
        self._collector = collector
        self._shared: WorkerInputs = shared
        self._fault: Exception | None = None  # Tune would not pass on an error raised from here.
        self._evaluator = lru_cache(4)(self._new_evaluator)
        self._nowhere = open(os.devnull, "w")  # noqa: PTH123, SIM115
        try:
            check_versions(shared.versions)
            reserve_gpus(config["parcel"].resources.get("GPU", 0))
            with lasting_imports():  # Imported here, it counts toward no cell's time.
                self.evaluator_class()
            self.reset_config(config)
        except Exception as error:
            self._fault = error

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        parcel = new_config["parcel"]
        pack, hopeless = pickle.loads(parcel.content)
        self._cells, self._left = self._evaluated(pack, hopeless), pack.size
        self._to_announce = _ANNOUNCED if pack.losses else 0
        self._step = min(max(parcel.workers / _STEPS_A_SECOND, _SHORTEST_STEP), _LONGEST_STEP)
        self._idle = min(parcel.workers / _IDLE_STEPS_A_SECOND, 2)
        return True

    def step(self) -> dict[str, Any]:
        if isinstance(self._fault, MemoryError):
            raise RunError(f"Too little memory to start a worker. {LESS_MEMORY}")
        if self._fault:
            raise RunError(f"A worker could not start. {self._fault}")
        if not self._left:
            time.sleep(self._idle)
            return {"cells": 0, "seconds": 0.0, "failures": []}
        start = time.monotonic()
        finished: list[Cell] = []
        # This watchdog needs no interpreter lock, so it ends a hang in compiled code too.
        limit = self._shared.cell_seconds + self._step
        faulthandler.dump_traceback_later(limit, exit=True, file=self._nowhere)
        while self._left and time.monotonic() - start < self._step:
            if self._to_announce:
                self._to_announce -= 1
                answer(self._collector.announce.remote(self.trial_id, self._left))
            finished.append(next(self._cells))
            self._left -= 1
        faulthandler.cancel_dump_traceback_later()
        seconds = time.monotonic() - start
        answer(self._collector.add.remote(to_arrow(finished)))
        return {
            "done": not self._left,
            "cells": len(finished),
            "seconds": seconds,
            "failures": [(at, c.status) for at, c in enumerate(finished) if c.status != OK],
        }

    def _evaluated(self, pack: Pack, hopeless: set[str]) -> Iterator[Cell]:
        for series, cells in pack.parts:
            evaluator = self._evaluator(series.task)
            if series.key in hopeless:
                yield from (Cell(series.key, s, p, GIVEN_UP) for p, s in cells.tolist())
                continue
            keys = [member.key for member in series.members.values()]
            for start in range(0, len(cells), _MEMBERS_AT_ONCE):
                wanted = cells[start : start + _MEMBERS_AT_ONCE]
                stored = answer(self._collector.cells.remote(keys, wanted)) if keys else []
                found = [{(c.permutation, c.split): c for c in from_arrow(t)} for t in stored]
                for permutation, split in wanted.tolist():
                    own = (member[permutation, split] for member in found)
                    members = dict(zip(series.members, own, strict=True))
                    yield evaluator.evaluate(series, split, permutation, members)

    def _new_evaluator(self, key: tuple[str, str]) -> Any:
        task = self._shared.tasks[key]
        matrix = matrix_of(ray.get(self._shared.blocks[task.cohort]))
        return self.evaluator_class()(task, matrix)
