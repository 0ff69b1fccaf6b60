import json

import numpy as np
import pyarrow as pa
import pytest

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError
from mmray.design.plan import with_members
from mmray.evaluation.serial import evaluate_serially
from mmray.study.sweep import Sweep
from mmray.sweep.decisions import rounds
from mmray.sweep.run import SweepJob
from tests.in_process import run_in_process


def study(effect=1.0, seed=0, **sweep):
    table = simulate(60, 20, metabolite_effect=effect, seed=seed).drop(columns=list(CLINICAL))
    members = {"members": ["logistic", "knn"], "out_of_fold": 2}
    return {
        "protocol": "dweml",
        "cohorts": {"c": {"table": table, "id": "id", "label": "label"}},
        "splits": {"repeats": 4},
        "model_settings": {"dweml_plain": members | {"member_settings": {"smote": False}}},
        "sweep": {"model": "dweml_plain"} | sweep,
    }


def swept(given):
    """The sweep's tables, and every series that it asked for."""
    sweep, store, asked = SweepJob(given), dict[str, pa.Table](), []
    for plan in sweep.plans(store.__getitem__):
        asked += with_members(plan)
        store |= evaluate_serially(sweep.job, plan)
    return sweep.tables(store.__getitem__), asked, sweep.job


def decided(merit, splits=8, **settings):
    history = []
    for batch in rounds(Sweep(model="m", **settings), splits, seed=0):
        history.append([(c.values["x"], c.splits) for c in batch])
        for configuration in batch:
            configuration.merit = merit(configuration.values["x"])
    return history


def test_halving_gives_the_best_of_a_batch_more_splits_and_drops_failures():
    history = decided(lambda x: x or np.nan, space={"x": [1, 4, 0, 3, 2]}, halving={})
    assert history[1:] == [[(4, 4), (3, 4), (2, 4)], [(4, 8), (3, 8)]]


def test_optuna_repeats_itself_and_moves_toward_the_best():
    settings = {"space": {"x": {"low": 0.0, "high": 1.0}}, "configurations": 32}
    guided, again, blind = (
        np.vstack(decided(lambda x: -abs(x - 0.8), method=method, **settings))[:, 0]
        for method in ("optuna", "optuna", "random")
    )
    assert (guided == again).all() and len(set(guided)) == 32
    assert np.abs(guided[16:] - 0.8).mean() < np.abs(blind[16:] - 0.8).mean() / 1.5


@pytest.mark.parametrize("method", ["random", "optuna"])
def test_a_small_space_is_used_up_without_repeats(method):
    history = decided(float, space={"x": [1, 2, 3]}, method=method, batch=2)
    assert sorted(x for batch in history for x, _ in batch) == [1, 2, 3]


def test_configurations_share_members_and_the_winner_can_be_run_as_a_study():
    given = study(space={"gate": [0.5, 0.6, 0.7], "logistic.C": [0.01, 1]})
    tables, _, _ = swept(given)
    work = tables["sweep_work"].set_index("model")
    assert work["cells"].to_dict() == {"logistic_plain": 8, "knn_plain": 4, "dweml_plain": 24}
    assert work.loc["logistic_plain", "fits"] == 8 * 3
    winner = tables["sweep_winner"].iloc[0]
    assert winner["observed"] == tables["leaderboard"]["auc"].max() >= winner["honest"]
    settings = json.loads(winner["model_settings"])
    settings["dweml_plain"] |= given["model_settings"]["dweml_plain"]
    alone = {
        "models": ["dweml_plain"],
        "permutations": 0,
        "analyses": [],
        "model_settings": settings,
    }
    scores = run_in_process(given | alone).scores.query("model == 'dweml_plain'")
    assert scores["auc"].mean() == pytest.approx(winner["observed"])


def test_a_pruned_sweep_never_touches_the_rows_that_score_its_winner():
    tables, asked, job = swept(
        study(space={"features": [2, 5, None], "smote": [False]}, halving={})
    )
    judge = job.tasks[asked[-1].task]
    held_out = set(judge.ids[judge.given["held out"].test])
    assert len(held_out) == tables["sweep_winner"]["held_out"][0] == 16
    assert not any(held_out & set(job.tasks[series.task].ids) for series in asked[:-3])
    assert tables["leaderboard"]["status"].tolist() == ["ok", "ok", "pruned"]


def test_on_noise_the_winner_looks_good_and_its_honest_score_does_not():
    space = {"n_neighbors": [1, 2, 3, 5, 9, 15], "budget": [0, 1, 2]}
    tables = [swept(study(0, seed, model="knn", space=space))[0] for seed in range(10)]
    observed, honest = np.mean([t["sweep_winner"][["observed", "honest"]] for t in tables], (0, 1))
    assert observed > 0.56 and honest == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"gait": [0.6]}, "Did you mean 'gate'"),
        ({"gate": [0.6, 60]}, "from 0 to 1"),
        ({"logistc.C": [1]}, "Did you mean 'logistic'"),
        ({"members": [["lda", "nn"]]}, "no model 'nn'"),
        ({"members": ["lda", "knn"]}, "lists of model names"),
        ({"gate": {"low": 0.5, "high": 0.7}}, "method: random"),
        ({name: list(range(100)) for name in "abc"}, "1,000,000 configurations"),
    ],
)
def test_a_bad_space_is_refused_before_any_work(space, message):
    with pytest.raises(InputError, match=message):
        SweepJob(study(space=space))
