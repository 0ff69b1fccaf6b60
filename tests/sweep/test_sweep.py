import json

import numpy as np
import pyarrow as pa
import pytest

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError
from mmray.design.plan import Planner, with_members
from mmray.design.search import Tried
from mmray.evaluation.serial import evaluate_serially
from mmray.report.answers import answers
from mmray.results import Results
from mmray.store.provenance import provenance
from mmray.sweep.run import SweepJob
from tests.in_process import run_in_process
from tests.simulated import measured_study, measured_table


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


def swept(given, reached=()):
    """Return the sweep's tables, every series that it asked for, and its job. In place of Tune's
    trials, each configuration is scored on its number of splits in `reached`."""
    sweep, store, asked = SweepJob(given), dict[str, pa.Table](), []

    def evaluate(plan):
        asked.extend(with_members(plan))
        for key, cells in evaluate_serially(sweep.job, plan).items():
            store[key] = max(cells, store.get(key, cells), key=len)

    def trials(settings, search):
        planner = Planner(search.task, sweep.job.matrices[search.task.cohort])
        for values, splits in zip(search.listed, reached, strict=True):
            evaluate(search.plan(planner, values, splits) if splits else [])
            yield Tried(values, splits, "" if splits else "Its worker died.")

    sweep.search(trials, store.__getitem__)
    for plan in sweep.plans(store.__getitem__):
        evaluate(plan)
    return sweep.tables(store.__getitem__), asked, sweep.job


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
        study(space={"features": [2, 5, None, 2, 7], "smote": [False]}, halving={}), [2, 2, 4, 4, 0]
    )
    judge = job.tasks[asked[-1].task]
    held_out = set(judge.ids[judge.given["held out"].test])
    assert len(held_out) == tables["sweep_winner"]["held_out"][0] == 16
    assert not any(held_out & set(job.tasks[series.task].ids) for series in asked[:-3])
    assert tables["leaderboard"]["status"].tolist() == ["ok", "ok", "pruned", "failed"]
    assert "Its worker died" in tables["findings"]["message"].sum()


def test_on_noise_the_winner_looks_good_and_its_honest_score_does_not():
    space = {"n_neighbors": [1, 2, 3, 5, 9, 15], "budget": [0, 1, 2]}
    tables = [swept(study(0, seed, model="knn", space=space))[0] for seed in range(10)]
    observed, honest = np.mean([t["sweep_winner"][["observed", "honest"]] for t in tables], (0, 1))
    assert observed > 0.56 and honest == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("effect", [1, 0])
@pytest.mark.parametrize(
    ("kind", "sweep"),
    [
        ("continuous", {"model": "pls", "metric": "rmse"}),
        ("survival", {"model": "ridge_cox"}),
        ("survival", {"model": "ridge_cox", "halving": {}, "hold_out": 0.5}),
    ],
)
def test_other_outcomes_are_swept_and_noise_reads_as_such(kind, sweep, effect, tmp_path):
    settings = {"splits": {"repeats": 2}, "sweep": sweep | {"space": {"features": [1, 4]}}}
    given = measured_study(kind, measured_table(kind, 160, effect=effect), **settings)
    tables, _, job = swept(given, reached=[1, 2])
    results = Results(tmp_path, tables, **provenance(job), values=None)
    [[answer, _]] = answers(results).values()
    assert answer.verdict == ("features: 4." if effect else "None is shown to beat chance.")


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


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scheduler": "asha"}, "write `halving: {}`"),
        ({"callbacks": ["tensorboard"]}, "Ray Tune's callbacks"),
        ({"method": "bayes"}, "'grid', 'random' or 'optuna'"),
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"space": {}}, "needs a `space`"),
    ],
)
def test_bad_settings_are_refused_before_any_work(settings, message):
    with pytest.raises(InputError, match=message):
        SweepJob(study(**{"space": {"gate": [0.6]}} | settings))
