"""Three kinds of boosted trees on one kernel. Importance is a feature's summed gain per round."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mmray.common.arrays import Array
from mmray.models.members import boosting_kernel as kernel
from mmray.models.members.member import Member, Reusable, class_indicators, from_logits
from mmray.outcomes.dataset import Dataset


class Boosted(Member):
    """`features_` and `values_` are (rounds, outputs, nodes) heaps. A leaf has feature -1."""

    _method: ClassVar[int]
    _gap: ClassVar[float] = 0.5
    n_estimators: int
    learning_rate: float
    max_depth: int
    reg_lambda, min_child_weight, subsample = 0.0, 0.0, 1.0
    random_state: int | None = None

    def _turn(self) -> float:
        return -self.n_estimators

    def _fit(self, train: Dataset, shared: Reusable) -> None:
        self._require(self.n_estimators >= 1, "n_estimators", "at least 1")
        self._require(1 <= self.max_depth <= 12, "max_depth", "from 1 to 12")
        self._require(0 < self.subsample <= 1, "subsample", "above 0 and at most 1")
        rates = float(self.learning_rate), float(self.reg_lambda), float(self.min_child_weight)
        key = (*rates, self.max_depth, self.subsample, self.random_state)
        self.start_, *trees = shared.once(key, lambda: self._grow(train, shared, rates))
        self.features_, self.values_, self.gains_ = (part[: self.n_estimators] for part in trees)

    def _grow(
        self, train: Dataset, shared: Reusable, rates: tuple[float, float, float]
    ) -> tuple[Array, ...]:
        def binned() -> tuple[Array, Array]:
            columns = train.X.T.copy()
            return kernel.bin_columns(columns, columns.argsort(axis=1), self._gap)

        targets = class_indicators(train)
        shares = targets.mean(axis=1)
        start = np.log(shares / (1 - shares) if len(shares) == 1 else shares)
        start *= self._method != kernel.ADAPTIVE
        used = np.ones((self.n_estimators, len(train.y)), bool)
        if self.subsample < 1:
            used = np.random.default_rng(self.random_state).random(used.shape) < self.subsample
        bins, edges = shared.once("bins", binned)
        trees = kernel.boost(
            bins, edges, targets, start, self._method, *rates, used, self.max_depth
        )
        return start, *trees

    def from_sums(self, sums: Array) -> Array:
        """Return the probabilities for (rows, outputs) sums of leaves."""
        return from_logits(self.start_ + sums)

    def _probabilities(self, X: Array) -> Array:
        rows = np.require(X, float, ["C", "W"])
        return self.from_sums(kernel.sum_trees(rows, self.features_, self.values_))

    def _importance(self) -> Array:
        split = self.features_ >= 0
        gains = np.bincount(self.features_[split], self.gains_[split], self.n_features_in_)
        return gains / len(self.features_)


@dataclass(eq=False, repr=False)
class NewtonBoosting(Boosted):
    """Second-order boosting (Chen and Guestrin 2016) on mmray's kernel, for sweeps of small
    tables. It bins many rows otherwise than the XGBoost library, and so grows other trees."""

    _method, _gap = kernel.NEWTON, 1.0

    n_estimators: int = 100
    learning_rate: float = 0.3
    max_depth: int = 6
    min_child_weight: float = 1.0
    reg_lambda: float = 1.0
    subsample: float = 1.0
    random_state: int | None = None


@dataclass(eq=False, repr=False)
class GradientBoosting(Boosted):
    """Friedman's (2001) method: least-squares trees on the residuals, a Newton step per leaf."""

    _method = kernel.GRADIENT

    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: int = 3
    subsample: float = 1.0
    random_state: int | None = None


@dataclass(eq=False, repr=False)
class AdaBoost(Boosted):
    """Discrete AdaBoost, each class against the rest. As in scikit-learn, probabilities come from
    the weighted mean vote, so they rank well but stay near the middle."""

    _method = kernel.ADAPTIVE

    n_estimators: int = 50
    learning_rate: float = 1.0
    max_depth: int = 1

    def from_sums(self, sums: Array) -> Array:
        say = np.abs(np.where(self.features_ < 0, self.values_, 0)).max(axis=2).sum(axis=0)
        return from_logits(2 * (self.start_ + sums) / np.maximum(say, 1e-12))
