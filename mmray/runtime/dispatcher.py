"""Handing out packs, and deciding what becomes of those whose worker is lost."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Protocol

from mmray.common.errors import MODEL_MEMORY, RunError
from mmray.evaluation.records import Cell
from mmray.runtime.backlog import Backlog, Pack
from mmray.runtime.progress import Progress

MOST_LOSSES = 3
"""A cell fails after so many lost workers, and a series without a success after so many cells."""
DIED = "Its worker died each time: it ran out of memory, crashed, or ran past `cell_minutes`."
PATIENCE_SECONDS = 900.0
_HOLD_SECONDS = 60.0
_WORK_PER_NEW_CPU = 120.0
"""Seconds. A new node takes minutes to start, so less work than this does not call for one."""
PLAIN = {"CPU": 1}


class Witness(Protocol):
    """The collector, as the dispatcher uses it."""

    def add(self, cell: Cell) -> None: ...
    def cells_left(self, trial: str) -> int | None: ...


def resources_of(pack: Pack) -> dict[str, Any]:
    recipe = pack.parts[0][0].recipe if pack.parts else None
    if recipe is None:
        return PLAIN
    return {"CPU": recipe.cpus} | ({"GPU": recipe.gpus} if recipe.gpus else {})


def no_worker(resources: Mapping[str, float]) -> RunError:
    return RunError(
        f"No worker with {_in_words(resources)} has started in {PATIENCE_SECONDS / 60:g} minutes. "
        "See what `ray status` offers; the same command goes on from here."
    )


def _in_words(resources: Mapping[str, float]) -> str:
    return " and ".join(f"{amount:g} {kind}" for kind, amount in resources.items())


class Dispatcher:
    """`out` holds what is left of each trial's pack. Tune swallows an error raised while it ends a
    trial, so a `fault` waits, and a stage is changed, in `has_work`."""

    def __init__(
        self,
        stages: Iterator[Backlog],
        witness: Witness,
        progress: Progress,
        count_cpus: Callable[[], int],
        may_grow: bool = False,
    ) -> None:
        self._stages, self._witness, self._progress = stages, witness, progress
        self._count_cpus, self._may_grow = count_cpus, may_grow
        self.backlog = next(stages)
        self.out: dict[str, Pack] = {}
        self.fault: Exception | None = None
        self.workers = self._slots = 0
        self._running: set[str] = set()
        self._deadly: Counter[str] = Counter()
        self._sound: set[str] = set()
        self._mishaps = self._most_running = 0
        self._counted = float("-inf")
        self._active = self._packed = time.monotonic()

    @property
    def hopeless(self) -> set[str]:
        """The series whose other cells are not worth a worker each."""
        return {key for key, lost in self._deadly.items() if lost >= MOST_LOSSES} - self._sound

    def has_work(self) -> bool:
        if self.fault:
            raise self.fault
        if not self.backlog.left:
            self._progress.show(self.backlog, self.workers)
            self.backlog = next(self._stages, self.backlog)
        return bool(self.backlog.left)

    def watch(self) -> None:
        """Called many times a second."""
        now = time.monotonic()
        if now - self._counted > 2:
            self._counted, self.workers = now, max(self._count_cpus(), 1)
            # The trials that find no CPU are what an autoscaler adds nodes for.
            worth = self.backlog.seconds_left() / _WORK_PER_NEW_CPU if self._may_grow else 0
            self._slots = max(self.workers + 1, min(int(worth), 2 * self.workers + 64))
        if any(self.out[trial].size for trial in self._running):
            self._active = now
        wanted = ""
        if now - self._active > 10:
            asked = next((resources_of(p) for p in self.out.values() if p.size), PLAIN)
            wanted = _in_words(asked)
            if now - self._active > PATIENCE_SECONDS:
                raise no_worker(asked)
        self._progress.show(self.backlog, self.workers, wanted)

    def hand_out(self, trial: str) -> Pack | None:
        if len(self.out) >= self._slots:
            return None
        if pack := self.backlog.next_pack(self.workers):
            self._packed = time.monotonic()
        elif len(self.out) < min(self._most_running, self.workers) and self._may_hold():
            pack = Pack()
        else:
            return None
        self.out[trial] = pack
        return pack

    def should_hold(self) -> bool:
        """Tune ends a worker that has no trial, and a new one takes seconds to start. So while
        cells wait for others, empty packs hold the spare workers until one is needed."""
        waiting = any(pack.size and t not in self._running for t, pack in self.out.items())
        return self._may_hold() and not waiting

    def start(self, trial: str) -> None:
        self._running.add(trial)
        self._most_running = max(self._most_running, len(self._running))

    def note(self, trial: str, cells: int, seconds: float, failures: dict[int, str]) -> None:
        """The pack's first `cells` are in the store. `failures` go by position among them."""
        if not cells:
            return
        pack = self.out[trial]
        done, self.out[trial] = pack.between(0, cells), pack.between(cells)
        self.backlog.finish(done, seconds)
        self._mishaps, self._active, first = 0, time.monotonic(), 0
        for series, own in done.parts:
            reasons = [failures[at] for at in failures if first <= at < first + len(own)]
            self._progress.count_failures(series.model, reasons)
            if len(reasons) < len(own):
                self._sound.add(series.key)
            first += len(own)

    def end(self, trial: str) -> None:
        self._running.discard(trial)
        del self.out[trial]

    def lose(self, trial: str, reason: str = DIED) -> None:
        """The pack is tried again, this time with its worker saying which cell it is on. Only a
        cell that is under way at each further loss fails."""
        pack, started = self.out[trial], trial in self._running
        self.end(trial)
        self._mishaps += not started or reason not in (DIED, MODEL_MEMORY)
        if self._mishaps >= MOST_LOSSES * (self.workers + 1):
            self.fault = RunError(f"The workers keep failing before any cell is done. {reason}")
        elif not started or not pack.size:
            self.backlog.retry(pack)
        elif not pack.losses:
            self.backlog.retry(replace(pack, losses=1))
        else:
            at = max(pack.size - (self._witness.cells_left(trial) or pack.size), 0)
            self._blame(pack.between(at, at + 1), reason)
            self.backlog.retry(replace(pack.between(0, at), losses=1))
            self.backlog.retry(replace(pack.between(at + 1), losses=1))

    def _may_hold(self) -> bool:
        recent = time.monotonic() - self._packed < _HOLD_SECONDS
        return recent and all(resources_of(pack) == PLAIN for pack in self.out.values())

    def _blame(self, pack: Pack, reason: str) -> None:
        if pack.losses + 1 < MOST_LOSSES:
            self.backlog.retry(replace(pack, losses=pack.losses + 1))
            return
        [(series, [[permutation, split]])] = pack.parts
        self._witness.add(Cell(series.key, int(split), int(permutation), reason))
        self.backlog.finish(pack, series.recipe.cost)
        self._progress.count_failures(series.model, [reason])
        self._deadly[series.key] += 1
