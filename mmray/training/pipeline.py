"""A fitted model with its preprocessing: raw rows in, probabilities out."""

from dataclasses import dataclass, field

import numpy as np

from mmray.dataset import Array, Columns, Table
from mmray.models.base import Classifier
from mmray.preprocess.blocks import Preprocessor


@dataclass
class Pipeline:
    """`picked` are the preprocessed columns that the model reads, in order; None is all."""

    preprocessor: Preprocessor
    picked: Array | None
    model: Classifier
    n_features: int
    tables: dict[str, Table] = field(default_factory=dict)
    """What the searches tried."""

    @property
    def columns(self) -> Columns:
        columns = self.preprocessor.columns
        return columns if self.picked is None else columns.take(self.picked)

    def prepare(self, X: Array) -> Array:
        """Raw rows as the model sees them."""
        X = self.preprocessor.apply(X)
        return X if self.picked is None else X.take(self.picked, axis=1)

    def probabilities(self, X: Array) -> Array:
        return self.model.probabilities(self.prepare(X))

    def by_feature(self, values: Array) -> Array:
        """Sum the last axis, one value per model column, onto the input features."""
        summed = np.zeros((*values.shape[:-1], self.n_features))
        np.add.at(summed, (..., self.columns.sources), values)
        return summed
