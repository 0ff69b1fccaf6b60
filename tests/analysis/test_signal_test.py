"""The default run's tests, which refit no model."""

import numpy as np
import pytest

from mmray.analysis.registry import ANALYSES
from mmray.analysis.run import TaskRun
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.design.job import prepare
from mmray.evaluation.serial import evaluate_serially
from mmray.study.loading import load_study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
PLANTED = {"metabolite_001", "metabolite_002"}


def planned(table, **settings):
    blocks = {"clinical": {"columns": list(CLINICAL)}, "metabolomics": {}}
    cohort = {"table": table, "id": "id", "label": "label", "blocks": blocks}
    study = {"cohorts": {"c": cohort}, "models": ["plsda"], "splits": {"repeats": 3}}
    return prepare(load_study(study | {"panels": False, "learning_curve": False} | settings))


def built(table, **settings):
    job = planned(table, **settings)
    run = TaskRun.of(job, next(iter(job.tasks.values())), evaluate_serially(job).__getitem__)
    found = [ANALYSES[name].build(run) for name in ("permutation", "features", "stability")]
    tables = {name: table for tables in found for name, table in tables.items()}
    return tables | {"auc": tables["permutation"].query("metric == 'auc'").set_index("modality")}


def with_signal(**options):
    return simulate(90, 20, informative=2, metabolite_effect=2, clinical_effect=0, **options)


def held(tables):
    features = tables["features"].query("modality == 'metabolomics' and q_value <= 0.05")
    return set(features["feature"])


@pytest.mark.parametrize("classes", [2, 3])
def test_each_modality_is_tested_and_the_tables_say_how(classes):
    tables = built(with_signal(classes=classes))
    tests = tables["auc"]
    assert tests["p_value"][["metabolomics", "combined"]].tolist() == [0.001, 0.001]
    null = tables["permutation_null"].query("modality == 'clinical'")["statistic"]
    beaten = (null >= tests["statistic"]["clinical"]).sum()
    assert tests["p_value"]["clinical"] == (beaten + 1) / 1000 > 0.05
    assert tables["permutation"].query("metric != 'auc'")["p_value"].isna().all()
    assert held(tables) == PLANTED
    assert {*tests["test"], *tables["features"]["test"], *tables["stability"]["test"]} == {"signal"}
    assert tables["stability"]["null_jaccard"].between(0.1, 0.9).all()


def test_no_cell_is_permuted_unless_the_study_asks():
    table = with_signal()
    assert not any(series.permutations for series in planned(table, models=["ensemble"]).series)
    refitted = built(table, permutations=19)["auc"]
    assert set(refitted["test"]) == {"pipeline"}
    assert refitted["p_value"]["metabolomics"] == 0.05
    untested = built(table, permutations=0)
    assert untested["auc"]["p_value"].isna().all()
    assert untested["features"]["p_value"].isna().all()


@pytest.mark.parametrize("removed", ["covariate", "dilution"])
def test_a_signal_that_the_study_removes_is_not_found(removed):
    table = simulate(90, 60, informative=0, clinical_effect=2, missing=0)
    metabolites = table.filter(like="metabolite_").columns
    table[metabolites] *= np.exp(table[["age"]].to_numpy() / 20)
    steps = {"metabolomics": ["quotient", "log10", "autoscale"]}
    remedy = {"preprocess": steps} if removed == "dilution" else {"adjust": {"covariates": ["age"]}}
    assert built(table)["auc"]["p_value"]["metabolomics"] == 0.001
    tables = built(table, **remedy)
    assert tables["auc"]["p_value"]["metabolomics"] > 0.05
    assert not held(tables)
