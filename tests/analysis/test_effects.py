import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.discrete.conditional_models import ConditionalLogit

from experiments.calibration.effects import false_findings, trend_false_findings
from mmray.analysis.covariates import usual_covariates
from tests.in_process import run_in_process

QUICK = {"models": ["lda"], "splits": {"repeats": 2}, "permutations": 0}
QUICK |= {"panels": False, "learning_curve": False, "final": False, "analyses": ["effects"]}
VISITS = [("a", -1), ("b", 1)]
METABOLITES = [f"m{j}" for j in range(30)]


def cohort(classes=2, rows=60):
    """m0 to m3 double with each class, and m5, m10, ... only follow age."""
    rng, y, pair = np.random.RandomState(0), np.arange(rows) % classes, np.arange(rows) // classes
    age, sex = rng.normal(50, 6, rows) + 10 * y, rng.choice(["f", "m"], rows)
    logs = 10 + rng.normal(size=(rows, 30)) * rng.uniform(0.2, 0.6, 30)
    logs += np.outer(y, np.arange(30) < 4) + 0.3 * rng.normal(size=(rows, 30))[pair]
    logs[:, 5::5] += 0.1 * (age[:, None] - 50)
    label = np.array(["control", "case", "severe"])[y]
    front = {"id": [f"s{i:03}" for i in range(rows)], "label": label, "Age": age, "Sex": sex}
    front["couple"] = [f"c{number}" for number in pair]
    return pd.concat([pd.DataFrame(front), pd.DataFrame(2**logs, columns=METABOLITES)], axis=1)


def effects(table, study=(), **keys):
    spec = {"table": table, "id": "id", "label": "label", "ignore": ["couple"]}
    spec |= {"group": "none"} | keys
    if "outcome" in keys:
        del spec["label"]
        study = {"models": ["cox" if "time" in keys["outcome"] else "linear"]} | dict(study)
        study["model_settings"] = {study["models"][0]: {"clinical_only": False}}
    return run_in_process(QUICK | {"cohorts": {"c": spec}} | dict(study)).effects


def found(table):
    return set(table["feature"][table["differs"]])


# limma 3.54.1: topTable(eBayes(lmFit(t(log2(t[, -(1:5)])), model.matrix(FORMULA, t))), "labelcase",
# Inf, sort.by = "none", confint = TRUE)["m1", c("logFC", "CI.L", "P.Value", "adj.P.Val")]
@pytest.mark.parametrize(
    ("keys", "adjusted_for", "limma"),
    [
        ({}, "", [0.81917601, 0.57535613, 5.3165823e-09, 5.1970307e-08]),  # ~ label
        (
            {},
            "Age, Sex",
            [0.87098276, 0.53936451, 1.6368335e-06, 2.4552503e-05],
        ),  # ~ label + Age + Sex
        (
            {"group": "couple"},
            "",
            [0.81917601, 0.65528117, 9.8298148e-12, 1.4744722e-10],
        ),  # ~ couple + label
    ],
)
def test_effects_are_limmas(keys, adjusted_for, limma):
    table = effects(cohort(), **keys).set_index(["adjusted_for", "feature"])
    own = table.loc[(adjusted_for, "m1"), ["estimate", "ci_low", "p_value", "q_value"]]
    np.testing.assert_allclose(own.astype(float), limma, rtol=1e-6)


def test_only_what_survives_adjustment_differs():
    table = effects(cohort())
    plain = table[table["adjusted_for"] == ""].set_index("feature")
    assert (plain["q_value"][["m5", "m10"]] < 0.001).all()
    assert found(table) == {"m0", "m1", "m2", "m3"}


@pytest.mark.parametrize(("named", "sets"), [(["sex"], ["", "Sex"]), ([], [""])])
def test_covariates_override_the_default(named, sets):
    assert list(effects(cohort(), {"covariates": named})["adjusted_for"].unique()) == sets


def test_a_batch_that_goes_with_the_class_is_always_adjusted_for():
    table = cohort()
    table["run"] = np.where((table["label"] == "case") ^ (table.index % 7 == 0), "A", "B")
    table.loc[table["run"] == "A", "m9"] *= 4
    result = effects(table, {"covariates": ["Age"]}, batch="run")
    assert result["adjusted_for"].iloc[-1] == "Age, batch"
    assert "m9" not in found(result)


def test_a_code_for_an_unknown_age_does_not_undo_the_adjustment():
    table = cohort()
    coded, empty = (table.assign(Age=table["Age"].mask(table.index < 3, x)) for x in (999, np.nan))
    pd.testing.assert_frame_equal(effects(coded), effects(empty))
    assert found(effects(coded)) == {"m0", "m1", "m2", "m3"}


