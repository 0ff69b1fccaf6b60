"""Every exported estimator and every model of the catalogue passes scikit-learn's own checks."""

import doctest

import pytest
from sklearn.utils.estimator_checks import check_estimator

import mmray.models
from mmray.common.imports import resolve
from mmray.study.catalogue import catalogue

TWO_MEMBERS = {"members": ["lda", "naive_bayes"], "search": False, "folds": 2}
QUICK = {
    "RandomForest": {"n_estimators": 10},
    "ExtraTrees": {"n_estimators": 10},
    "XGBoost": {"n_estimators": 5},
    "CNN1D": {"epochs": 3},
    "CNN2D": {"epochs": 3},
    "DoubleWeightedVote": TWO_MEMBERS | {"genetic_budget": 0, "smote_rows": None},
    "TopStack": TWO_MEMBERS | {"meta": "logistic", "n_features": None, "smote": False},
    "RuleClassifier": {"Cs": (0.1, 1.0)},
}
EXPORTED = [getattr(mmray.models, name) for name in mmray.models.__all__]
# A combiner reads its members' predictions, so it is checked inside the exported ensembles.
ENTRIES = [*catalogue().values(), *catalogue("continuous").values()]
OURS = [one for one in ENTRIES if "members" not in one and one["estimator"].startswith("mmray")]
CATALOGUED = [resolve(one["estimator"]) for one in OURS]


@pytest.mark.parametrize("kind", list(dict.fromkeys([*EXPORTED, *CATALOGUED])))
def test_scikit_learns_checks_pass(kind):
    results = check_estimator(kind(**QUICK.get(kind.__name__, {})), on_skip=None, on_fail=None)
    assert len(results) > 40
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.parametrize("kind", EXPORTED)
def test_the_docstring_has_every_parameter_and_an_example_that_runs(kind):
    assert all(f"\n    {name} : " in kind.__doc__ for name in kind().get_params())
    example = doctest.DocTestParser().get_doctest(kind.__doc__, {}, kind.__name__, None, None)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed
