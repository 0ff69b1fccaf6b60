import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.errors import InputError
from tests.in_process import run_in_process

TABLE = simulate(100, 5).assign(
    ward=lambda table: np.where(table["label"] == "case", "all cases", "no case"),
    bed=[f"bed {number % 20}" for number in range(100)],
)


def subgroups(name):
    cohort = {"table": TABLE, "id": "id", "label": "label", "ignore": [*CLINICAL, "ward", "bed"]}
    study = {"models": ["lda"], "splits": {"repeats": 3}, "permutations": 0, "subgroup": name}
    return run_in_process(study | {"protocol": "multimodal", "cohorts": {"c": cohort}})


def test_a_number_is_cut_at_its_median_and_each_half_scored_split_by_split():
    results = subgroups("age")
    table = results.predictions.merge(TABLE[["id", "age"]])
    halves = table.groupby([table["age"] > TABLE["age"].median(), "split"])
    aucs = halves.apply(lambda rows: roc_auc_score(rows["label"] == "case", rows["p_case"]))
    found = results.subgroups
    np.testing.assert_allclose(found["auc"], aucs.unstack().mean(axis=1), atol=1e-6)
    assert found["samples"].sum() == 100
    overall = results.summary.query("metric == 'auc'").iloc[0]
    assert (found["ci_high"] - found["ci_low"]).mean() > overall["ci_high"] - overall["ci_low"]


def test_a_subgroup_of_one_class_has_no_auc():
    found = subgroups("ward").subgroups
    assert list(found["level"]) == ["all cases", "no case"]
    assert found["auc"].isna().all()


@pytest.mark.parametrize(("name", "words"), [("bed", "20 values"), ("agee", "'age'")])
def test_an_unusable_column_is_refused(name, words):
    with pytest.raises(InputError, match=words):
        subgroups(name)
