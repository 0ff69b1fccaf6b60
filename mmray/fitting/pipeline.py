"""A fitted model with its preprocessing: raw rows in, predictions out."""

from dataclasses import dataclass, field

import numpy as np

from mmray.common.arrays import Array, ArrayTable, Columns
from mmray.fitting.search.genes import View
from mmray.models.model import Model
from mmray.preprocess.blocks import Preprocessor


@dataclass
class Pipeline:
    """`view` is what the model reads of the preprocessed columns; None is all, in order."""

    preprocessor: Preprocessor
    view: View | None
    model: Model
    n_features: int
    tables: dict[str, ArrayTable] = field(default_factory=dict)
    """The tables of what the searches tried."""
    choice: str = ""
    """The searches' winner as JSON. Given it, `Trainer.fit` repeats this fit without searching."""

    @property
    def columns(self) -> Columns:
        columns = self.preprocessor.columns
        return columns if self.view is None else self.view.columns(columns)

    def prepare(self, X: Array) -> Array:
        """Raw rows as the model sees them."""
        X = self.preprocessor.apply(X)
        return X if self.view is None else self.view.values(X)

    def predictions(self, X: Array) -> Array:
        return self.model.predictions(self.prepare(X))

    def answers(self, X: Array) -> tuple[Array, Array]:
        """Return the predictions and the verdicts for raw rows."""
        return self.model.answers(self.prepare(X))

    def by_feature(self, values: Array) -> Array:
        """Sum the last axis, one value per model column, onto the input features. The two
        features of a pair take half each."""
        summed = np.zeros((*values.shape[:-1], self.n_features))
        sources = self.preprocessor.columns.sources
        if self.view is None and np.array_equal(sources, np.arange(self.n_features)):
            return summed + values
        if self.view is None:
            np.add.at(summed.T, sources, values.T)
            return summed
        count = len(self.view.singles)
        np.add.at(summed.T, sources[self.view.singles], values.T[:count])
        for side in self.view.pairs.T[:2]:
            np.add.at(summed.T, sources[side], values.T[count:] / 2)
        return summed
