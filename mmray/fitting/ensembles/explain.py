"""SHAP values of a whole ensemble on the input features.

Each path starts at a training row and turns it into the explained row one feature at a time, in a
random order; a feature earns the change that it makes (Štrumbelj and Kononenko 2014). The changes
along a path add up exactly, however few paths there are. Values are swapped after preprocessing,
and a member is evaluated only at the steps that touch a feature it reads.
"""

from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.fitting.ensembles.pipeline import EnsemblePipeline
from mmray.fitting.pipeline import Pipeline
from mmray.fitting.search.genes import View

MAX_COLUMNS = 500
"""A path costs the square of the columns that a member reads, so wider ones are not explained."""
_WORK, _BLOCK = 2e8, 2e6


class Explanation(NamedTuple):
    """`base` + `values.sum(axis=1)` is each row's probability of its target class."""

    values: Array
    base: Array


class _Walker:
    """One member's probabilities along paths."""

    def __init__(self, member: Pipeline, X: Array, background: Array) -> None:
        sources = member.preprocessor.columns.sources
        view = member.view or View(np.arange(len(sources)))
        read = np.union1d(view.singles, view.pairs[:, :2])
        self.sources, self._model = sources[read], member.model
        self._view = view.within(read.searchsorted(np.arange(len(sources))))
        self._X, self._starts = (member.preprocessor.apply(A)[:, read] for A in (X, background))

    def walk(self, rows: slice, start: int, turn_of: Array, steps: int) -> Array:
        """(rows, steps + 1, classes), where feature j is swapped at step `turn_of[j]`, from 1."""
        turns = turn_of[self.sources]
        own = np.union1d(turns, 0)
        mixed = np.where(turns <= own[:, None], self._X[rows, None], self._starts[start])
        found = self._model.probabilities(self._view.values(mixed.reshape(-1, len(turns))))
        latest = own.searchsorted(np.arange(steps + 1), "right") - 1
        return found.reshape(len(mixed), len(own), -1).take(latest, axis=1)


def explain(
    ensemble: EnsemblePipeline, background: Array, X: Array, target: Array, seed: int
) -> Explanation | None:
    """`background` and `X` are raw rows; `target` is the class to explain for each row of `X`."""
    rng = np.random.default_rng(seed)
    background = background[rng.permutation(len(background))[:64]]
    walkers = [member and _Walker(member, X, background) for member in ensemble.members.values()]
    read = [walker.sources for walker in walkers if walker] or [np.empty(0, np.int64)]
    if max(map(len, read)) > MAX_COLUMNS:
        return None
    features, classes = np.unique(np.concatenate(read)), ensemble.n_classes
    work = sum(len(sources) ** 2 for sources in read) + (len(features) + 1) * len(walkers) * classes
    paths, block = int(np.clip(_WORK / (work * len(X)), 8, 64)), int(_BLOCK // work + 1)
    values, base, turn_of = np.zeros(X.shape), np.zeros(len(X)), np.zeros(X.shape[1], np.int64)
    for path in range(paths):
        order = rng.permutation(features)
        turn_of[order] = np.arange(1, len(order) + 1)
        for first in range(0, len(X), block):
            rows = slice(first, first + block)
            count, start = len(X[rows]), path % len(background)
            unread = np.full((count, len(order) + 1, classes), 1 / classes)
            parts = [w.walk(rows, start, turn_of, len(order)) if w else unread for w in walkers]
            found = ensemble.model.probabilities(np.dstack(parts).reshape(-1, len(parts) * classes))
            along = found.reshape(count, -1, classes)[np.arange(count), :, target[rows]]
            values[rows, order] += np.diff(along)
            base[rows] += along[:, 0]
    return Explanation(values / paths, base / paths)
