import numpy as np
import pandas as pd
import pytest

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError
from tests.in_process import run_in_process


def run(table, cohort=None, **settings):
    cohort = {"table": table, "id": "id", "label": "label", "ignore": list(CLINICAL)} | (
        cohort or {}
    )
    quick = {"permutations": 0, "splits": {"repeats": 5}, "analyses": [], "final": False}
    extras = {"models": ["spike_slab"], "panels": False, "learning_curve": False}
    return run_in_process({"cohorts": {"demo": cohort}} | quick | extras | settings)


def test_the_smallest_panel_is_the_planted_one():
    table = simulate(300, 40, informative=3, metabolite_effect=1.2, correlation=0, missing=0)
    results = run(table, models=["gaussian_process"], panels={"sizes": [1, 3, 10, 40]})
    assert results.panels["features"].tolist() == [1, 3, 10, 40]
    assert set(results.panels["model"]) == {"gaussian_process"}
    assert results.panels["smallest"].tolist() == [False, True, False, False]
    assert results.panels["auc"].iloc[-1] == pytest.approx(results.scores["auc"].mean())
    chosen = results.panel_features.query("features == 3").set_index("feature")["share"]
    assert chosen.to_dict() == {f"metabolite_00{k}": 1 for k in (1, 2, 3)}


def test_noise_gives_no_panel_and_no_advice():
    results = run(
        simulate(80, 500, metabolite_effect=0), panels={"sizes": [5]}, learning_curve=True
    )
    assert results.panels["auc"].max() < 0.65  # Choosing on all rows would give about 0.85.
    assert not results.panels["smallest"].any()
    assert "cannot say" in results.learning_curve["conclusion"][0]


def test_the_curve_tells_a_starved_model_from_a_sated_one():
    starved = simulate(300, 400, informative=30, metabolite_effect=0.45, correlation=0)
    curve = run(starved, learning_curve={"shares": [0.5]}).learning_curve
    assert curve["rows"].tolist() == [105, 210]
    assert curve["conclusion"][0].startswith("More patients would probably help")
    sated = simulate(600, 3, informative=1, missing=0)
    curve = run(sated, learning_curve={"shares": [0.5]}).learning_curve
    assert "would probably not" in curve["conclusion"][0]


def test_a_tiny_cohort_gets_no_curve_and_no_failure():
    results = run(simulate(14, 4), models=["ensemble"], learning_curve=True, panels=True)
    assert results.learning_curve["share"].tolist() == [1]
    assert not results.failures


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"panels": {"model": "ensemble"}}, "single model"),
        ({"final": {"model": "spike_slap"}}, "Did you mean 'spike_slab'"),
        ({"final": {"modality": "metabolomic"}}, "Did you mean 'metabolomics'"),
    ],
)
def test_impossible_extras_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        run(simulate(30, 4), **settings)


def test_adjusting_removes_a_signal_that_is_only_age():
    table = simulate(200, 10, metabolite_effect=0, clinical_effect=2)
    table["metabolite_001"] *= np.exp(table["age"] / 5)
    assert run(table).scores["auc"].mean() > 0.8
    assert run(table, adjust={"covariates": ["age"]}).scores["auc"].mean() < 0.62


def test_external_validation_tests_on_the_other_cohort_alone():
    table = simulate(160, 10, metabolite_effect=1.5)
    sites = [{"path": table[:100], "name": "home"}, {"path": table[100:], "name": "away"}]
    results = run(sites, splits={"test_batches": ["away"]})
    pd.testing.assert_index_equal(
        pd.Index(results.predictions["id"]), pd.Index(table["id"][100:]), exact=False
    )
    assert results.scores["auc"].item() > 0.85
    assert len(run(sites, splits={"method": "by_batch"}).scores) == 2
