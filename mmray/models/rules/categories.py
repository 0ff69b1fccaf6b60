"""Text columns of a DataFrame, for a classifier that reads categories itself."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mmray.common.arrays import Array, Columns
from mmray.common.errors import InputError
from mmray.models.base import Classifier
from mmray.outcomes.dataset import Dataset


class CategoryClassifier(Classifier):
    reads_categories: ClassVar[bool] = True

    def _checked_training(self, X: ArrayLike, y: ArrayLike) -> Dataset:
        text = X.select_dtypes(exclude=["number", "bool"]) if isinstance(X, pd.DataFrame) else {}
        self.levels_ = {name: tuple(sorted(set(map(str, text[name].dropna())))) for name in text}
        train = super()._checked_training(self._numbered(X), y)
        names = train.columns.names
        levels = [self.levels_.get(name) for name in X] if self.levels_ else None  # type: ignore[union-attr]
        return replace(train, columns=Columns.of(list(names), levels=levels))

    def _checked(self, X: ArrayLike) -> Array:
        return super()._checked(self._numbered(X))

    def _numbered(self, X: Any) -> ArrayLike:
        """Categories as positions among their training levels; -1 for any other level."""
        if not getattr(self, "levels_", None):
            return X
        if not isinstance(X, pd.DataFrame):
            raise InputError("The model was fitted with categories, so X must be a DataFrame.")
        X = X.copy()
        for name in self.levels_.keys() & set(X):
            codes = pd.Index(self.levels_[name]).get_indexer(X[name].astype(str))
            X[name] = np.where(X[name].isna(), np.nan, codes)
        return X
