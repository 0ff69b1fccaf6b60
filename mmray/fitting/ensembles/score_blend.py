"""The standard protocol's ensembles of a continuous outcome and of survival."""

import numpy as np

from mmray.common.arrays import Array, ArrayTable
from mmray.fitting.ensembles.pooling import Likelihood, pooled_weights
from mmray.models.continuous.base import Regressor
from mmray.models.scorer import Scorer
from mmray.models.survival.base import SurvivalModel
from mmray.outcomes.dataset import Dataset
from mmray.stats.cox import RiskSets, relative_hazard


class _ScoreBlend(Scorer):
    """A weighted sum of the members' centred scores, fitted to out-of-fold ones. `X` is their
    predictions side by side. `pooled_weights` describes the weights and `spread`."""

    def __init__(self, spread: float = 0.3) -> None:
        self.spread = spread

    def details(self) -> dict[str, ArrayTable]:
        if self.blind_:
            return {}
        return {"blend_weights": {"member": self.members_, "weight": self.weights_}}

    def _weigh(self, train: Dataset, likelihood: Likelihood) -> Array:
        self.outputs_ = len(train.outcome.outputs)
        self.members_ = train.columns.blocks[:: self.outputs_].astype(str)
        scores = train.X[:, :: self.outputs_]
        self.centre_ = scores.mean(axis=0)
        opinions = (scores - self.centre_).T
        self.weights_ = pooled_weights(train, self.members_, opinions, likelihood, self.spread)
        return self.weights_ @ opinions

    def _scores(self, X: Array) -> Array:
        return (X[:, :: self.outputs_] - self.centre_) @ self.weights_

    def _importance(self) -> Array:
        return np.repeat(self.weights_ / self.outputs_, self.outputs_)


class ValueBlend(Regressor, _ScoreBlend):
    """Blends regressors by the Gaussian likelihood."""

    tames_outliers = True

    def _fit(self, train: Dataset, centred: Array) -> None:
        def likelihood(weights: Array, opinions: Array) -> tuple[float, Array, Array]:
            errors = centred - weights @ opinions
            noise = np.mean(errors**2) + 1e-9 * self.sd_**2
            fit = -len(errors) / 2 * np.log(noise)
            return fit, opinions @ errors / noise, opinions @ opinions.T / noise

        self._weigh(train, likelihood)


class RiskBlend(SurvivalModel, _ScoreBlend):
    """Blends log hazard ratios by Cox's partial likelihood."""

    def _fit(self, train: Dataset, sets: RiskSets) -> Array:
        def likelihood(weights: Array, opinions: Array) -> tuple[float, Array, Array]:
            loss, expected = sets.expected(risk := weights @ opinions)
            hazard = relative_hazard(risk)[:, None]
            means = sets.sums(hazard * opinions.T) / sets.sums(hazard)
            curve = opinions * expected @ opinions.T - means.T @ means
            return -loss, opinions @ (sets.event - expected), curve

        return self._weigh(train, likelihood)
