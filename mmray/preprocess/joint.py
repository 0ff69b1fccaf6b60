"""Steps that see every block side by side, so they are listed under `all_blocks`."""

import numpy as np
import pandas as pd

from mmray.common.arrays import Array, Columns
from mmray.preprocess.profile import Profile
from mmray.preprocess.step import Step


class Adjust(Step):
    """Subtract from each metabolite what the covariates and the batch predict of it.

    The prediction is a least-squares fit on training rows that never reads the label. A covariate
    that is missing, or a level or batch that training did not see, counts as the training average.
    """

    mixes_columns = True

    def learn(self, train: Profile, columns: Columns) -> Columns:
        given = np.isin(columns.kinds, ("covariate", "batch"))
        self.numbers_ = np.flatnonzero(given & ~columns.categorical)
        self.categories_ = np.flatnonzero(given & columns.categorical)
        self.levels_ = [np.unique(train.X[~np.isnan(train.X[:, j]), j]) for j in self.categories_]
        self.adjusted_ = np.flatnonzero(columns.kinds == "metabolomics")
        seen = Profile(self._design(train.X))
        self.centre_, self.spread_ = seen.mean, np.where(seen.sd > 0, seen.sd, np.inf)
        values = train.X.take(self.adjusted_, axis=1)
        centred = np.nan_to_num(values - Profile(values).mean)
        self.effects_ = np.linalg.pinv(self._standard(train.X), rcond=1e-8) @ centred
        return columns

    def apply(self, X: Array) -> Array:
        adjusted = X.copy()
        adjusted[:, self.adjusted_] -= self._standard(X) @ self.effects_
        return adjusted

    def _standard(self, X: Array) -> Array:
        return np.nan_to_num((self._design(X) - self.centre_) / self.spread_)

    def _design(self, X: Array) -> Array:
        parts = [X.take(self.numbers_, axis=1)]
        for j, levels in zip(self.categories_, self.levels_, strict=True):
            matches = X[:, [j]] == levels
            parts.append(np.where(matches.any(axis=1, keepdims=True), matches, np.nan))
        return np.hstack(parts)


class EqualBlocks(Step):
    """Scale each block to the same total variance, keeping the total over all blocks."""

    mixes_columns = True

    def learn(self, train: Profile, columns: Columns) -> Columns:
        features = np.isin(columns.kinds, ("metabolomics", "clinical")) & ~columns.categorical
        block = pd.factorize(columns.blocks[features])[0]
        totals = np.bincount(block, train.sd[features] ** 2)
        self.factor_ = np.ones(len(columns))
        self.factor_[features] = np.sqrt(totals.mean() / np.where(totals > 0, totals, 1))[block]
        return columns

    def apply(self, X: Array) -> Array:
        return X * self.factor_
