"""SHAP values of a whole voting or stacking ensemble on the input features, by sampled paths.
Values are swapped after preprocessing."""

from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.fitting.ensembles.pipeline import EnsemblePipeline
from mmray.fitting.pipeline import Pipeline
from mmray.fitting.search.genes import View
from mmray.stats.shapley import Function, Reader, shapley_values

MAX_COLUMNS = 500
"""A path costs the square of the columns that a member reads, so wider ones are not explained."""
_WORK, _MOST_PATHS = 2e8, 64


class Explanation(NamedTuple):
    """`base` + `values.sum(axis=1)` is each row's prediction of its target."""

    values: Array
    base: Array


def explain(
    ensemble: EnsemblePipeline,
    background: Array,
    X: Array,
    target: Array,
    seed: int,
    scale: Function = lambda probabilities: probabilities,
) -> Explanation | None:
    """`background` and `X` are raw rows, and `target` is the class to explain for each row of `X`.
    Returns None if a member is too wide."""
    rng, classes = np.random.default_rng(seed), ensemble.n_classes
    background = background[rng.permutation(len(background))[:_MOST_PATHS]]
    members = list(ensemble.members.values())
    readers = [_reader(member, X, background) for member in members if member]
    if not readers:
        return Explanation(np.zeros(X.shape), scale(ensemble.predictions(X[:1]))[0, target])
    if max(len(one.sources) for one in readers) > MAX_COLUMNS:
        return None
    heard = np.repeat([bool(member) for member in members], classes)

    def combined(outputs: Array) -> Array:
        every = np.full((len(outputs), len(heard)), 1 / classes)
        every[:, heard] = outputs
        return scale(ensemble.model.predictions(every))

    work = sum(len(one.sources) * (len(one.sources) + len(heard)) for one in readers)
    paths = int(np.clip(_WORK / (work * len(X)), 8, _MOST_PATHS))
    values, base = shapley_values(readers, X.shape[1], paths, rng, combined)
    return Explanation(values[np.arange(len(X)), :, target], base[target])


def _reader(member: Pipeline, X: Array, background: Array) -> Reader:
    """Return the member as a function of only those preprocessed columns that it reads."""
    sources = member.preprocessor.columns.sources
    view = member.view or View(np.arange(len(sources)))
    read = np.union1d(view.singles, view.pairs[:, :2])
    own = view.within(read.searchsorted(np.arange(len(sources))))
    rows = (member.preprocessor.apply(A)[:, read] for A in (X, background))
    return Reader(lambda mixed: member.model.predictions(own.values(mixed)), sources[read], *rows)
