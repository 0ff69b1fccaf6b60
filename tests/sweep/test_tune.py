"""Ray Tune's own domains, searchers, schedulers and callbacks in a sweep."""

import signal

import numpy as np
import pyarrow.parquet as pq
import pytest
from ray import tune
from ray.tune.logger import TBXLoggerCallback
from ray.tune.schedulers import ASHAScheduler, PopulationBasedTraining
from ray.tune.search.optuna import OptunaSearch

from mmray.common.errors import InputError
from mmray.runtime.claims import Claims
from mmray.runtime.searchers import drawn, scheduler_of, searcher_of
from mmray.study.sweep import Sweep
from mmray.sweep.run import SweepJob, sweep
from tests.sweep.test_sweep import study


class Results(tune.Callback):
    def __init__(self):
        self.last = {}

    def on_trial_result(self, iteration, trials, trial, result, **info):
        self.last[trial.config["logistic.C"]] = result["splits"], result["auc"]
        self.on_ctrl_c = signal.getsignal(signal.SIGINT)


def test_each_configuration_is_a_trial_that_a_searcher_a_scheduler_and_callbacks_see(tmp_path):
    seen, searcher, on_ctrl_c = Results(), OptunaSearch(seed=0), signal.getsignal(signal.SIGINT)
    given = study(
        space={"logistic.C": tune.loguniform(1e-4, 10), "gate": tune.choice([0.5, 0.7])},
        method=searcher,
        configurations=10,
        scheduler=ASHAScheduler(),
        callbacks=[seen, TBXLoggerCallback()],
    )
    results = sweep(given, tmp_path, cpus=2)
    board = results.leaderboard.sort_values(["splits", "auc"])
    np.testing.assert_allclose(sorted(seen.last.values()), board[["splits", "auc"]])
    assert len(board) == 10 and set(board["status"]) == {"ok", "pruned"}
    assert len(list(tmp_path.glob("tune/*/*/events.out.tfevents.*"))) == 10
    assert results.sweep_winner["method"][0] == "held_out"
    assert results.study["sweep"]["method"] == "OptunaSearch"
    assert seen.on_ctrl_c is on_ctrl_c  # Tune would take Ctrl-C for itself.
    stored = results.directory / "store" / "cells"
    cells = pq.read_table(stored).to_pandas()
    assert not cells.duplicated(["series", "split"]).any()  # No member was fitted twice.


def test_a_shared_cell_goes_to_one_trial_and_is_free_again_if_that_is_lost():
    claims = Claims(lambda key: [np.array([[0, 0], [1, 1]])])
    wanted = [("member", split) for split in range(3)]
    assert claims.take("a", wanted) == (wanted[1], [wanted[2]])
    assert claims.take("b", wanted) == (wanted[2], [wanted[1]])
    assert claims.take("c", wanted) == (None, wanted[1:])
    claims.release("a", stored=True)
    claims.release("b", stored=False)
    assert claims.take("c", wanted) == (wanted[2], [])


def test_ranges_and_domains_are_drawn_alike_from_the_seed():
    ranges = {"C": {"low": 0.01, "high": 100.0, "log": True}, "k": {"low": 1, "high": 3}}
    domains = {"C": tune.loguniform(0.01, 100), "k": tune.randint(1, 4)}
    first, second = (
        drawn(Sweep(model="m", space=space, method="random", configurations=200), 7)
        for space in (ranges, domains)
    )
    assert first == second and {one["k"] for one in first} == {1, 2, 3}
    assert np.mean([one["C"] < 1 for one in first]) == pytest.approx(0.5, abs=0.1)


def test_a_small_space_is_used_up_without_repeats():
    settings = Sweep(model="m", space={"x": tune.grid_search([1, 2, [3]])}, method="random")
    assert sorted(str(one["x"]) for one in drawn(settings, 0)) == ["1", "2", "[3]"]


def test_optuna_moves_toward_the_best_in_whatever_order_trials_end():
    def suggested(order):
        settings = Sweep(model="m", space={"x": {"low": 0.0, "high": 1.0}}, method="optuna")
        searcher, found = searcher_of(settings, 0, "auc", "max"), []
        for batch in range(4):
            trials = {f"{batch}.{n}": searcher.suggest(f"{batch}.{n}")["x"] for n in range(8)}
            assert searcher.suggest("one too many") is None
            for name in list(trials)[::order]:
                searcher.on_trial_complete(name, {"auc": -abs(trials[name] - 0.8)})
            found += trials.values()
        return np.array(found)

    forward, errors = suggested(1), np.abs(suggested(-1) - 0.8)
    assert (np.abs(forward - 0.8) == errors).all()
    assert errors[16:].mean() < errors[:8].mean() / 1.5


def test_halving_is_asha_and_a_scheduler_keeps_a_metric_of_its_own():
    common = {"model": "m", "space": {"x": [1]}}
    scheduler, stops = scheduler_of(Sweep(**common, halving={"factor": 3}), 20, "auc", "max")
    assert isinstance(scheduler, ASHAScheduler) and stops == [2, 6, 18, 20]
    own = Sweep(**common, scheduler=ASHAScheduler(metric="brier", mode="min"))
    scheduler, stops = scheduler_of(own, 3, "auc", "max")
    assert scheduler.metric == "brier" and stops == [1, 2, 3]


@pytest.mark.parametrize("domain", [tune.uniform(0.5, 60), tune.choice([0.6, 60])])
def test_a_domain_with_bad_values_is_refused_before_any_work(domain):
    with pytest.raises(InputError, match="from 0 to 1"):
        SweepJob(study(space={"gate": domain}, method="random"))


def test_population_based_training_is_refused_before_any_work():
    scheduler = PopulationBasedTraining(hyperparam_mutations={"gate": [0.5, 0.6]})
    with pytest.raises(InputError, match="Use `ASHAScheduler"):
        SweepJob(study(space={"gate": [0.6]}, scheduler=scheduler))
