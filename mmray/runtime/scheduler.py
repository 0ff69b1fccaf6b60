"""Ray Tune, fed with packs of cells until every stage is complete."""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import ray
from ray import tune
from ray.tune.search import Searcher

from mmray.errors import RunError
from mmray.evaluation.records import Cell, to_arrow
from mmray.runtime.backlog import Backlog, Pack
from mmray.runtime.collector import Shared
from mmray.runtime.worker import PackTrial, Parcel

TRIALS_PER_TUNER = 5000
"""Tune keeps every trial that it has run, so a long study uses one tuner after another."""
MOST_LOSSES = 3
LOST = "Its worker died each time: it ran out of memory, crashed, or ran past `cell_minutes`."


class Dispatcher:
    """Hands out packs and takes note of what becomes of them."""

    def __init__(
        self, stages: Iterator[Backlog], collector: Any, show: Callable[[Backlog, int], None]
    ) -> None:
        self._stages, self._collector, self._show = stages, collector, show
        self.backlog = next(stages, None)
        self.out: dict[str, Pack] = {}
        self._workers, self._counted = 1, 0.0

    @property
    def workers(self) -> int:
        if time.monotonic() - self._counted > 5:
            self._workers = max(int(ray.cluster_resources().get("CPU", 1)), 1)
            self._counted = time.monotonic()
        return self._workers

    def hand_out(self, trial: str) -> Pack | None:
        """Tune ends an actor that no trial is waiting for, and a new one takes seconds to start.
        So while cells wait for others, the spare workers are held by empty packs."""
        assert self.backlog
        if len(self.out) >= self.workers + max(self.workers // 4, 1):
            return None
        self.out[trial] = self.backlog.next_pack(self.workers) or Pack()
        return self.out[trial]

    def note(self, trial: str, cells: int, seconds: float) -> None:
        if not cells or not self.backlog:
            return
        pack = self.out[trial]
        self.backlog.finish(pack.between(0, cells), seconds)
        self.out[trial] = pack.between(cells)
        self._show(self.backlog, self.workers)
        if not self.backlog.left:
            self.backlog = next(self._stages, None)

    def lose(self, trial: str) -> None:
        """A pack is tried again. From its second loss on, its first cell takes the blame."""
        pack = self.out[trial]
        if not pack.size or not self.backlog:
            return
        if pack.losses and pack.size > 1:
            self.backlog.retry(replace(pack.between(1), losses=1))
            self.out[trial] = pack = pack.between(0, 1)
        if pack.losses + 1 < MOST_LOSSES:
            self.backlog.retry(replace(pack, losses=pack.losses + 1))
            return
        [(series, [[permutation, split]])] = pack.parts
        failed = Cell(series.key, int(split), int(permutation), LOST)
        ray.get(self._collector.add.remote(to_arrow([failed])))
        self.note(trial, 1, 0.0)


class _Packs(Searcher):
    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__()
        self.dispatcher, self._trials = dispatcher, 0

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        if not self.dispatcher.backlog or self._trials >= TRIALS_PER_TUNER:
            return Searcher.FINISHED
        if (pack := self.dispatcher.hand_out(trial_id)) is None:
            return None
        self._trials += 1
        return {"parcel": Parcel(pack)}

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        self.dispatcher.note(trial_id, result["cells"], result["seconds"])

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        if error:
            self.dispatcher.lose(trial_id)
        elif result and self.dispatcher.out[trial_id].size:
            self.on_trial_result(trial_id, result)
        del self.dispatcher.out[trial_id]

    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune saves its searcher, but a run resumes from the store.

    def save(self, checkpoint_path: str) -> None:
        return


class _Faults(tune.Callback):
    """A trial that raises, rather than dies, has met something that retrying cannot mend."""

    def on_trial_error(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        error = trial.get_pickled_error()
        while isinstance(error, ray.exceptions.RayTaskError):
            error = error.cause
        if error is not None and not isinstance(error, ray.exceptions.RayError):
            raise RunError(f"The run stopped, and will resume where it was. {error}") from error


def run_trials(dispatcher: Dispatcher, collector: Any, shared: Shared) -> None:
    trial = tune.with_parameters(PackTrial, collector=collector, shared=shared)
    while dispatcher.backlog:
        with tempfile.TemporaryDirectory(prefix="mmray", ignore_cleanup_errors=True) as scratch:
            tune.run(
                trial,
                name="cells",
                search_alg=_Packs(dispatcher),
                num_samples=-1,
                reuse_actors=True,
                callbacks=[_Faults()],
                storage_path=scratch,
                trial_dirname_creator=lambda trial: trial.trial_id,
                raise_on_failed_trial=False,
                verbose=0,
            )
