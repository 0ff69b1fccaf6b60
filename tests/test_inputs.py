"""Awkward inputs, followed from the table to the results. tests/cohorts has the reading alone."""

import numpy as np
import pandas as pd
import pytest

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError
from tests.in_process import run_in_process

FRAME = simulate(40, 8, metabolite_effect=1.5)
RELABELLED = {"id": "again", "label": "control"}
BLOCKS = {"clinical": {"columns": list(CLINICAL)}, "metabolomics": {}}
NAMES = ["PC(34:1)", "2,3-DPG", "[M+H]+", "β-alanine", "<b>x</b>", "=SUM(A1)"]
PROTOCOLS = ["standard", "multimodal"]


def run(table, cohort=None, **settings):
    quick = {"models": ["plsda"], "splits": {"repeats": 3}, "permutations": 0}
    cohorts = {"c": {"table": table, "label": "label", **(cohort or {})}}
    return run_in_process({"cohorts": cohorts, **quick, **settings})


def components(count):
    return {"plsda": {"params": {"n_components": count}, "search": {"method": "none"}}}


def assert_scored(results):
    assert set(results.scores["status"]) == {"ok"}
    assert np.isfinite(results.scores[["auc", "brier"]]).all(axis=None)


def findings(results):
    return results.findings.set_index("code")


def test_a_european_export_in_another_order_gets_the_same_scores(tmp_path):
    shuffled = FRAME.sample(frac=1, random_state=0).assign(label=lambda own: own["label"] + " ")
    text = shuffled.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n\r\n")
    (tmp_path / "a.csv").write_text("Serum (µM)\n" + text, "utf-16", newline="")
    models = ["plsda", "random_forest"]
    clean = run(FRAME, {"blocks": BLOCKS}, models=models)
    other = run(tmp_path / "a.csv", {"blocks": dict(reversed(BLOCKS.items()))}, models=models)
    for table in ("scores", "predictions", "importances"):
        pd.testing.assert_frame_equal(
            getattr(clean, table), getattr(other, table), check_exact=True
        )


def test_odd_names_and_categories_reach_the_importances_as_typed():
    frame = FRAME.rename(columns=dict(zip(FRAME.columns[-6:], NAMES, strict=True)))
    frame["smoker"] = ["Never", "Former", "Current"] * 13 + ["Pipe"]
    models = ["plsda", "random_forest", "xgboost", "logistic"]
    splits = {"method": "kfold", "folds": 3, "repeats": 1}  # "Pipe" is unseen in one fold.
    results = run(frame, {"blocks": BLOCKS}, models=models, modalities="combined", splits=splits)
    assert_scored(results)
    for _, importances in results.importances.groupby("model"):
        assert set(importances["feature"]) == set(frame.columns[2:])


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    "extra",
    [
        {"small": [0, 1, 2, 1] * 10},
        {"negative": np.linspace(-3, 50, 40)},
        {"sparse": [0] * 39 + [7], "absent": np.nan, "constant": 2.5, "undetected": "< LOD"},
    ],
    ids=["zeros", "negatives", "constants"],
)
def test_awkward_features_are_fitted(protocol, extra):
    assert_scored(run(FRAME.assign(**extra), protocol=protocol, models=["plsda", "random_forest"]))


def test_logged_data_are_not_logged_again():
    raw = simulate(40, 30, missing=0).drop(columns=list(CLINICAL)).set_index(["id", "label"])
    once, logged = run(raw), run(np.log2(raw))
    pd.testing.assert_frame_equal(once.predictions, logged.predictions)
    assert "already_logged" in findings(logged).index
    assert logged.study["cohorts"]["c"]["blocks"]["metabolomics"]["logged"]


def test_components_are_capped_at_the_rank():
    frame = FRAME[["id", "label", "metabolite_001"]].assign(constant=1.5)
    assert_scored(run(frame, model_settings=components(2)))


def few_cases(count):
    return FRAME.drop(FRAME.index[FRAME["label"] == "case"][count:])


def test_folds_are_reduced_for_a_few_cases():
    results = run(few_cases(4), splits={"method": "kfold", "folds": 10, "repeats": 1})
    assert_scored(results)
    assert results.scores["split"].nunique() == 4
    assert "folds_reduced" in findings(results).index


def test_smote_makes_do_with_a_few_neighbours():
    splits = {"method": "kfold", "folds": 5, "repeats": 1}
    assert_scored(run(few_cases(6), splits=splits, model_settings={"plsda": {"smote": True}}))


def test_two_cases_are_refused():
    with pytest.raises(InputError, match="'case' has 2 samples"):
        run(few_cases(2))


def test_where_every_candidate_ties_the_simplest_wins():
    frame = simulate(8, 4, metabolite_effect=50, missing=0)
    pd.testing.assert_frame_equal(
        run(frame).predictions, run(frame, model_settings=components(1)).predictions
    )


@pytest.mark.parametrize(("control", "case"), [(0, 1), (1, 2), (9, 10)])
def test_the_higher_of_two_numeric_labels_is_the_case(control, case):
    results = run(FRAME.assign(label=FRAME["label"].map({"control": control, "case": case})))
    assert set(results.scores["task"]) == {f"{case}_vs_{control}"}
    np.testing.assert_allclose(results.scores["auc"], run(FRAME).scores["auc"], atol=0.2)


def test_numbers_are_classes_and_controls_are_counted():
    results = run(FRAME.assign(label=[0, 15, 30, 45] * 9 + ["QC", "QC", "blank", None]))
    assert set(results.predictions["label"]) == {"0", "15", "30", "45"}
    assert len(findings(results).loc["rows_set_aside"]) == 3


def test_a_subject_s_rows_are_tested_together_without_being_named():
    twice = pd.concat([FRAME, FRAME.assign(id=FRAME["id"] + "b")]).assign(Subject=[*range(40)] * 2)
    tested = run(twice).predictions
    assert set(tested.groupby(["split", tested["id"].str[:4]]).size()) == {2}


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        (FRAME.assign(dose=(FRAME["label"] == "case") * 50 + FRAME["bmi"]), "label_leak"),
        (FRAME.assign(dose=FRAME["bmi"].where(FRAME["label"] == "case")), "gap_leak"),
        (FRAME.assign(Batch=FRAME["label"].str[:2]), "wholly_confounded"),
        (
            pd.concat([FRAME, FRAME.query("label == 'case'")[:1].assign(**RELABELLED)]),
            "groups_found",
        ),
    ],
)
def test_what_would_flatter_the_scores_is_a_warning(frame, code):
    assert set(findings(run(frame)).loc[[code], "level"]) == {"warning"}


@pytest.mark.parametrize(
    ("cohort", "settings", "nearest"),
    [
        ({"grop": "sex"}, {}, "group"),
        ({"blocks": {"clinical": {"colums": ["age"]}}}, {}, "columns"),
        ({"table": {"path": FRAME, "shet": "a"}}, {}, "sheet"),
        ({"blocks": {"clinical": {"columns": ["aeg"]}}}, {}, "age"),
        ({"tasks": {"t": {"case": "cases", "control": "Control"}}}, {}, "case"),
        ({}, {"permutatons": 9}, "permutations"),
        ({}, {"models": ["pls-da"]}, "plsda"),
    ],
)
def test_a_misspelling_is_refused_with_the_nearest_name(cohort, settings, nearest):
    with pytest.raises(InputError, match=f"Did you mean '{nearest}'"):
        run(FRAME, cohort, **settings)
