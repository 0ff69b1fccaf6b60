"""Extremely randomised trees for a continuous outcome and for survival."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.models.base import at_least_one
from mmray.models.continuous.base import Regressor
from mmray.models.scorer import Scorer
from mmray.models.survival.base import SurvivalModel
from mmray.models.trees.extreme import grow, leaf_means
from mmray.outcomes.dataset import Dataset
from mmray.outcomes.survival import EVENT, expected_events
from mmray.stats.cox import RiskSets, cox

_PRIOR_EVENTS = 0.02
"""Added to a row's observed and expected events, so that leaves without any have a finite risk."""


@dataclass(eq=False, repr=False)
class ScoringForest(Scorer):
    """A node tries the share `max_features` of the columns, and at least eight. Importance is a
    column's mean gain."""

    n_estimators: int = 100
    max_features: float = 0.3
    min_samples_leaf: int = 3
    random_state: int | None = None

    def _grow(self, X: Array, slopes: Array, curvatures: Array) -> Array:
        """Return each row's leaf means over the trees that did not see it."""
        if not isinstance(self.max_features, int | float) or not 0 < self.max_features <= 1:
            raise InputError(f"max_features must be a share up to 1, not {self.max_features!r}.")
        self.trees_, unseen = grow(
            X,
            np.column_stack([slopes, curvatures]),
            at_least_one("n_estimators", self.n_estimators),
            self.max_features,
            at_least_one("min_samples_leaf", self.min_samples_leaf),
            np.random.default_rng(self.random_state),
        )
        return unseen

    @abstractmethod
    def from_means(self, means: Array) -> Array:
        """Return the scores for (rows, 2) means of leaves."""

    def _scores(self, X: Array) -> Array:
        return self.from_means(leaf_means(self.trees_, X))

    def _importance(self) -> Array:
        return self.trees_.gains


class ExtraTreesRegression(Regressor, ScoringForest):
    """The mean outcome in a row's leaves."""

    tames_outliers = True

    def _fit(self, train: Dataset, centred: Array) -> None:
        unseen = self._grow(train.X, centred / self.sd_, np.ones(len(centred)))
        self.left_out_ = self.sd_ * unseen[:, 0]

    def from_means(self, means: Array) -> Array:
        return self.sd_ * means[:, 0]


class SurvivalForest(SurvivalModel, ScoringForest):
    """Trees that split by the log-rank scores. The risk is the log ratio of observed to expected
    events in a row's leaves, scaled by a Cox model on the rows that each tree did not see."""

    def _fit(self, train: Dataset, sets: RiskSets) -> Array:
        expected = expected_events(train.y)
        unseen = _log_ratio(self._grow(train.X, train.y[:, EVENT] - expected, expected))
        # The slope stays positive, so that a useless forest is never turned round.
        self.slope_ = max(cox(unseen[:, None, None], sets, ridge=0.5).coefficients[0, 0], 0.05)
        self.centre_ = unseen.mean()
        self.left_out_ = self.slope_ * (unseen - self.centre_)
        return self.left_out_

    def from_means(self, means: Array) -> Array:
        return self.slope_ * (_log_ratio(means) - self.centre_)


def _log_ratio(means: Array) -> Array:
    return np.log1p(means[:, 0] / (means[:, 1] + _PRIOR_EVENTS))
