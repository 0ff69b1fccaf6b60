"""Linear Cox models: plain, and with an elastic net."""

import numpy as np

from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.models.elastic import Penalty
from mmray.models.scorer import LinearScorer
from mmray.models.survival.base import SurvivalModel
from mmray.outcomes.dataset import Dataset
from mmray.stats.cox import RiskSets, cox

_MOST_STEPS, _SETTLED = 12, 0.02
_NEARLY = 0.8
"""A step fits only the columns whose pull is at least this share of the penalty."""
_MOST_COLUMNS = 500


class Cox(SurvivalModel, LinearScorer):
    """Cox's proportional hazards model (1972), with Efron's rule for ties. `alpha` is a slight
    ridge penalty, which keeps the coefficient of a category without events finite."""

    def __init__(self, alpha: float = 0.1) -> None:
        self.alpha = alpha

    def _fit(self, train: Dataset, sets: RiskSets) -> Array:
        if train.X.shape[1] > _MOST_COLUMNS:
            raise InputError(f"A plain Cox model takes {_MOST_COLUMNS} columns: use ridge_cox.")
        X = self._centred(train.X)
        self.coefficients_ = cox(X[:, None], sets, max(self.alpha, 1e-9)).coefficients[0]
        return X @ self.coefficients_


class ElasticNetCox(SurvivalModel, LinearScorer):
    """A Cox model with an elastic net (Simon and others 2011). The partial likelihood fixes the
    noise, so the penalty needs no search. `Penalty` has the parameters. Expects scaled
    columns."""

    def __init__(self, strength: float = 0.5, ridge: float = 1.0) -> None:
        self.strength, self.ridge = strength, ridge

    def _fit(self, train: Dataset, sets: RiskSets) -> Array:
        X, noise = self._centred(train.X), np.sqrt(sets.event.mean())
        penalty = Penalty.of(X, noise, self.strength, self.ridge * noise**2)
        found, risk = np.zeros(X.shape[1]), np.zeros(len(X))
        for _ in range(_MOST_STEPS):
            expected = sets.expected(risk)[1]
            self.pulls_ = np.abs((sets.event - expected) @ X) / len(X)
            used = np.flatnonzero((found != 0) | (self.pulls_ > _NEARLY * penalty.on_sizes))
            if not len(used):
                break
            own, weights = X.T[used], expected + 1e-3
            roots, shares = np.sqrt(weights), weights / weights.sum()
            working = risk + (sets.event - expected) / weights
            weighted = (own - (own @ shares)[:, None]) * roots
            target = roots * (working - shares @ working)
            found[used] = penalty.fitted(weighted.T, target, found[used])
            previous, risk = risk, found[used] @ own
            if np.std(risk - previous) < _SETTLED:
                break
        self.coefficients_ = found
        return risk

    def _importance(self) -> Array:
        """The columns that did not enter follow the others, by how near they came."""
        return super()._importance() + 1e-9 * self.pulls_
