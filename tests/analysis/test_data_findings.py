import numpy as np
import pandas as pd
import pytest

from mmray.analysis.data_findings import cohort_findings
from mmray.cohorts.cohort import Block, Cohort
from mmray.cohorts.load import load_cohort
from mmray.study.cohort import CohortSpec

ROWS = 80
IS_CASE = np.arange(ROWS) % 2 == 1


def noise(seed=0, width=30):
    return np.exp(np.random.default_rng(seed).normal(size=(ROWS, width)))


def found(metabolites=None, clinical=None, **samples):
    ids = pd.Index([f"s{i:02}" for i in range(ROWS)])
    X = noise() if metabolites is None else metabolites
    blocks = {"metabolomics": Block("metabolomics", pd.DataFrame(X, ids).add_prefix("m"))}
    if clinical:
        blocks["clinical"] = Block("clinical", pd.DataFrame(clinical, ids))
    table = pd.DataFrame({"label": np.where(IS_CASE, "case", "control")} | samples, ids)
    cohort = Cohort("c", table, blocks, pd.DataFrame(index=ids), pd.DataFrame())
    return {(finding.code, finding.subject) for finding in cohort_findings(cohort)}


@pytest.mark.parametrize("width", [3, 30])
def test_noise_has_no_finding(width):
    assert found(noise(1, width)) == found(np.maximum(noise(2, width) - 3, 0)) == set()


def test_leaks_by_value_level_and_gap_and_a_confounder():
    other = noise(3)
    clinical = {
        "marker": IS_CASE * 50 + other[:, 0],
        "ward": pd.Categorical(np.array(list("abcd"))[np.arange(ROWS) % 4]),
        "dose": np.where(IS_CASE, other[:, 1], np.nan),
        "age": IS_CASE * 1.5 + np.log(other[:, 2]),
        "height": other[:, 3],
    }
    assert found(clinical=clinical) == {
        ("label_leak", "marker"),
        ("label_leak", "ward"),
        ("gap_leak", "dose"),
        ("clinical_confounded", "age"),
    }


def test_a_rerun_sample_is_a_duplicate_unless_grouped():
    X, groups = noise(), np.arange(ROWS).astype(str)
    X[9] = X[3] * noise(4)[0] ** 0.03
    assert found(X) == {("duplicate_samples", "s03, s09")}
    groups[9] = "3"
    assert found(X, group=groups) == set()


def test_few_cases_counts_subjects_not_rows():
    groups = np.where(IS_CASE, np.arange(ROWS) % 8, np.arange(ROWS) + 8).astype(str)
    assert found(group=groups) == {("few_cases", "case")}


@pytest.mark.parametrize(
    ("folder", "spec", "column"),
    [
        ("bennet", {"table": "FixedData.csv", "id": "Sample.Name", "label": "Class.name"}, "CT"),
        (
            "kidney",
            {"table": "metadata.tsv", "id": "Sample", "label": "Study.Group"},
            "Dialysis.Frequency",
        ),
    ],
)
def test_names_the_leaks_of_public_cohorts(shared, folder, spec, column):
    blocks = {"clinical": {"kind": "clinical", "columns": [column], "categorical": [column]}}
    cohort = load_cohort(folder, CohortSpec(**spec, blocks=blocks), shared / "cohorts" / folder)
    leaks = [f for f in cohort_findings(cohort) if f.subject == column]
    assert [(f.code.endswith("_leak"), f.level) for f in leaks] == [(True, "warning")]
