"""A Tune trial of a study: it evaluates a pack of cells, and hands them over as they finish."""

import pickle
import time
from collections.abc import Iterator
from typing import Any

from ray import tune

from mmray.evaluation.records import OK, Cell, to_arrow
from mmray.runtime.backlog import Pack
from mmray.runtime.collector import answer
from mmray.runtime.dispatcher import resources_of
from mmray.runtime.worker import Worker

GIVEN_UP = "Not tried, as this model's first cells each ended their worker."
_STEPS_A_SECOND, _IDLE_STEPS_A_SECOND = 16, 40
"""Limits on all workers together, since the driver and the collector see to each step in turn."""
_SHORTEST_STEP, _LONGEST_STEP = 1.0, 15.0
_ANNOUNCED = 2000
"""About the most cells that are done in a second, and thus lost together."""


class Parcel:
    """A pack in a trial's config, which Tune would otherwise copy, flatten and print."""

    def __init__(self, pack: Pack, hopeless: set[str], workers: int) -> None:
        self.resources, self.workers = resources_of(pack), workers
        self.content = pickle.dumps((pack, hopeless))

    def __deepcopy__(self, memo: object) -> "Parcel":
        return self

    def __repr__(self) -> str:
        return "pack"


class PackTrial(Worker):
    """Each step reports how many more of the pack's cells are durable."""

    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> tune.PlacementGroupFactory:
        return tune.PlacementGroupFactory([config["parcel"].resources])

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        parcel = new_config["parcel"]
        pack, hopeless = pickle.loads(parcel.content)
        self._cells, self._left = self._in_order(pack, hopeless), pack.size
        self._to_announce = _ANNOUNCED if pack.losses else 0
        self._step = min(max(parcel.workers / _STEPS_A_SECOND, _SHORTEST_STEP), _LONGEST_STEP)
        self._idle = min(parcel.workers / _IDLE_STEPS_A_SECOND, 2)
        return True

    def work(self) -> dict[str, Any]:
        if not self._left:
            time.sleep(self._idle)
            return {"cells": 0, "seconds": 0.0, "failures": []}
        start = time.monotonic()
        finished: list[Cell] = []
        with self.watched(self._step):
            while self._left and time.monotonic() - start < self._step:
                if self._to_announce:
                    self._to_announce -= 1
                    answer(self._collector.announce.remote(self.trial_id, self._left))
                finished.append(next(self._cells))
                self._left -= 1
        seconds = time.monotonic() - start
        answer(self._collector.add.remote(to_arrow(finished), watched=[self._shared.watched]))
        return {
            "done": not self._left,
            "cells": len(finished),
            "seconds": seconds,
            "failures": [(at, c.status) for at, c in enumerate(finished) if c.status != OK],
        }

    def _in_order(self, pack: Pack, hopeless: set[str]) -> Iterator[Cell]:
        for series, cells in pack.parts:
            if series.key in hopeless:
                yield from (Cell(series.key, s, p, GIVEN_UP) for p, s in cells.tolist())
            else:
                yield from self.evaluated(series, cells)
