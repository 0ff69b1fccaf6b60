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

from mmray.evaluation.records import Cell, from_arrow, to_arrow
from mmray.imports import resolve
from mmray.runtime.backlog import Pack
from mmray.runtime.cohorts import matrix_of
from mmray.runtime.collector import Shared

STEP_SECONDS = 1.0
_IDLE_SECONDS = 0.05
_MEMBERS_AT_ONCE = 500


class Parcel:
    """A pack in a trial's config, which Tune would otherwise copy, flatten and print."""

    def __init__(self, pack: Pack) -> None:
        recipe = pack.parts[0][0].recipe if pack.parts else None
        self.resources = {"CPU": recipe.cpus, "GPU": recipe.gpus} if recipe else {"CPU": 1}
        self.content = pickle.dumps(pack)

    def __deepcopy__(self, memo: object) -> "Parcel":
        return self

    def __repr__(self) -> str:
        return "pack"


class PackTrial(tune.Trainable):
    """Each step reports how many more of the pack's cells are durable. Actors are reused."""

    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> tune.PlacementGroupFactory:
        return tune.PlacementGroupFactory([config["parcel"].resources])

    def setup(self, config: dict[str, Any], collector: Any = None, shared: Any = None) -> None:
        self._collector = collector
        self._shared: Shared = shared
        self._evaluator = lru_cache(4)(self._new_evaluator)
        self._nowhere = open(os.devnull, "w")  # noqa: PTH123, SIM115
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        pack = pickle.loads(new_config["parcel"].content)
        self._cells, self._left = self._evaluated(pack), pack.size
        # After a loss, cells are handed over one by one at first, to find the one to blame.
        self._careful_seconds = 2 * STEP_SECONDS if pack.losses else 0.0
        return True

    def step(self) -> dict[str, Any]:
        if not self._left:
            time.sleep(_IDLE_SECONDS)
            return {"done": True, "cells": 0, "seconds": 0.0}
        start, finished = time.monotonic(), []
        # This watchdog needs no interpreter lock, so it ends a hang in compiled code too.
        limit = self._shared.cell_seconds + STEP_SECONDS
        faulthandler.dump_traceback_later(limit, exit=True, file=self._nowhere)
        for cell in self._cells:
            finished.append(cell)
            if self._careful_seconds > 0 or time.monotonic() - start > STEP_SECONDS:
                break
        faulthandler.cancel_dump_traceback_later()
        seconds = time.monotonic() - start
        ray.get(self._collector.add.remote(to_arrow(finished)))
        self._left -= len(finished)
        self._careful_seconds -= seconds
        return {"done": not self._left, "cells": len(finished), "seconds": seconds}

    def _evaluated(self, pack: Pack) -> Iterator[Cell]:
        for series, cells in pack.parts:
            evaluator = self._evaluator(series.task)
            keys = [member.key for member in series.members.values()]
            for start in range(0, len(cells), _MEMBERS_AT_ONCE):
                wanted = cells[start : start + _MEMBERS_AT_ONCE]
                stored = ray.get(self._collector.cells.remote(keys, wanted)) if keys else []
                found = [{(c.permutation, c.split): c for c in from_arrow(t)} for t in stored]
                for permutation, split in wanted.tolist():
                    own = (member[permutation, split] for member in found)
                    members = dict(zip(series.members, own, strict=True))
                    yield evaluator.evaluate(series, split, permutation, members)

    def _new_evaluator(self, key: tuple[str, str]) -> Any:
        task = self._shared.tasks[key]
        matrix = matrix_of(ray.get(self._shared.blocks[task.cohort]))
        return resolve("mmray.evaluation.cell.Evaluator")(task, matrix)
