from dataclasses import replace
from pathlib import Path
from pydoc import locate

import numpy as np
import pytest
import yaml
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import ParameterGrid, PredefinedSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC
from xgboost import XGBClassifier

import mmray.models
from mmray.common.arrays import Columns
from mmray.common.errors import InputError
from mmray.models.foreign import Foreign
from mmray.models.members.boosting import AdaBoost, GradientBoosting, NewtonBoosting
from mmray.models.members.calibration import calibration_folds
from mmray.models.members.linear import LDA, ElasticNet, LinearSVM, Logistic
from mmray.models.members.mlp import MLP
from mmray.models.members.simple import NaiveBayes, NearestNeighbours
from mmray.models.members.svm import KernelSVM
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset

ENTRIES = yaml.safe_load((Path(mmray.models.__path__[0]) / "catalogue/members.yaml").read_text())


def cohort(rows=60, width=8, classes=2, shift=1.0):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % 5 % classes
    X, new = rng.normal(size=(rows, width)), rng.normal(size=(30, width))
    X[:, 2] += shift * y
    X.flags.writeable = new.flags.writeable = False
    return Dataset(
        X, y, Classes(tuple("abc"[:classes])), Columns.of([f"m{j}" for j in range(width)])
    ), new


def member(name):
    model = locate(ENTRIES[name]["estimator"])(**ENTRIES[name].get("params", {}))
    return model.varied({"random_state": 0})


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("width", [8, 90])
@pytest.mark.parametrize(
    ("ours", "theirs", "tolerance"),
    [
        (Logistic(3), LogisticRegression(C=3, tol=1e-10, max_iter=5000), 1e-4),
        (
            ElasticNet(0.5, 0.7),
            LogisticRegression(C=0.5, l1_ratio=0.7, solver="saga", tol=1e-7, max_iter=20000),
            2e-3,
        ),
        (LDA(0.3), LinearDiscriminantAnalysis("lsqr", 0.3), 1e-8),
        (NaiveBayes(0.1), GaussianNB(var_smoothing=0.1), 1e-8),
        (NearestNeighbours(7, "distance"), KNeighborsClassifier(7, weights="distance"), 1e-8),
        (
            NewtonBoosting(20, max_depth=3),
            XGBClassifier(n_estimators=20, max_depth=3, n_jobs=1),
            1e-4,
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_probabilities_match_the_library(ours, theirs, tolerance, width, classes):
    train, new = cohort(width=width, classes=classes)
    expected = clone(theirs).fit(train.X, train.y).predict_proba(new)
    np.testing.assert_allclose(ours.learn(train).probabilities(new), expected, atol=tolerance)


@pytest.mark.parametrize(
    ("ours", "theirs", "classes"),
    [
        (
            GradientBoosting(15, max_depth=2),
            GradientBoostingClassifier(n_estimators=15, max_depth=2),
            2,
        ),
        (
            GradientBoosting(15, max_depth=1),
            GradientBoostingClassifier(n_estimators=15, max_depth=1),
            3,
        ),
        (AdaBoost(20, 0.5), AdaBoostClassifier(n_estimators=20, learning_rate=0.5), 2),
    ],
)
def test_boosting_matches_scikit_learn_on_the_training_rows(ours, theirs, classes):
    train, _ = cohort(classes=classes)
    expected = theirs.fit(train.X, train.y).predict_proba(train.X)
    np.testing.assert_allclose(ours.learn(train).probabilities(train.X), expected, atol=1e-5)


def test_boosting_on_more_rows_than_bins_is_near_xgboost():
    train, new = cohort(rows=2000, shift=2)
    expected = XGBClassifier(n_estimators=10, max_depth=2, n_jobs=1).fit(train.X, train.y)
    found = NewtonBoosting(10, max_depth=2).learn(train).probabilities(new)
    assert np.abs(found - expected.predict_proba(new)).mean() < 0.02


@pytest.mark.parametrize("width", [8, 90])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (KernelSVM(4), SVC(C=4)),
        (LinearSVM(0.1), LinearSVC(C=0.1, intercept_scaling=100, dual=False, tol=1e-10)),
        (Foreign(RidgeClassifier()), RidgeClassifier()),
    ],
)
def test_margins_are_calibrated_as_by_scikit_learn(ours, theirs, width):
    train, new = cohort(width=width, shift=4)
    folds = PredefinedSplit(calibration_folds(train))
    expected = CalibratedClassifierCV(theirs, cv=folds, ensemble=False).fit(train.X, train.y)
    found = ours.learn(train).probabilities(new)
    np.testing.assert_allclose(found, expected.predict_proba(new), atol=3e-3)


def test_calibration_keeps_groups_whole():
    train, _ = cohort()
    folds = calibration_folds(replace(train, groups=np.arange(60) // 2))
    assert (folds[::2] == folds[1::2]).all() and set(folds) == {0, 1, 2}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [2, 3])
def test_mlp_follows_scikit_learn_from_the_same_weights(classes):
    train, new = cohort(classes=classes)
    ours = MLP(8, alpha=0.5, max_iter=40, random_state=1)
    weights = ours._start(9, 1 if classes == 2 else 3)[0][0].astype(float)
    hidden, output = weights[:72].reshape(9, 8), weights[72:].reshape(-1, 9).T
    theirs = MLPClassifier((8,), alpha=0.5, learning_rate_init=0.01, max_iter=1, warm_start=True)
    theirs.fit(train.X, train.y).set_params(max_iter=40)
    theirs.coefs_, theirs.intercepts_ = [hidden[:-1], output[:-1]], [hidden[-1], output[-1]]
    expected = theirs.fit(train.X, train.y).predict_proba(new)
    np.testing.assert_allclose(ours.learn(train).probabilities(new), expected, atol=1e-3)


def test_automatic_shrinkage_is_ledoit_and_wolfs():
    train, _ = cohort(width=90)
    train = replace(train, X=train.X + 2 * train.X[:, :1])
    within = train.X - np.array([train.X[train.y == k].mean(axis=0) for k in (0, 1)])[train.y]
    assert LDA().learn(train).shrinkage_ == pytest.approx(ledoit_wolf_shrinkage(within))


@pytest.mark.parametrize("name", ENTRIES)
def test_candidates_that_share_work_equal_separate_fits(name):
    train, new = cohort(classes=3)
    candidates = list(ParameterGrid(ENTRIES[name]["search"]["space"]))[::-1]
    separate = [member(name).varied(c).learn(train).probabilities(new) for c in candidates]
    shared = member(name).try_candidates(train, new, candidates)
    np.testing.assert_allclose(shared, separate, atol=5e-3)


@pytest.mark.parametrize("name", [*ENTRIES, "foreign"])
def test_importance_finds_the_planted_feature(name):
    model = member(name) if name in ENTRIES else Foreign(KNeighborsClassifier())
    assert model.learn(cohort(rows=250, shift=2)[0]).importance().argmax() == 2


@pytest.mark.parametrize("name", ENTRIES)
@pytest.mark.parametrize("rows", [[0], [0, 2], [0, 2, 3, 7]], ids=len)
@pytest.mark.parametrize("scale", [0, 1, 1e6])
def test_few_rows_absent_classes_and_odd_scales_give_probabilities(name, rows, scale):
    train, new = cohort(classes=3)
    model = member(name).learn(replace(train, X=train.X * scale).rows(rows))
    found = model.probabilities(new)
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert not found[:, 1].any() and np.isfinite(model.importance()).all()


def test_foreign_varies_and_seeds_the_inner_estimator():
    model = Foreign(GradientBoostingClassifier(n_estimators=2), random_state=5)
    fitted = model.varied({"max_depth": 1}).learn(cohort()[0]).estimator_
    assert (fitted.max_depth, fitted.random_state, model.estimator.max_depth) == (1, 5, 3)


def test_a_parameter_out_of_range_is_named():
    with pytest.raises(InputError, match="l1_ratio must be from 0 to 1, not 2"):
        ElasticNet(l1_ratio=2).learn(cohort()[0])


def test_logistic_regression_on_many_rows_is_exact_for_a_rare_feature_too():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 12))
    X[:, 0] = 5.0 * (np.arange(6000) % 300 == 1)  # In none of the rows of the first Hessian
    y = X[:, :3].sum(axis=1) + rng.logistic(size=6000) > 0
    exact = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(X, y)
    np.testing.assert_allclose(Logistic().fit(X, y).coef_, exact.coef_, atol=1e-3)
