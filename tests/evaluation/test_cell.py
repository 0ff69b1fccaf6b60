import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cross_decomposition import PLSRegression
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from mmray import simulate
from mmray.design.job import prepare
from mmray.evaluation.records import from_arrow
from mmray.evaluation.serial import evaluate_serially
from mmray.study.loading import load_study
from mmray.study.text import read_yaml
from tests.in_process import run_in_process

NETWORK = {"params": {"epochs": 2}}
SMALL = {"cnn1d": NETWORK, "cnn2d": NETWORK, "random_forest": {"params": {"n_estimators": 20}}}


def study_of(table, splits, **settings):
    blocks = {"clinical": {"columns": ["age", "sex", "crp"]}, "metabolomics": {}}
    cohort = {"table": table, "id": "id", "label": "label", "blocks": blocks, "splits_file": splits}
    fixed = {"modalities": "combined", "permutations": 0, "shuffles": 0, "analyses": []}
    return {"cohorts": {"c": cohort}, "panels": False, "learning_curve": False} | fixed | settings


@pytest.fixture
def table():
    return simulate(60, 8, seed=2).sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.fixture
def splits(table):
    return table[["id"]].assign(split=1, role=["test"] * 18 + ["train"] * 42)


@pytest.mark.parametrize("protocol", ["multimodal", "standard", "rules"])
def test_a_test_row_changes_nothing_that_was_fitted(table, splits, protocol):
    def cells(table):
        job = prepare(load_study(study_of(table, splits, protocol=protocol, model_settings=SMALL)))
        [task] = job.tasks.values()
        untouched = task.ids[task.given["1"].test] != table["id"][0]
        return [from_arrow(stored)[0] for stored in evaluate_serially(job).values()], untouched

    changed = table.astype({"age": float})
    changed.loc[0, ["age", "metabolite_001", "metabolite_002"]] = 1e6, 1e-9, np.nan
    changed.loc[0, "label"] = {"case": "control", "control": "case"}[table["label"][0]]
    (before, untouched), (after, _) = cells(table), cells(changed)
    for one, other in zip(before, after, strict=True):
        assert one.status == other.status == "ok"
        assert_array_equal(one.evidence, other.evidence)
        assert_array_equal(one.arrays["train_predictions"], other.arrays["train_predictions"])
        assert_allclose(*(cell.arrays["predictions"][untouched] for cell in (one, other)))


def test_a_study_equals_a_pipeline_built_by_hand(table, splits):
    fixed = {"plsda": {"params": {"n_components": 2}}}
    settings = {"models": "plsda", "modalities": "metabolomics", "model_settings": fixed}
    results = run_in_process(study_of(table, splits, protocol="multimodal", **settings))
    X, y = table[results.importances["feature"].unique()], table["label"] == "case"
    by_hand = make_pipeline(SimpleImputer(), PLSRegression(2)).fit(X[18:], y[18:]).predict(X[:18])
    assert results.scores["auc"].item() == pytest.approx(roc_auc_score(y[:18], by_hand))


def test_lupus_agrees_with_scikit_learn_on_the_papers_splits(shared, request):
    study = read_yaml(request.config.rootpath / "experiments" / "lupus.yaml")
    for key in ("table", "splits_file"):
        cohort = study["cohorts"]["lupus"]
        cohort[key] = shared / cohort[key].partition("shared/")[2]
    settings = {"models": ["plsda", "random_forest"], "permutations": 0, "analyses": []}
    means = run_in_process(study | settings).scores.groupby(["model", "modality"])["auc"].mean()
    order = ["clinical", "metabolomics", "combined"]
    assert_allclose(means["plsda"][order], [0.984, 0.846, 0.992], atol=0.02)
    assert_allclose(means["random_forest"][order], [0.998, 0.842, 0.999], atol=0.02)
