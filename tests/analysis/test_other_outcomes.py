"""Whole studies of a continuous outcome and of survival."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import r2_score

from mmray.report.answers import answers, design
from mmray.report.registry import drawings
from mmray.report.task import tasks
from tests.in_process import run_in_process
from tests.simulated import measured_study, measured_table

QUICK = {"splits": {"repeats": 3}, "panels": False, "learning_curve": False, "final": False}
ONE_MODEL = {"continuous": "gaussian_process", "survival": "ridge_cox"}
OWN_FIGURES = {
    "continuous": {"observed_predicted", "residuals"},
    "survival": {"kaplan_meier", "horizon_calibration"},
}
both_kinds = pytest.mark.parametrize("kind", ONE_MODEL)


def one_model(kind, table, group=None, **settings):
    study = measured_study(kind, table, **QUICK | {"models": [ONE_MODEL[kind]]} | settings)
    study["cohorts"]["simulated"]["group"] = group
    return run_in_process(study)


def verdicts(results):
    return [answer.verdict for answer in next(iter(answers(results).values()))]


@both_kinds
def test_the_default_study_finds_the_signal_and_draws_its_own_figures(kind):
    results = run_in_process(measured_study(kind, **QUICK))
    assert not results.failures and verdicts(results)[:2] == ["Yes.", "Yes."]
    summary = results.summary
    assert ((summary["ci_low"] < summary["mean"]) & (summary["mean"] < summary["ci_high"])).all()
    drawn = {exhibit.name: drawing for exhibit, drawing in drawings(tasks(results)[0])}
    assert OWN_FIGURES[kind] <= set(drawn) and "roc" not in drawn
    assert kind == "survival" or not any("AUC" in one.caption for one in drawn.values())
    if kind == "survival":
        assert "'1' was read as the event" in design(tasks(results)[0])
        assert set(summary.query("model == 'cox'")["modality"]) == {"clinical"}
        at_start = drawn["kaplan_meier"].table.query("time == 0 and modality == 'combined'")
        assert at_start["at_risk"].sum() == results.predictions["id"].nunique()


@both_kinds
def test_noise_is_no_finding_and_row_order_changes_nothing(kind):
    table = measured_table(kind, effect=0, seed=3)
    results = one_model(kind, table)
    assert verdicts(results)[0] == "Nothing found."
    assert_frame_equal(results.summary, one_model(kind, table[::-1]).summary)


def test_any_scikit_learn_regressor_runs_and_its_scores_follow_from_its_predictions():
    results = one_model("continuous", None, models=["sklearn.linear_model.BayesianRidge"])
    by_fit = results.predictions.groupby(["modality", "split"], sort=False)
    expected = [r2_score(rows["value"], rows["predicted"]) for _, rows in by_fit]
    assert results.scores["r2"].tolist() == pytest.approx(expected) and max(expected) > 0.4


def test_a_value_that_differs_mostly_between_subjects_is_tested_between_them():
    table = measured_table("continuous", samples=50).loc[np.arange(100) // 2]
    table = table.assign(person=table["id"], id=[f"v{row}" for row in range(100)])
    table["egfr"] += np.random.default_rng(0).normal(size=100)
    tests = one_model("continuous", table, "person").permutation
    assert tests.query("modality == 'metabolomics'")["p_value"].min() < 0.01


@both_kinds
def test_permutations_refit_the_models(kind):
    tests = one_model(kind, None, permutations=19, modalities=["metabolomics"]).permutation
    assert (tests["p_value"] == 0.05).all()


def test_a_skewed_value_whose_order_is_predicted_is_a_weak_yes():
    table = measured_table("continuous")
    results = one_model("continuous", table.assign(egfr=np.exp(table["egfr"] / 6)))
    assert results.best_model["ci_low"][0] < 0 and verdicts(results)[0] == "Yes, though weakly."