def test_age_among_the_metabolites_is_a_covariate_and_not_a_finding():
    table = effects(cohort().rename(columns={"Age": "clin_age"}))
    assert table["adjusted_for"].iloc[-1] == "clin_age, Sex"
    assert set(table["feature"]) == set(METABOLITES)


def test_usual_covariates_are_told_from_names_like_them():
    names = ["Sex hormone-binding globulin", "Stage", "Maleate", "AGEs", "Age group", "Age (y)"]
    names += ["Factor Value[Gender]", "BMI (kg/m2)"]
    assert usual_covariates(names) == ["Age (y)", "Factor Value[Gender]", "BMI (kg/m2)"]


def test_repeated_injections_add_no_evidence():
    once = cohort().assign(person=lambda table: table["id"])
    twice = pd.concat([once, once.assign(id=once["id"] + "b")])
    both = [effects(table, group="person")[["estimate", "p_value"]] for table in (once, twice)]
    np.testing.assert_allclose(*both)


def test_three_classes_get_an_overall_test_and_each_pair():
    table = effects(cohort(3)).query("adjusted_for == '' and feature == 'm1'").set_index("contrast")
    assert list(table.index) == [
        "overall",
        "case vs control",
        "severe vs control",
        "severe vs case",
    ]
    # The same with model.matrix(~ label), and topTable(fit, 2:3).
    assert table.loc["overall", "p_value"] == pytest.approx(1.3793134e-21, rel=1e-6)
    assert table["estimate"].iloc[2] == pytest.approx(table["estimate"].iloc[[1, 3]].sum())


@pytest.mark.parametrize("gap", [0, np.nan])
def test_a_metabolite_found_in_one_class_alone_differs_by_detection(gap):
    table = cohort()
    table.loc[(table["label"] == "control") | (table.index % 6 == 1), "m9"] = gap
    row = effects(table, {"covariates": []}).set_index("feature").loc["m9"]
    assert row["differs"] and row["detection_p_value"] < 1e-5
    assert (row["detected_case"], row["detected_control"]) == pytest.approx((2 / 3, 0))


def test_the_studys_normalisation_is_applied():
    table = cohort()
    diluted = table.assign(**table[METABOLITES].mul(np.linspace(1, 9, 60), axis=0))
    study = {"preprocess": {"metabolomics": ["total_sum", "log10", "autoscale"]}}
    np.testing.assert_allclose(*(effects(one, study)["estimate"] for one in (table, diluted)))


def test_odds_ratios_are_those_of_logistic_regression():
    table = cohort()
    logs, is_case = np.log2(table["m5"]), table["label"] == "case"
    X = pd.DataFrame({"x": logs / logs.std(), "age": table["Age"], "male": table["Sex"] == "m"}) * 1
    plain = sm.Logit(is_case, sm.add_constant(X)).fit(disp=0)
    paired = ConditionalLogit(is_case, X[["x"]], groups=table["couple"]).fit(method="newton")
    for fit, rows in ((plain, effects(table)[30:]), (paired, effects(table, group="couple")[:30])):
        own = rows.set_index("feature").loc["m5", ["odds_ratio", "odds_ratio_low"]].astype(float)
        np.testing.assert_allclose(np.log(own), [fit.params["x"], fit.conf_int()[0]["x"]], 1e-3)


@pytest.mark.parametrize("kind", ["skewed", "zeros", "batch"])
def test_noise_with_a_small_class_gives_no_more_findings_than_stated(kind):
    assert sum(false_findings(kind, (85, 15), seed)[0] for seed in range(30)) <= 4


@pytest.mark.parametrize("outcome", ["continuous", "survival"])
def test_zero_heavy_noise_gives_few_findings_with_a_skewed_or_censored_outcome(outcome):
    assert sum(trend_false_findings(outcome, "zeros", 60, seed)[0] for seed in range(12)) <= 2


def test_visits_of_a_subject_count_once_where_the_outcome_differs_between_subjects():
    once = cohort().drop(columns="label").assign(person=lambda table: table["id"])
    once["egfr"] = 10 * np.log2(once["m1"]) + np.random.default_rng(0).normal(0, 4, len(once))
    twice = pd.concat([once.assign(id=once["id"] + v, egfr=once["egfr"] + d) for v, d in VISITS])
    both = [effects(t, outcome={"value": "egfr"}, group="person") for t in (once, twice)]
    np.testing.assert_allclose(*(table["p_value"] for table in both), rtol=1e-6)
    assert "m1" in found(both[1]) and both[1]["design"].iloc[0] == "repeated"
