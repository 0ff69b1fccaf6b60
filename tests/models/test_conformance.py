"""Every exported estimator passes scikit-learn's own checks."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

import mmray.models
from mmray.models.trees import DecisionTree, ExtraTrees

TWO_MEMBERS = {"members": ["lda", "naive_bayes"], "search": False, "folds": 2}
QUICK = {
    "RandomForest": {"n_estimators": 10},
    "ExtraTrees": {"n_estimators": 10},
    "CNN1D": {"epochs": 3},
    "CNN2D": {"epochs": 3},
    "DoubleWeightedVote": TWO_MEMBERS | {"genetic_budget": 0, "smote_rows": None},
    "TopStack": TWO_MEMBERS | {"meta": "logistic", "n_features": None, "smote": False},
    "RuleClassifier": {"Cs": (0.1, 1.0)},
}
UNEXPORTED = {"ExtraTrees": ExtraTrees, "DecisionTree": DecisionTree}


@pytest.mark.parametrize("name", [*mmray.models.__all__, *UNEXPORTED])
def test_scikit_learns_checks_pass(name):
    kind = UNEXPORTED.get(name) or getattr(mmray.models, name)
    results = check_estimator(kind(**QUICK.get(name, {})), on_skip=None, on_fail=None)
    assert len(results) > 40
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
