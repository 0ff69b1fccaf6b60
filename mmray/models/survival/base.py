"""The base of mmray's survival models."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from mmray.common.arrays import Array
from mmray.models.scorer import Scorer
from mmray.outcomes.curves import cumulative_hazard
from mmray.outcomes.dataset import Dataset
from mmray.outcomes.survival import EVENT, TIME, Survival, default_horizon
from mmray.stats.cox import RiskSets, relative_hazard


class SurvivalModel(Scorer):
    """The score is a log hazard ratio. `hazard_` is the cumulative hazard at the horizon of a row
    whose score is zero (Breslow 1972). `fit` takes `y` as (rows, 2): the time, and 1 for an event.
    """

    kind = Survival.kind

    def _outputs(self, scores: Array) -> Array:
        return np.column_stack([scores, np.exp(-self.hazard_ * relative_hazard(scores))])

    @abstractmethod
    def _fit(self, train: Dataset, sets: RiskSets) -> Array:
        """Fit, and return the training rows' risks, held out where the model has such."""

    def _varies(self, y: Array) -> bool:
        return bool(y[:, EVENT].sum() > 1 and np.ptp(y[:, TIME]) > 0)

    def _learn(self, train: Dataset) -> None:
        assert isinstance(train.outcome, Survival)
        time, event = train.y[:, TIME], train.y[:, EVENT]
        risk = np.zeros(len(time)) if self.blind_ else self._fit(train, RiskSets(time, event))
        hazards = relative_hazard(risk)
        self.hazard_ = float(cumulative_hazard(time, event, hazards).at(train.outcome.horizon))

    def _checked_training(self, X: ArrayLike, y: ArrayLike) -> Dataset:
        values, pairs = self._checked_numbers(X, y, axes=2)
        if pairs.shape[1:] != (2,) or not np.isin(pairs[:, EVENT], (0, 1)).all():
            raise ValueError("y needs two columns: the time, and 1 for an event or else 0.")
        time, event = pairs.T
        outcome = Survival("time", "event", default_horizon(time, event))
        return Dataset(values, outcome.encoded(time, event), outcome, self._columns())
