import numpy as np
import pytest

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.study.loading import load_study
from tests.in_process import run_in_process

MEMBERS = {"members": ["logistic", "naive_bayes", "decision_tree"], "out_of_fold": 3}


def run(protocol, settings, metabolites=40, **signal):
    table = simulate(60, metabolites, **signal).drop(columns=list(CLINICAL))
    return run_in_process(
        {
            "protocol": protocol,
            "cohorts": {"c": {"table": table, "id": "id", "label": "label"}},
            "models": list(settings),
            "model_settings": {name: MEMBERS | own for name, own in settings.items()},
            "splits": {"method": "holdout", "repeats": 2},
            "permutations": 0,
            "analyses": ["members"],
        }
    )


@pytest.mark.parametrize(
    ("protocol", "members"),
    [
        ("dweml", {"genetic": {"budget": 12, "size": 15}, "smote": False}),
        ("stacking", {"select": {"params": {"n_estimators": 20}}, "smote": False}),
    ],
)
def test_a_studys_shap_values_add_up_and_members_agree_on_planted_features(protocol, members):
    results = run(protocol, {protocol: {"member_settings": members}}, metabolite_effect=2)
    assert set(results.scores["status"]) == {"ok"}
    own = f"model == '{protocol}'"
    listed = results.attributions.query(own).groupby(["split", "id"])["attribution"].sum()
    totals = results.shap_totals.set_index(["split", "id"])
    predicted = results.predictions.query(own).set_index(["split", "id"])["p_case"]
    np.testing.assert_allclose(
        listed + totals["base"] + totals["unlisted"] - predicted, 0, atol=1e-9
    )
    assert results.member_features["feature"][0] <= "metabolite_005"


def test_a_split_without_voters_is_scored_as_chance_and_said_to_be():
    results = run("dweml", {"dweml_plain": {"params": {"gate": 0.95}}}, metabolite_effect=0)
    assert results.scores.query("model == 'dweml_plain'")["auc"].tolist() == [0.5, 0.5]
    assert "2 of 2 fits" in results.findings.query("code == 'no_member_passed'")["message"].item()


def test_both_ensembles_and_a_listed_member_fit_in_one_study():
    models = ["logistic", "dweml", "stacking"]
    cohorts = {"c": {"table": simulate(), "id": "id", "label": "label"}}
    recipes = load_study({"protocol": "dweml", "cohorts": cohorts, "models": models}).study.recipes
    assert recipes["logistic"].genetic and recipes["logistic_stacked"].select.top == 10
