"""The statistical tables, built from real cells of small simulated studies."""

import numpy as np
import pytest

from mmray.analysis import registry
from mmray.analysis.run import TaskRun
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.imports import resolve
from mmray.design.job import prepare
from mmray.evaluation.serial import evaluate_serially
from mmray.study.loading import load_study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ANALYSES = (
    *("cells", "summary", "comparisons", "permutation", "features", "stability", "added_value"),
    *("best_model", "descriptive", "predictive_values", "as_published"),
)
PLANTED = {"metabolite_001", "metabolite_002"}
SECOND = {"like": "plsda", "params": {"n_components": 1}, "permutations": 0}


def cohort(**options):
    table = simulate(90, 20, **{"informative": 2, "metabolite_effect": 2} | options)
    blocks = {"clinical": {"columns": list(CLINICAL)}, "metabolomics": {}}
    return {"table": table, "id": "id", "label": "label", "blocks": blocks}


def evaluated(entry, **settings):
    study = {"protocol": "multimodal", "cohorts": {"c": entry}, "models": ["plsda"]}
    study |= {"splits": {"repeats": 3}, "prevalence": 0.1, "as_published": True}
    job = prepare(load_study(study | settings))
    return job, evaluate_serially(job)


def built(job, cells):
    run = TaskRun.of(job, next(iter(job.tasks.values())), cells.__getitem__)
    found = [registry.ANALYSES[name].build(run) for name in ANALYSES]
    return {name: table for tables in found for name, table in tables.items()}


@pytest.fixture(scope="module")
def study():
    settings = {"plsda": {"permutations": 19}, "second": SECOND}
    return evaluated(cohort(), models=["plsda", "second"], model_settings=settings)


@pytest.fixture(scope="module")
def tables(study):
    return built(*study)


def test_summary_is_of_the_scores(tables):
    summary = tables["summary"].query("metric == 'mcc'").set_index(["modality", "model"])
    scores = tables["scores"].groupby(["modality", "model"], sort=False)["mcc"]
    np.testing.assert_allclose(summary[["mean", "sd"]], scores.agg(["mean", "std"]))
    assert tables["summary"].eval("-1 <= ci_low < mean <= ci_high <= 1").all()


def test_comparisons_share_a_model_or_a_modality(tables):
    pairs = tables["comparisons"].query("metric == 'auc'")
    assert len(pairs) == 3 + 2 * 3
    assert pairs.eval("(ci_low > 0 or ci_high < 0) == (p_value < 0.05)").all()


def test_a_model_without_permutations_is_not_tested(tables):
    tests = tables["permutation"].query("modality == 'combined' and metric in ('auc', 'brier')")
    assert tests.query("model == 'plsda'")["p_value"].tolist() == [0.05, 0.05]
    assert tests.query("model == 'second'")["p_value"].isna().all()
    assert tables["features"].query("model == 'second'")["q_value"].isna().all()


@pytest.mark.parametrize("model", ["plsda", "consensus"])
@pytest.mark.parametrize("modality", ["metabolomics", "combined", "consensus"])
def test_the_planted_features_are_found(tables, modality, model):
    rows = tables["features"].query("modality == @modality and model == @model")
    assert rows["feature"].is_unique
    assert set(rows.query("q_value <= 0.05 and block == 'metabolomics'")["feature"]) == PLANTED


def test_rank_products_are_of_the_importances(tables):
    chosen = "modality == 'combined' and model == 'plsda'"
    each = tables["importances"].query(f"{chosen} and `class` == 'all' and part == 'train'")
    ranks = each.pivot(index="split", columns="feature", values="importance").rank(
        axis=1, ascending=False
    )
    rows = tables["features"].query(chosen).set_index("feature").loc[ranks.columns]
    np.testing.assert_allclose(rows["rank_product"], ranks.prod() ** (1 / 3))
    np.testing.assert_allclose(
        rows[["rank_q1", "median_rank", "rank_q3"]].T, ranks.quantile([0.25, 0.5, 0.75])
    )


