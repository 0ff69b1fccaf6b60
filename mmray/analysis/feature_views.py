"""A task's features as the tests that fit no model see them."""

from contextlib import suppress

import numpy as np

from mmray.analysis.run import TaskRun
from mmray.common.arrays import Array
from mmray.preprocess.blocks import Preprocessing
from mmray.stats.arrays import normal_scores, standardised
from mmray.stats.association import views

_SAME_ORDER = 0.95


def feature_views(run: TaskRun) -> tuple[Array, Array]:
    """The `views` of the features as measured, and as preprocessed where that reorders the rows,
    as normalising does. No step reads a label, so all rows may be used."""
    Z, sources = views(run.data.X, run.data.columns)
    numbers = np.flatnonzero(~run.data.columns.categorical)
    widest = max(run.results(), key=lambda result: len(result.features))
    data, recipe = run.task.dataset(run.matrix, widest.series.modality), widest.series.recipe
    with suppress(ValueError):  # The cells have failed for the same reason, and say so.
        fitted, X = Preprocessing(recipe.preprocess, data.columns, recipe.logged).learn(data.X)
        origins = widest.features[fitted.columns.sources]
        numeric = np.isin(origins, numbers)
        prepared, origins = standardised(normal_scores(X[:, numeric])), origins[numeric]
        new = np.mean(prepared * Z[:, numbers.searchsorted(origins)], axis=0) < _SAME_ORDER
        return np.hstack([Z, prepared[:, new]]), np.concatenate([sources, origins[new]])
    return Z, sources
