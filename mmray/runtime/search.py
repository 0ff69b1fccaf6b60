"""A sweep as Ray Tune runs it: one trial a configuration, under a searcher and a scheduler."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from ray import tune
from ray.tune.search import ConcurrencyLimiter, Searcher

from mmray.common.errors import InputError, RunError, suggest
from mmray.design.search import SweepPlan, Tried
from mmray.runtime.collector import WorkerInputs, answer, cause_of
from mmray.runtime.configuration_trial import ConfigurationTrial
from mmray.runtime.dispatcher import MOST_LOSSES, PATIENCE_SECONDS, no_worker
from mmray.runtime.internals import error_of, idle_workers_kept
from mmray.runtime.progress import Progress
from mmray.runtime.scheduler import TRIALS_PER_TUNER, count_cpus, reason_of, run_tune
from mmray.runtime.searchers import OPTUNA_BATCH, Listed, domains, plain, scheduler_of, searcher_of
from mmray.runtime.start import environment
from mmray.study.sweep import Sweep


def run_search(
    sweep: Sweep,
    search: SweepPlan,
    collector: Any,
    shared: WorkerInputs,
    progress: Progress,
    logs: Path,
) -> list[Tried]:
    """Return the trials in the order of their creation. The callbacks' files go to `logs`."""
    outcome, listed = search.task.outcome, search.listed
    mode = "max" if outcome.better[outcome.metrics.index(search.metric)] > 0 else "min"
    scheduler, stops = scheduler_of(sweep, search.splits, search.metric, mode)
    searchers = (
        _in_turn(listed) if listed else [searcher_of(sweep, search.seed, search.metric, mode)]
    )
    trial = tune.with_parameters(
        ConfigurationTrial,
        search=replace(search, listed=[]),
        stops=stops,
        collector=collector,
        shared=shared,
    )
    events = _SweepEvents(
        collector, progress, len(listed) or sweep.configurations, search.resources
    )
    tried: list[Tried] = []
    for searcher in searchers:
        _check_metrics([searcher, scheduler], ["score", *outcome.metrics])
        with idle_workers_kept(), _settings(sweep):
            trials = run_tune(
                trial,
                lambda: events.fault,
                name=logs.name,
                # A `Searcher` has the space already, and may have had one of its own.
                config={} if isinstance(searcher, Searcher) else domains(sweep),
                search_alg=searcher,
                scheduler=scheduler,
                num_samples=-1 if listed else sweep.configurations,
                max_concurrent_trials=_most_at_once(sweep, searcher),
                resources_per_trial=tune.PlacementGroupFactory([search.resources]),
                max_failures=MOST_LOSSES - 1,
                callbacks=[events, *sweep.callbacks],
                storage_path=str(logs.parent) if sweep.callbacks else None,
            )
        if events.fault:
            raise events.fault
        for one in trials:
            splits, failure = one.last_result.get("splits", 0), events.failures.get(one.trial_id)
            tried.append(Tried(plain(one.config), splits, failure or ""))
    return tried


def _in_turn(configurations: Iterable[dict[str, Any]]) -> Iterator[Searcher]:
    left = iter(configurations)
    while some := list(islice(left, TRIALS_PER_TUNER)):
        yield Listed(some)


def _most_at_once(sweep: Sweep, searcher: Any) -> int | None:
    return None if isinstance(searcher, ConcurrencyLimiter) else sweep.batch


def _settings(sweep: Sweep) -> Any:
    """Few trials wait for a worker, so that the searcher knows of as many scores as it can."""
    waiting = sweep.batch or (OPTUNA_BATCH if sweep.method == "optuna" else count_cpus() // 2 + 1)
    # Tune copies the callbacks' files to their folder whenever it saves its own state.
    saved = {"TUNE_GLOBAL_CHECKPOINT_S": "auto"} if sweep.callbacks else {}
    return environment({"TUNE_MAX_PENDING_TRIALS_PG": str(waiting)} | saved)


def _check_metrics(parts: list[Any], reported: list[str]) -> None:
    for part in parts:
        metric = getattr(part, "metric", None)
        if isinstance(metric, str) and metric not in reported:
            raise InputError(
                f"The sweep's {type(part).__name__} reads the metric {metric!r}, which no trial "
                f"reports. {suggest(metric, reported)}"
            )


class _SweepEvents(tune.Callback):
    """Shows the progress, and frees the cells of a trial whose worker is lost."""

    def __init__(
        self, collector: Any, progress: Progress, total: int, resources: dict[str, float]
    ) -> None:
        self._collector, self._progress, self._resources = collector, progress, resources
        self._running: set[str] = set()
        self._ended, self._active = 0, time.monotonic()
        self.fault: Exception | None = None
        self.failures: dict[str, str] = {}
        progress.begin_stage(0, total, "configurations")

    def on_step_begin(self, iteration: int, trials: Any, **info: Any) -> None:
        if self.fault:  # Tune swallows an error raised while it ends a trial.
            raise self.fault
        if self._running:
            self._active = time.monotonic()
        elif time.monotonic() - self._active > PATIENCE_SECONDS:
            raise no_worker(self._resources)
        self._progress.show_trials(self._ended, count_cpus)

    def on_trial_start(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._running.add(trial.trial_id)

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._running.discard(trial.trial_id)
        self._ended += 1

    def on_trial_recover(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._running.discard(trial.trial_id)
        if isinstance(cause := cause_of(error_of(trial)), InputError | RunError):
            self.fault = cause
        try:
            answer(self._collector.release.remote(trial.trial_id))
        except RunError as fault:
            self.fault = fault

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self.on_trial_recover(iteration, trials, trial)
        self.failures[trial.trial_id] = reason_of(error_of(trial))
        self._progress.count_failures("a configuration", [self.failures[trial.trial_id]])
        self._ended += 1

    def __getstate__(self) -> dict[str, Any]:
        return {}
