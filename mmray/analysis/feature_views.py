"""A task's features as the tests that fit no model see them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.design.plan import Series
from mmray.design.task import Task
from mmray.preprocess.blocks import Preprocessing
from mmray.stats.arrays import normal_scores, standardised

_SAME_ORDER = 0.9
_TELLING_GAPS = 0.05


def feature_views(task: Task, matrix: Array, series: list[Series]) -> tuple[Array, Array]:
    """Return standardised columns that show the features as the models get them, and the feature
    that each came from. No step reads a label, so all rows may be used.

    A feature has a second column where another model's steps order its rows differently, and one
    for its gaps if it has many.
    """
    adjusted = bool(len(task.adjusters))
    found: dict[tuple[int, str], list[Array]] = {}
    for X, columns in _prepared(task, matrix, series):
        # Ranks would magnify the trace that adjusting leaves on tied values.
        Z = standardised(np.clip(standardised(X), -3, 3) if adjusted else normal_scores(X))
        for name, source, view in zip(columns.names, columns.sources, Z.T.copy(), strict=True):
            earlier = found.setdefault((source, name), [])
            if all(view @ other < _SAME_ORDER * len(view) for other in earlier):
                earlier.append(view)
    views = [view for own in found.values() for view in own]
    origins = np.array([source for (source, _), own in found.items() for _ in own], int)
    used = origins[:0] if adjusted else np.unique(origins)
    gaps = np.isnan(matrix[np.ix_(task.rows, used)])
    telling = gaps.mean(axis=0) >= _TELLING_GAPS
    Z = np.vstack([*views, standardised(1.0 * gaps[:, telling]).T]).T
    return Z, np.concatenate([origins, used[telling]])


def _prepared(task: Task, matrix: Array, series: list[Series]) -> Iterator[tuple[Array, Columns]]:
    """Yield each block after each distinct list of steps, with columns that name their features."""
    for block in dict.fromkeys(task.columns.blocks[task.features]):
        data, layouts = task.dataset(matrix, block), []
        for recipe in (one.recipe for one in series):
            steps = Preprocessing(recipe.preprocess, data.columns, task.logged | recipe.logged)
            if steps.layout not in layouts:
                layouts.append(steps.layout)
                with suppress(ValueError):  # The cells have failed for this reason, and say so.
                    fitted, X = steps.learn(data.X)
                    sources = task.inputs(block)[fitted.columns.sources]
                    yield X, replace(fitted.columns, sources=sources)
