"""Categories as a model can read them."""

from dataclasses import replace

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.preprocess.profile import Profile
from mmray.preprocess.step import Step


class Categories(Step):
    """Keep the levels seen in training; a gap or another level counts as the commonest one.

    With `indicators`, each level becomes a 0/1 column, and two levels become one column.
    """

    def __init__(self, indicators: bool = True) -> None:
        self.indicators = indicators

    def learn(self, train: Profile, columns: Columns) -> Columns:
        self.levels_, self.commonest_, named = [], [], []
        for values, names in zip(train.X.T, columns.levels, strict=True):
            levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
            self.levels_.append(levels)
            self.commonest_.append(int(counts.argmax()) if len(levels) else 0)
            named.append(tuple(names[int(level)] for level in levels))
        if not self.indicators:
            return replace(columns, levels=np.fromiter(named, object, len(named)))
        shown = [
            (j, k)
            for j, names in enumerate(named)
            for k in range(len(names) == 2, len(names))  # The first of two levels adds nothing.
        ]
        self.column_, self.level_ = np.array(shown, dtype=int).reshape(-1, 2).T
        return replace(
            columns.take(self.column_),
            names=np.array([f"{columns.names[j]} = {named[j][k]}" for j, k in shown], object),
            levels=np.full(len(shown), None),
        )

    def apply(self, X: Array) -> Array:
        codes = np.empty_like(X)
        for j, (levels, commonest) in enumerate(zip(self.levels_, self.commonest_, strict=True)):
            matches = X[:, [j]] == levels
            codes[:, j] = np.where(matches.any(axis=1), matches @ np.arange(len(levels)), commonest)
        if not self.indicators:
            return codes
        return (codes.take(self.column_, axis=1) == self.level_).astype(np.float64)
