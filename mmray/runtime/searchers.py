"""A sweep's settings as Ray Tune's own domains, searchers and schedulers."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import ConcurrencyLimiter, Searcher
from ray.tune.search.variant_generator import generate_variants

from mmray.common.errors import InputError
from mmray.study.sweep import Range, Sweep

OPTUNA_BATCH = 8
_DRAWS_PER_CONFIGURATION = 20


def domains(sweep: Sweep) -> dict[str, Any]:
    """Return the space in Tune's terms. A list is a choice."""
    return {name: _domain(values) for name, values in sweep.space.items()}


def _domain(values: Any) -> Any:
    if isinstance(values, list):
        return tune.choice(values)
    if not isinstance(values, Range):
        return values
    if isinstance(values.low, int) and isinstance(values.high, int):
        return (tune.lograndint if values.log else tune.randint)(values.low, values.high + 1)
    return (tune.loguniform if values.log else tune.uniform)(values.low, values.high)


def drawn(sweep: Sweep, seed: int) -> list[dict[str, Any]]:
    """Return distinct random configurations, fewer than asked for if the space seems used up."""
    space, rng, found = {"config": domains(sweep)}, np.random.default_rng(seed), {}
    for _ in range(sweep.configurations * _DRAWS_PER_CONFIGURATION):
        [(_, variant)] = generate_variants(space, random_state=rng)
        values = plain(variant["config"])
        found[repr(values)] = values
        if len(found) == sweep.configurations:
            break
    return list(found.values())


def plain(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return a configuration with Python's numbers in place of NumPy's."""
    return {k: v.item() if isinstance(v, np.generic) else v for k, v in config.items()}


class Listed(Searcher):
    """Suggests the given configurations in order."""

    def __init__(self, configurations: Iterable[dict[str, Any]]) -> None:
        super().__init__()
        self._left: Iterator[dict[str, Any]] = iter(list(configurations))

    def suggest(self, trial_id: str) -> Any:
        return next(self._left, Searcher.FINISHED)

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        return


def searcher_of(sweep: Sweep, seed: int, metric: str, mode: str) -> Any:
    """Return the searcher of a sweep that is not listed, set to its space and its metric."""
    searcher: Any = sweep.method
    if searcher == "optuna":
        from optuna.samplers import TPESampler
        from ray.tune.search.optuna import OptunaSearch

        batch = sweep.batch or OPTUNA_BATCH
        sampler = TPESampler(seed=seed, n_startup_trials=batch, constant_liar=True)
        # It learns of scores a whole batch at a time, so their order does not matter.
        searcher = ConcurrencyLimiter(OptunaSearch(sampler=sampler), batch, batch=True)
    if isinstance(searcher, Searcher):
        try:
            searcher.set_search_properties(
                searcher.metric or metric, searcher.mode or mode, domains(sweep)
            )
        except (ValueError, TypeError) as error:
            raise InputError(f"The sweep's searcher cannot use its space. {error}") from None
    return searcher


def scheduler_of(sweep: Sweep, splits: int, metric: str, mode: str) -> tuple[Any, list[int]]:
    """Return the scheduler, if any, and the numbers of splits at which a trial reports."""
    if halving := sweep.halving:
        rungs = [min(halving.first, splits)]
        while rungs[-1] < splits:
            rungs.append(min(rungs[-1] * halving.factor, splits))
        return ASHAScheduler("splits", metric, mode, splits, rungs[0], halving.factor), rungs
    if (scheduler := sweep.scheduler) is None:
        return None, [splits]
    if not scheduler.metric and not scheduler.set_search_properties(metric, mode):
        scheduler.set_search_properties(metric, None)  # It has a mode of its own.
    return scheduler, list(range(1, splits + 1))
