"""Choosing 1 to 5 components by leave-one-out, preprocessing included, against scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from experiments.benchmarks.harness import SHAPES, Comparison, best_time
from experiments.benchmarks.plain_simca import PlainSIMCA
from mmray.common.arrays import Columns
from mmray.fitting.trainer import Trainer
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset
from mmray.study.recipe import Recipe

COUNTS = [1, 2, 3, 4, 5]
FAT_TISSUE = (66, 164)
PEER_FOLDS = 12


class LoggedShares(TransformerMixin, BaseEstimator):
    """Total-sum normalisation, a fifth of the training minimum for zeros, and log10."""

    def fit(self, X, y=None):
        self.floor_ = np.where(X > 0, X / X.sum(axis=1, keepdims=True), np.inf).min(axis=0) / 5
        return self

    def transform(self, X):
        return np.log10(np.maximum(X / X.sum(axis=1, keepdims=True), self.floor_))


def pls_accuracy(pipeline, X, y):
    return np.mean((pipeline.predict(X) > 0.5) == y)


def run() -> Iterator[Comparison]:
    with threadpool_limits(1):
        yield from comparisons()


def comparisons() -> Iterator[Comparison]:
    for rows, features in (FAT_TISSUE, SHAPES["small"], (300, 200), SHAPES["wide"]):
        rng, y = np.random.default_rng(0), np.arange(rows) % 2
        hidden = (rng.normal(size=(rows, 3)) + y[:, None]) @ rng.normal(size=(3, features))
        X = np.exp(8 + 0.3 * hidden + 0.5 * rng.normal(size=(rows, features)))
        data = Dataset(
            X, y, Classes(("control", "case")), Columns.of([f"m{j}" for j in range(features)])
        )
        for name, peer, scoring in (
            ("PLSDA", PLSRegression(scale=False), pls_accuracy),
            ("SIMCA", PlainSIMCA(), None),
        ):
            trainer = Trainer(_recipe(name), data.columns)
            steps = [("log", LoggedShares()), ("scale", StandardScaler()), ("model", peer)]
            folds = list(LeaveOneOut().split(X))[:PEER_FOLDS]
            grid = {"model__n_components": COUNTS}
            search = GridSearchCV(Pipeline(steps), grid, scoring=scoring, cv=folds, refit=False)
            yield Comparison(
                f"Leave-one-out {name}, {rows} x {features}",
                "scikit-learn GridSearchCV",
                best_time(partial(trainer.fit, data, 0), 2),
                best_time(partial(search.fit, X, y), 2) * rows / PEER_FOLDS,
                20,
                f"peer timed on {PEER_FOLDS} of {rows} folds",
            )


def _recipe(name: str) -> Recipe:
    return Recipe(
        estimator=f"mmray.models.{name}",
        params={"scale": False},
        preprocess={"metabolomics": ["total_sum", "fifth_minimum", "log10", "autoscale"]},
        search={"space": {"n_components": COUNTS}, "folds": "leave_one_out", "metric": "accuracy"},
    )
