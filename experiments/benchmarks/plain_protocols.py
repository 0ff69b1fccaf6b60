"""One split of each protocol as a plain script on one core. It prints its own seconds.

    python -m experiments.benchmarks.plain_protocols PROTOCOL ROWS FEATURES full|light

Each does no more than mmray does, and most do less: no statistics, no SMOTE and no report.
`light` matches the reduced studies of `time_protocols`.
"""

import sys
import time
import warnings

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, LeaveOneOut, ParameterGrid, StratifiedKFold

from experiments.benchmarks import plain_multimodal, plain_rules
from experiments.benchmarks.plain_simca import PlainSIMCA
from experiments.benchmarks.plain_sweep import TWINS, scored
from experiments.standard.plain import log_scaled, plain_scores
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.common.arrays import Columns
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset
from mmray.study.catalogue import catalogue

SWEPT = {"max_depth": [2, 3], "learning_rate": [0.1, 0.3], "n_estimators": [25, 50]}
UNSEARCHED = {"mlp": {"hidden_units": 32, "max_iter": 100}}
SPACES = {"random_forest": {"max_features": ["sqrt", 0.3]}}  # As the ensembles search it
LIGHT_EPOCHS = 3


def cohort(rows, features):
    return simulate(rows, features, missing=0, seed=7).drop(columns=list(CLINICAL))


def standard(X, y, X_test, y_test, light):
    plain_scores(Dataset(X, y, Classes(("control", "case")), Columns.of([])), X_test, logged=False)


def multimodal(X, y, X_test, y_test, light):
    for name in ["plsda"] if light else ["plsda", "cnn1d", "cnn2d", "random_forest"]:
        getattr(plain_multimodal, name)(X, y, X_test, y_test, 200)
    if light:
        from experiments.benchmarks import keras_networks as nets

        RandomForestClassifier().fit(X, y).predict_proba(X_test)
        for build in (nets.cnn1d, nets.cnn2d):
            model = nets.fitted(build(X.shape[1], 2), np.log2(X), y, LIGHT_EPOCHS)
            model.predict(nets.shaped(model, np.log2(np.vstack([X, X_test]))), verbose=0)


def rules(X, y, X_test, y_test, light):
    plain_rules.one_split(np.vstack([X, X_test]), np.append(y, y_test), 0, published=False)


def chemometrics(X, y, X_test, y_test, light):
    X, grid = log_scaled(X, X_test, logged=False)[0], {"n_components": range(1, 6)}
    for model, scoring in ((PLSRegression(), "neg_mean_squared_error"), (PlainSIMCA(), None)):
        GridSearchCV(model, grid, scoring=scoring, cv=10 if light else LeaveOneOut()).fit(X, y)


def folds(X, y, light):
    """The five out-of-fold fits; in full, three inner folds of each and of the final fit."""
    X = log_scaled(X, X, logged=False)[0]
    parts = list(StratifiedKFold(5).split(X, y))
    if not light:
        whole = [np.arange(len(y)), *(fit for fit, _ in parts)]
        parts = [(r[a], r[b]) for r in whole for a, b in StratifiedKFold(3).split(r, y[r])]
    return ((X[fit], y[fit], X[held], y[held]) for fit, held in parts)


def fit_members(X, y, held, held_y, search):
    for member in TWINS:
        space = SPACES.get(member, catalogue()[member]["search"]["space"]) if search else {}
        for candidate in ParameterGrid({k: v for k, v in space.items() if k != "gamma_factor"}):
            scored(member, UNSEARCHED.get(member, {}) | candidate, X, y, held, held_y)


def dweml(X, y, X_test, y_test, light):
    rng, width = np.random.default_rng(0), X.shape[1]
    for train, labels, held, held_y in folds(X, y, light):
        fit_members(train, labels, held, held_y, not light)
        for _ in range(0 if light else 100):  # The genetic search's subsets
            kept = rng.choice(width, int(width**0.5), replace=False)
            fit_members(train[:, kept], labels, held[:, kept], held_y, search=False)


def stacking(X, y, X_test, y_test, light):
    for train, labels, held, held_y in folds(X, y, light):
        top = RandomForestClassifier().fit(train, labels).feature_importances_.argsort()[-10:]
        fit_members(train[:, top], labels, held[:, top], held_y, not light)


def sweep(X, y, X_test, y_test, light):
    X, X_test = log_scaled(X, X_test, logged=False)
    for candidate in ParameterGrid(SWEPT):
        scored("xgboost", candidate, X, y, X_test, y_test)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = cohort(*map(int, sys.argv[2:4]))
    X, y = table.iloc[:, 2:].to_numpy(), (table["label"] == "case").to_numpy(int)
    tested = np.random.default_rng(0).random(len(y)) < 0.3
    print("ready", flush=True)
    start = time.perf_counter()
    globals()[sys.argv[1]](X[~tested], y[~tested], X[tested], y[tested], sys.argv[4] == "light")
    print(time.perf_counter() - start)