def test_added_value_is_said_in_words(tables):
    (row,) = tables["added_value"].itertuples()
    assert "tells something that the clinical data do not" in row.conclusion
    assert row.ci_low < row.auc_gain < row.ci_high
    assert 0 < row.brier_low < row.brier_gain < row.brier_high
    useless = built(*evaluated(cohort(metabolite_effect=0), permutations=0))["added_value"]
    assert useless["conclusion"][0].startswith("There is no evidence")


def test_fold_change_is_the_ratio_of_geometric_means(tables):
    table = cohort()["table"]
    logs = np.log(table["metabolite_001"]).groupby(table["label"]).mean()
    rows = tables["descriptive"].set_index(["feature", "test"])
    row = rows.loc["metabolite_001", "t"]
    assert row["fold_change"] == pytest.approx(np.exp(logs["case"] - logs["control"]))
    assert row["direction"] == "higher"
    assert rows.loc[("sex", "chi_squared"), "level"] == "Male"


def test_predictive_values_follow_bayes(tables):
    chosen = "modality == 'clinical' and model == 'plsda'"
    mean = tables["summary"].query(chosen).set_index("metric")["mean"]
    found, false = 0.1 * mean["sensitivity"], 0.9 * (1 - mean["specificity"])
    ppv = tables["predictive_values"].query(chosen).iloc[0]
    assert ppv["ci_low"] < ppv["value"] == pytest.approx(found / (found + false))


def test_the_order_in_which_cells_finish_changes_nothing(study, tables):
    job, cells = study
    backwards = built(job, {k: t.take(np.arange(len(t))[::-1]) for k, t in cells.items()})
    assert all(table.equals(backwards[name]) for name, table in tables.items())


def test_three_classes_with_groups_seeds_and_few_permutations():
    entry = cohort(classes=3) | {"group": "family"}
    entry["table"]["family"] = (np.arange(90) // 3).astype(str)
    tables = built(*evaluated(entry, seeds=[0, 1], permutations=2))
    by_class = tables["class_summary"].set_index(["modality", "class", "metric"])["mean"]
    expected = tables["class_scores"].groupby(["modality", "class"])["f1"].mean()
    for label in ("case_2", "weighted mean"):
        assert by_class["combined", label, "f1"] == pytest.approx(expected["combined", label])
    assert tables["permutation"]["p_value"].isna().all()
    assert tables["stability"]["null_jaccard"].between(0, 1).all()
    assert tables["added_value"]["p_value"][0] < 0.05


def test_one_split_of_one_block():
    entry = cohort() | {"blocks": {"metabolomics": {}}, "ignore": list(CLINICAL)}
    tables = built(*evaluated(entry, splits={"repeats": 1}, permutations=0))
    assert tables["summary"]["ci_low"].notna().all()
    assert tables["comparisons"].empty
    assert tables["added_value"].empty
    best = tables["best_model"].iloc[0]
    assert best["corrected"] == best["observed"]


@pytest.mark.parametrize("models", [["plsda"], ["plsda", "second"]])
def test_failed_cells_are_gaps_not_zeros(monkeypatch, models):
    estimator = resolve("mmray.models.plsda.PLSDA")
    learn = estimator.learn

    def failing(self, train):
        if self.scale is False or train.y[::2].sum() % 3 == 0:
            raise ArithmeticError("simulated")
        return learn(self, train)

    monkeypatch.setattr(estimator, "learn", failing)
    settings = {"second": {"estimator": "mmray.models.plsda.PLSDA", "permutations": 19}}
    settings["plsda"] = {"permutations": 19}
    tables = built(
        *evaluated(cohort(), models=models, model_settings=settings, splits={"repeats": 4})
    )
    assert tables["summary"].query("model == 'plsda'")["mean"].isna().all()
    assert tables["permutation"].query("model == 'plsda'")["p_value"].isna().all()
    assert tables["best_model"]["model"].tolist() == models[1:]
    done = tables["scores"].groupby(["modality", "model"], sort=False)["auc"].mean()
    np.testing.assert_allclose(tables["summary"].query("metric == 'auc'")["mean"], done)
