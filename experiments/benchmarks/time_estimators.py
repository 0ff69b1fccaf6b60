"""Each estimator's fit, prediction and importance on five shapes, beside the fastest peer.

One thread, simulated rows. The forest and the networks have benchmarks of their own.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from ikpls.numpy import PLS
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from experiments.benchmarks.harness import SHAPES, grid, peak_megabytes, steady_time
from experiments.benchmarks.plain_simca import PlainSIMCA
from experiments.benchmarks.plain_sweep import TWINS
from mmray.common.imports import resolve
from mmray.study.catalogue import catalogue


class FastPLS:
    def fit(self, X, y):
        self.model = PLS(1)
        self.model.fit(X, y.astype(float), 5)
        return self

    def predict_proba(self, X):
        return self.model.predict(X, n_components=5)


class Simca(PlainSIMCA):
    predict_proba = PlainSIMCA.accepts


def shrunk_lda(width: int) -> Any:
    """scikit-learn's shrinkage needs a square of the features; past 1,000 it goes without."""
    settings = {"solver": "lsqr", "shrinkage": 0.5} if width <= 1000 else {}
    return LinearDiscriminantAnalysis(**settings)


def twin(name: str, **given: Any) -> tuple[dict, str, Callable[[int], Any]]:
    library = "XGBoost" if name == "xgboost" else "scikit-learn"
    return given, library, lambda width: TWINS[name](**given)


BOOSTED = {"n_estimators": 25, "max_depth": 3}
PEERS: dict[str, tuple[dict, str, Callable[[int], Any]]] = {
    "plsda": ({"n_components": 5}, "ikpls", lambda width: FastPLS()),
    "simca": ({"n_components": 3}, "scikit-learn", lambda width: Simca(3)),
    "naive_bayes": twin("naive_bayes"),
    "logistic": twin("logistic"),
    "elastic_net": twin("elastic_net", C=0.3, l1_ratio=0.5),
    "lda": ({"shrinkage": 0.5}, "scikit-learn", shrunk_lda),
    "linear_svm": twin("linear_svm", C=0.1),
    "kernel_svm": twin("kernel_svm"),
    "knn": ({}, "scikit-learn", lambda width: KNeighborsClassifier()),
    "mlp": twin("mlp", hidden_units=32, max_iter=25),
    "newton_boosting": twin("xgboost", **BOOSTED),
    "gradient_boosting": twin("xgboost", **BOOSTED),
    "adaboost": (
        {"n_estimators": 10},
        "scikit-learn",
        lambda _: AdaBoostClassifier(n_estimators=10),
    ),
    "decision_tree": twin("decision_tree", max_depth=5),
    "extra_trees": ({"n_estimators": 50}, "scikit-learn", lambda width: ExtraTreesClassifier(50)),
}


def simulated(rows: int, features: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Training rows, their labels and as many new rows. The features share five factors."""
    rng, y = np.random.default_rng(1), np.arange(2 * rows) % 2
    X = rng.normal(size=(2 * rows, features))
    X += 0.4 * rng.normal(size=(2 * rows, 5)) @ rng.normal(size=(5, features))
    X[:, :8] += 0.6 * y[:, None]
    return X[:rows], y[:rows], X[rows:]


def compare(name: str, X: np.ndarray, y: np.ndarray, new: np.ndarray) -> tuple[str, str]:
    settings, _, make_peer = PEERS[name]
    ours, peer = resolve(catalogue()[name]["estimator"])(**settings), make_peer(X.shape[1])
    warm = clone(ours).fit(X[:40, :9].copy(), y[:40])  # Compiling is left out.
    warm.predict_proba(X[:40, :9].copy()), warm.importance()
    fits, peaks, predictions = [], [], []
    for model in (ours, peer):
        with peak_megabytes(peaks):
            fits.append(steady_time(partial(model.fit, X, y)))
        predictions.append(steady_time(partial(model.predict_proba, new)))
    ratios = " / ".join(f"{theirs / mine:.3g}" for mine, theirs in (fits, predictions))
    costs = f"{fits[0] * 1e3:.3g} + {steady_time(ours.importance) * 1e3:.2g}"
    return ratios, f"{costs} ms; {peaks[0]:,.0f} ({peaks[1]:,.0f}) MB"


def run(names: list[str] | None = None) -> Iterator[str]:
    ratios, costs = {}, {}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for rows, features in SHAPES.values():
            data = simulated(rows, features)
            for name in names or PEERS:
                at = f"`{name}`, {PEERS[name][1]}", f"{rows:,} x {features:,}"
                ratios[at], costs[at] = compare(name, *data)
    yield grid("Times as fast: fit / predict", ratios)
    yield grid("Fit + importance; the fit's peak (the peer's)", costs)
