"""Shapley values by sampled paths (Štrumbelj and Kononenko 2014).

A path starts at a reference row and turns it into the explained row one feature at a time, in a
random order, and a feature earns the change that it makes. The changes along a path add up exactly,
however few paths there are. Every second path retraces the order of the one before it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mmray.common.arrays import Array, slices

Function: TypeAlias = Callable[[Array], Array]
"""From (rows, columns) to (rows, outputs)."""
BLOCK = 2_000_000
"""About the most values that a function is given at once."""


class Reader(NamedTuple):
    """A function with its own columns of the explained rows `X` and of the reference rows `starts`.
    `sources` is the feature of each column."""

    function: Function
    sources: Array
    X: Array
    starts: Array

    def along(self, rows: slice, start: int, turn_of: Array, steps: int) -> Array:
        """Return (rows, steps + 1, outputs), where feature j is swapped at step `turn_of[j]`.
        The function is called only at the steps that touch one of its columns."""
        turns, X = turn_of[self.sources], self.X[rows, None]
        own, size = np.union1d(turns, 0), BLOCK // X.size + 1
        parts = []
        for first in range(0, len(own), size):
            mixed = np.where(turns <= own[first : first + size, None], X, self.starts[start])
            found = self.function(mixed.reshape(-1, len(turns)))
            parts.append(found.reshape(*mixed.shape[:2], -1))
        return np.hstack(parts).take(own.searchsorted(np.arange(steps + 1), "right") - 1, axis=1)


def shapley_values(
    readers: Sequence[Reader],
    features: int,
    paths: int,
    rng: np.random.Generator,
    combine: Function = lambda outputs: outputs,
) -> tuple[Array, Array]:
    """Return the (rows, features, outputs) values and the (outputs) base of `combine`, which takes
    the readers' outputs side by side. The paths start at each reference row in turn."""
    read, rows = np.unique(np.concatenate([one.sources for one in readers])), len(readers[0].X)
    block = BLOCK // (sum(len(one.sources) ** 2 for one in readers) + len(read) * len(readers)) + 1
    base = combine(np.hstack([one.function(one.starts) for one in readers]))
    values, turn_of = np.zeros((rows, features, base.shape[1])), np.zeros(features, np.int64)
    order, starts = read, np.arange(paths) % len(base)
    for path, start in enumerate(starts.tolist()):
        order = order[::-1] if path % 2 else rng.permutation(read)
        turn_of[order] = np.arange(1, len(order) + 1)
        for some in slices(rows, block):
            outputs = np.dstack([one.along(some, start, turn_of, len(order)) for one in readers])
            found = combine(outputs.reshape(-1, outputs.shape[2])).reshape(*outputs.shape[:2], -1)
            values[some, order] += np.diff(found, axis=1)
    return values / paths, base[starts].mean(axis=0)
