"""Which configurations to score next, and on how many splits.

Every decision waits for a whole batch and draws from the seed, so it cannot depend on the order in
which work finishes, and a resumed sweep makes the same decisions again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from math import ceil, isnan
from typing import Any

from mmray.study.sweep import Range, Sweep

_DRAWS_PER_CONFIGURATION = 20


@dataclass
class Configuration:
    """`merit`, higher being better, is over the first `splits` splits; NaN if one failed."""

    number: int
    values: dict[str, Any]
    splits: int = 0
    merit: float = float("nan")

    def standing(self) -> tuple[bool, int, float, int]:
        """Sorts the best first. Ties go to the earliest."""
        failed = isnan(self.merit)
        return failed, -self.splits, 0.0 if failed else -round(self.merit, 12), self.number


def rounds(sweep: Sweep, splits: int, seed: int) -> Iterator[list[Configuration]]:
    """Configurations to score on their `splits`. Set each one's `merit` before taking more."""
    for batch in _grid(sweep) if sweep.method == "grid" else _sampled(sweep, splits, seed):
        halving = sweep.halving
        count = min(halving.first, splits) if halving else splits
        while True:
            for configuration in batch:
                configuration.splits = count
            yield batch
            if not halving or count == splits:
                break
            batch = sorted(batch, key=Configuration.standing)[: ceil(len(batch) / halving.factor)]
            count = min(count * halving.factor, splits)


def _grid(sweep: Sweep) -> Iterator[list[Configuration]]:
    numbered = enumerate(product(*sweep.space.values()), 1)
    every = (Configuration(n, dict(zip(sweep.space, v, strict=True))) for n, v in numbered)
    while batch := list(islice(every, sweep.batch_size)):
        yield batch


def _sampled(sweep: Sweep, splits: int, seed: int) -> Iterator[list[Configuration]]:
    """Distinct draws by Optuna, until there are enough or the space seems to be used up."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    random = optuna.samplers.RandomSampler(seed)
    guided = optuna.samplers.TPESampler(
        seed=seed, n_startup_trials=sweep.batch_size, constant_liar=True
    )
    study, seen = optuna.create_study(direction="maximize"), set[str]()
    while wanted := min(sweep.batch_size, sweep.configurations - len(seen)):
        batch = {}
        for draw in range(wanted * _DRAWS_PER_CONFIGURATION):
            # In a small space TPE keeps proposing its favourites, so chance fills the batch.
            study.sampler = guided if sweep.method == "optuna" and draw < 3 * wanted else random
            trial = study.ask()
            values = {name: _drawn(trial, name, space) for name, space in sweep.space.items()}
            if repr(values) in seen:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
                continue
            seen.add(repr(values))
            batch[trial] = Configuration(len(seen), values)
            if len(batch) == wanted:
                break
        if not batch:
            return
        yield list(batch.values())
        for trial, configuration in batch.items():
            if configuration.splits == splits and not isnan(configuration.merit):
                study.tell(trial, configuration.merit)
            else:
                trial.report(configuration.merit, configuration.splits)
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)


def _drawn(trial: Any, name: str, space: list[Any] | Range) -> Any:
    if isinstance(space, list):
        return space[trial.suggest_categorical(name, range(len(space)))]
    if isinstance(space.low, int) and isinstance(space.high, int):
        return trial.suggest_int(name, space.low, space.high, log=space.log)
    return float(f"{trial.suggest_float(name, space.low, space.high, log=space.log):.4g}")
