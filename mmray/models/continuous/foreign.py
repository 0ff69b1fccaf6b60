"""Any scikit-learn regressor as an mmray model."""

import numpy as np

from mmray.common.arrays import Array
from mmray.models.continuous.base import Regressor
from mmray.models.foreign import Wrapper
from mmray.outcomes.dataset import Dataset


class ForeignRegressor(Wrapper, Regressor):
    """Wraps `estimator`, which is fitted to the outcome as it is."""

    def _fit(self, train: Dataset, centred: Array) -> None:
        self._wrap(train)

    def _scores(self, X: Array) -> Array:
        return np.ravel(self.estimator_.predict(X.copy())).astype(np.float64) - self.mean_
