"""Ray Tune, fed with packs of cells until every stage is complete."""

from collections.abc import Callable, Iterator
from typing import Any

import ray
from ray import tune
from ray.exceptions import RayTaskError
from ray.tune.search import Searcher

from mmray.common.errors import MODEL_MEMORY, RunError
from mmray.evaluation.records import Cell, to_arrow
from mmray.runtime.backlog import Backlog
from mmray.runtime.collector import WorkerInputs, answer, cause_of, lacks_memory, last_line
from mmray.runtime.dispatcher import DIED, Dispatcher
from mmray.runtime.internals import corrected_tune, error_of
from mmray.runtime.pack_trial import PackTrial, Parcel
from mmray.runtime.progress import Progress
from mmray.runtime.scratch import scratch_folder

TRIALS_PER_TUNER = 5000
"""Tune keeps every trial that it has run, so a long study uses one tuner after another."""


def run_trials(
    stages: Iterator[Backlog],
    collector: Any,
    shared: WorkerInputs,
    progress: Progress,
    on_cluster: bool,
) -> None:
    dispatcher = Dispatcher(stages, _Witness(collector), progress, count_cpus, on_cluster)
    trial = tune.with_parameters(PackTrial, collector=collector, shared=shared)
    while dispatcher.has_work():
        packs = _Packs(dispatcher)
        run_tune(
            trial,
            lambda: dispatcher.fault,
            name="cells",
            search_alg=packs,
            stop=_Release(dispatcher, packs),
            num_samples=-1,
            callbacks=[_Events(dispatcher)],
        )


def run_tune(
    trial: Any,
    fault: Callable[[], Exception | None],
    storage_path: str | None = None,
    **options: Any,
) -> list[Any]:
    """Return the trials of one run of Tune. If that fails, any `fault` is the reason."""
    with scratch_folder() as scratch, corrected_tune():
        try:
            return tune.run(
                trial,
                storage_path=storage_path or scratch,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
                raise_on_failed_trial=False,
                verbose=0,
                **options,
            ).trials
        except tune.TuneError as error:
            raise fault() or RunError(f"Ray Tune failed. {last_line(error)}") from error


def count_cpus() -> int:
    return int(ray.cluster_resources().get("CPU", 0))


def reason_of(error: Exception) -> str:
    """Return why a trial was lost, for the user."""
    if lacks_memory(error) or str(error) == MODEL_MEMORY:
        return MODEL_MEMORY
    return last_line(error) if isinstance(error, RayTaskError) else DIED


class _Witness:
    def __init__(self, collector: Any) -> None:
        self._collector = collector

    def add(self, cell: Cell) -> None:
        answer(self._collector.add.remote(to_arrow([cell])))

    def cells_left(self, trial: str) -> int | None:
        return answer(self._collector.cells_left.remote(trial))


class _Packs(Searcher):
    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__()
        self._dispatcher, self._trials = dispatcher, 0

    @property
    def exhausted(self) -> bool:
        return self._trials >= TRIALS_PER_TUNER

    def suggest(self, trial_id: str) -> Any:
        dispatcher = self._dispatcher
        if not dispatcher.has_work() or self.exhausted:
            return Searcher.FINISHED
        if (pack := dispatcher.hand_out(trial_id)) is None:
            return None
        self._trials += 1
        return {"parcel": Parcel(pack, dispatcher.hopeless, dispatcher.workers)}

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        return

    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune saves its searcher, but a run resumes from the store.

    def save(self, checkpoint_path: str) -> None:
        return


class _Release(tune.Stopper):
    """Ends the trials of empty packs, which would otherwise go on for ever."""

    def __init__(self, dispatcher: Dispatcher, packs: _Packs) -> None:
        self._dispatcher, self._packs = dispatcher, packs

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return not result["cells"] and (self._packs.exhausted or not self._dispatcher.should_hold())

    def stop_all(self) -> bool:
        return not self._dispatcher.has_work()

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _Events(tune.Callback):
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def on_step_begin(self, iteration: int, trials: Any, **info: Any) -> None:
        if self._dispatcher.has_work():
            self._dispatcher.watch()

    def on_trial_start(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._dispatcher.start(trial.trial_id)

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: Any, **info: Any
    ) -> None:
        failures = dict(result.pop("failures"))
        self._dispatcher.note(trial.trial_id, result["cells"], result["seconds"], failures)

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._dispatcher.end(trial.trial_id)
        trial.config["parcel"].content = b""

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        dispatcher, error = self._dispatcher, error_of(trial)
        cause = cause_of(error)
        if isinstance(cause, RunError):
            dispatcher.fault = cause
        try:
            dispatcher.lose(trial.trial_id, reason_of(error))
        except RunError as fault:
            dispatcher.fault = fault

    def __getstate__(self) -> dict[str, Any]:
        return {}
