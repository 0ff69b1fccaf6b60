"""The first screen says one consistent thing, also where the design spoils the study."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from experiments.calibration import designs
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError
from mmray.models.simca import SIMCA
from mmray.report.page import page
from tests.design.test_detection import draw
from tests.in_process import run_in_process
from tests.report.test_answers import said

QUICK = {"models": ["lda"], "splits": {"repeats": 4}, "panels": False, "learning_curve": False}


def run(table, cohort=None, **study):
    cohorts = {"c": {"table": table, "label": "Class"} | (cohort or {})}
    return run_in_process(QUICK | {"cohorts": cohorts} | study)


@pytest.mark.filterwarnings("error:.*could not be drawn")
@pytest.mark.parametrize(
    ("name", "verdict"),
    [("Cases run last", "Cannot tell."), ("Dilution", "Only in overall level.")],
)
def test_a_spoilt_study_claims_nothing(name, verdict):
    results = run(draw(name))
    found = said(results)
    assert results.best_model["observed"].item() > 0.7
    assert [found[key].verdict for key in ("apart", "model")] == [verdict, "None."]
    assert "final_model" not in results.tables
    assert all(t["q_value"].isna().all() for t in results.tables.values() if "q_value" in t)
    assert verdict in page(results)
    with pytest.raises(InputError, match="recommends no model"):
        results.predict(draw(name))


def test_a_site_earns_nothing_in_any_table():
    table = draw("90% from one site")
    blind, results = run(table, {"batch": "none"}), run(table)
    assert said(blind)["apart"].verdict.startswith("Yes")
    assert said(results)["apart"].verdict == "Nothing found."
    assert "AUC within Site" in said(results)["apart"].detail
    assert blind.effects["differs"].any() > results.effects["differs"].any()
    for name in ("descriptive", "features"):
        assert blind.tables[name]["q_value"].min() < 0.05 < results.tables[name]["q_value"].min()


def test_a_yes_that_may_come_from_unmarked_visits_says_so():
    verdict = said(run(draw("Unmarked visits in consecutive rows")))["apart"].verdict
    assert verdict.startswith("Yes, unless neighbouring rows")


def test_only_the_markers_are_claimed_beside_dilution():
    results = run(draw("Dilution beside the markers"))
    claimed = set(results.effects.query("differs")["feature"])
    assert said(results)["apart"].verdict == "Yes."
    assert 4 <= len(claimed & {f"met_{n}" for n in range(designs.MARKERS)}) >= len(claimed) - 2


def test_splits_that_part_repeats_of_noise_find_nothing():
    table = draw("Five injections")
    roles = np.resize(["train"] * 4 + ["test"], len(table))
    splits = pd.DataFrame({"split": 1, "id": table["Sample"], "role": roles})
    results = run(table, {"splits_file": splits})
    assert results.best_model["observed"].item() > 0.95
    assert said(results)["apart"].verdict == "Nothing found."
    assert "part groups" in said(results)["distrust"].points[0]


def test_the_pairs_that_are_told_apart_are_named():
    rng, kinds = np.random.default_rng(0), np.arange(90) % 3
    table = designs.table(rng, kinds % 2, designs.noise(rng, 90) + designs.markers(kinds == 1, 2))
    results = run(table.assign(Class=np.array(["a", "b", "c"])[kinds]))
    answer = said(results)["apart"]
    assert answer.verdict == "Yes, but not every pair."
    assert "Not told apart: a from c" in answer.detail
    two = results.predictions.query("label != 'c'")
    shares = two.assign(score=two["p_b"] / (two["p_a"] + two["p_b"])).groupby(["split", "label"])
    scores = {key: own["score"].to_numpy() for key, own in shares}
    wins = [np.mean(scores[n, "b"][:, None] > scores[n, "a"]) for n in range(1, 5)]
    assert results.class_pairs["auc"][0] == pytest.approx(np.mean(wins))


def test_the_recommended_model_is_saved_and_quoted_and_its_calls_are_useful(monkeypatch):
    monkeypatch.setattr(SIMCA, "verdicts", lambda _, X, scores: np.ones(scores.shape, bool))
    table = designs.plain(np.random.default_rng(0), 3)
    weak = {"stump": {"like": "decision_tree", "params": {"max_depth": 1}}}
    results = run(table, models=["simca", "stump"], model_settings=weak)
    aucs = results.scores.groupby("model")["auc"].mean()
    assert aucs["simca"] > aucs["stump"]
    assert results.best_model["model"].item() == results.final_model["model"].item() == "stump"
    assert all(f"{aucs['stump']:.2f}" in said(results)[key].detail for key in ("apart", "model"))
    assert said(run(table, models=["simca"]))["model"].verdict == "None."


def test_a_confounder_leads_and_an_unmeasured_gain_is_not_judged():
    table = simulate(100, 10, metabolite_effect=2).rename(columns={"label": "Class"})
    table["age"] += 25 * (table["Class"] == "case")
    blocks = {"clinical": {"columns": list(CLINICAL)}, "metabolomics": {}}
    results = run(table, {"blocks": blocks})
    assert said(results)["distrust"].points[0].startswith("'age' alone tells")
    assert "of Linear discriminant analysis by" in said(results)["adds"].detail
    unmeasured = {"added_value": results.added_value.assign(ci_low=np.nan, q_value=0.01)}
    verdict = said(replace(results, tables=results.tables | unmeasured))["adds"].verdict
    assert verdict == "In information. The gain in AUC was not measured."
