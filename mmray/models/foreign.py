"""Any scikit-learn estimator as an mmray model."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from mmray.common.arrays import Array
from mmray.models.members.calibration import calibrate, calibrated
from mmray.models.members.member import Member, Reusable
from mmray.models.model import Model
from mmray.outcomes.dataset import Dataset


class Wrapper(Model):
    """Holds a scikit-learn `estimator`, whose every unset `random_state` takes this one.

    Importance is the estimator's own, or its weights' size times the features' spread, or else the
    mean change in the predictions when a feature is shuffled.
    """

    def __init__(self, estimator: Any, random_state: int | None = None) -> None:
        self.estimator, self.random_state = estimator, random_state

    def varied(self, parameters: Mapping[str, Any]) -> Self:
        inner = dict(parameters)
        seed = inner.pop("random_state", self.random_state)
        estimator = clone(self.estimator).set_params(**inner)
        return super().varied({"estimator": estimator, "random_state": seed})

    def _wrap(self, train: Dataset) -> None:
        self.estimator_, self.spread_ = self._fitted(train.X, train.y), train.X.std(axis=0)
        if not any(hasattr(self.estimator_, own) for own in ("feature_importances_", "coef_")):
            self.sample_ = train.X[np.random.default_rng(0).permutation(len(train.X))[:32]]

    def _fitted(self, X: Array, y: Array) -> Any:
        estimator = clone(self.estimator)
        seeds = {
            name: self.random_state
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        }
        # The copy is the estimator's to change; some also refuse read-only arrays.
        return estimator.set_params(**seeds).fit(X.copy(), y)

    def _importance(self) -> Array:
        if hasattr(self.estimator_, "feature_importances_"):
            return np.asarray(self.estimator_.feature_importances_, np.float64)
        if hasattr(self.estimator_, "coef_"):
            return np.abs(np.atleast_2d(self.estimator_.coef_)).mean(axis=0) * self.spread_
        X, changes = self.sample_.copy(), np.empty(self.n_features_in_)
        intact = self.predictions(X)
        for j, column in enumerate(self.sample_.T):
            X[:, j] = np.roll(column, 1)
            changes[j] = np.abs(self.predictions(X) - intact).mean()
            X[:, j] = column
        return changes


class Foreign(Wrapper, Member):
    """Wraps a classifier with `predict_proba`, or with `decision_function`, which is calibrated."""

    def _fit(self, train: Dataset, shared: Reusable) -> None:
        self._wrap(train)
        if not hasattr(self.estimator_, "predict_proba"):
            self.sigmoids_ = calibrate(
                train,
                lambda held: _margins(self._fitted(train.X[~held], train.y[~held]), train.X[held]),
            )

    def _probabilities(self, X: Array) -> Array:
        if not hasattr(self.estimator_, "predict_proba"):
            return calibrated(_margins(self.estimator_, X), self.sigmoids_)
        found = self.estimator_.predict_proba(X.copy()).astype(np.float64)
        return found / found.sum(axis=1, keepdims=True)


def _margins(estimator: Any, X: Array) -> Array:
    return estimator.decision_function(X.copy()).reshape(len(X), -1)
