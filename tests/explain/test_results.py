"""`Results.explanation`, from a study to shap's plots."""

import numpy as np
import pytest

import mmray
from tests.in_process import run_in_process

SETTINGS = {
    "cnn2d": {"params": {"epochs": 2}},
    "dweml_plain": {"members": ["logistic", "knn"], "out_of_fold": 2},
    "random_forest": {"params": {"n_estimators": 20}},
    "mine": {"estimator": "sklearn.svm.SVC"},
}


def results_of(model, kind="classes", **more):
    table, outcome = mmray.simulate(48, 8, seed=1), {"label": "label"}
    planted = np.log(table["metabolite_001"].fillna(1)).rank(pct=True)
    if kind == "three":
        table.loc[planted > 0.7, "label"] = "third"
    elif kind != "classes":
        table = table.drop(columns="label").assign(y=1.1 - planted, e=np.arange(48) % 5 > 0)
        named = {"value": "y"} if kind == "continuous" else {"time": "y", "event": "e"}
        outcome = {"outcome": named, "ignore": ["e"] * (kind == "continuous")}
    blocks = {
        "clinical": {"kind": "clinical", "columns": ["age", "sex", "bmi"]},
        "metabolomics": {"columns": list(table.filter(like="metabolite"))},
    }
    cohort = {"table": table, "id": "id", "blocks": blocks} | outcome
    study = {"cohorts": {"c": cohort}, "models": [model], "splits": {"repeats": 2}, "analyses": []}
    settings = {"model_settings": {model: SETTINGS.get(model, {})}}
    return table.set_index("id"), run_in_process(study | settings | more)


def predicted(results, model, explanation, split=None):
    rows = results.predictions.query("modality == 'combined' and model == @model")
    rows = rows[rows["split"] == split] if split else rows
    return rows.set_index("id").loc[list(explanation.instance_names)]


def totals(explanation):
    return explanation.base_values + explanation.values.sum(axis=1)


@pytest.mark.parametrize(
    ("model", "kind", "column"),
    [
        *((m, "classes", "p_case") for m in ("ensemble", "dweml_plain", "cnn2d", "mine")),
        ("ensemble", "continuous", "predicted"),
        ("ensemble", "survival", "risk"),
    ],
)
def test_values_add_up_to_the_runs_own_predictions(model, kind, column):
    table, results = results_of(model, kind)
    found = results.explanation(model, "combined", split=2)
    np.testing.assert_allclose(
        totals(found), predicted(results, model, found, 2)[column], atol=1e-6
    )
    assert (found[:, "age"].data == table["age"][list(found.instance_names)]).all()
    if kind != "classes":
        assert found.feature_names[abs(found.values).mean(axis=0).argmax()] == "metabolite_001"


def test_under_k_fold_each_sample_is_explained_once_for_its_own_or_a_named_class():
    table, results = results_of("logistic", "three", splits={"folds": 3})
    own = results.explanation(modality="combined")
    rows = predicted(results, "logistic", own)
    assert sorted(own.instance_names) == sorted(table.index)
    expected = [row[f"p_{table['label'][name]}"] for name, row in rows.iterrows()]
    np.testing.assert_allclose(totals(own), expected)
    named = results.explanation(modality="combined", output="third", log_odds=True)
    np.testing.assert_allclose(1 / (1 + np.exp(-totals(named))), rows["p_third"], atol=1e-9)
    for wrong, message in [({"output": "thrd"}, "'third'"), ({"split": 4}, "splits 1 to 3")]:
        with pytest.raises(mmray.InputError, match=message):
            results.explanation(**wrong)


def test_shaps_plots_draw_it_as_it_is():
    import shap
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    table, results = results_of("random_forest")
    found = results.explanation(modality="combined")
    shap.plots.beeswarm(found, show=False)
    assert "metabolite_001" in [label.get_text() for label in pyplot.gca().get_yticklabels()]
    pyplot.close()
    shap.plots.waterfall(found[0], max_display=11, show=False)
    labels = [label.get_text() for label in pyplot.gcf().axes[0].get_yticklabels()]
    assert f"{table['sex'][found.instance_names[0]]} = sex" in labels
    pyplot.close()
