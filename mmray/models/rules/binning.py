"""Bins of training rows: quantiles or given cut points for numbers, levels for categories."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.common.compiled import njit
from mmray.common.errors import InputError
from mmray.outcomes.dataset import Dataset

MAX_BINS = 20
MAX_LEVELS = 8
"""Sets of levels double with each level, so the rarest levels past this many share one bin."""
NO_BIN = 31


class Bins(NamedTuple):
    """The bins of some features. A number's bin is the count of `edges` below it.

    `edges` is (cuts, features), padded with infinity. `marks` gives each edge's place among the
    quantiles, which differs from its position where ties have merged bins. A feature that is
    not `ordered` is a category, and `of_level` has each of its levels' bin.
    """

    edges: Array
    marks: Array
    counts: Array
    ordered: Array
    of_level: Array

    @classmethod
    def learn(cls, train: Dataset, bins: int, cut_points: Mapping[str, Sequence[float]]) -> "Bins":
        rising = np.array(train.X.T, order="C")
        rising.sort()
        edges, marks, counts = _quantile_edges(rising, bins, MAX_BINS if cut_points else bins)
        ordered, of_level = ~train.columns.categorical, np.empty(len(counts), object)
        for j in (~ordered).nonzero()[0]:
            sizes = np.bincount(train.X[:, j].astype(int), minlength=len(train.columns.levels[j]))
            commonest = (-sizes).argsort(kind="stable").argsort()
            of_level[j] = np.where(sizes > 0, commonest.clip(max=MAX_LEVELS - 1), NO_BIN)
            counts[j] = min(np.count_nonzero(sizes), MAX_LEVELS)
        for name, points in cut_points.items():
            for j in np.flatnonzero(train.columns.names == name):
                cuts = _checked_cuts(name, points, ordered[j])
                inside = np.flatnonzero((cuts >= rising[j, 0]) & (cuts < rising[j, -1]))
                edges[:, j], marks[:, j], counts[j] = np.inf, len(cuts) + 1, len(inside) + 1
                edges[: len(inside), j], marks[: len(inside), j] = cuts[inside], inside + 1
        return cls(edges, marks, counts, ordered, of_level)

    def take(self, features: Array) -> "Bins":
        return Bins(*(field.take(features, axis=-1) for field in self))

    def codes(self, X: Array) -> Array:
        """(rows, features) of bin numbers; `NO_BIN` for a level that training did not see."""
        codes = _edges_below(np.require(X, np.float64, ["C", "W"]), self.edges)
        for j in (~self.ordered).nonzero()[0]:
            codes[:, j] = np.where(X[:, j] < 0, NO_BIN, self.of_level[j][X[:, j].astype(int)])
        return codes

    def rounded(self, X: Array, given: Array) -> "Bins":
        """The same bins of the training rows `X`, with edges that are short to write down.
        Features whose cut points were `given` keep them."""
        edges = self.edges.copy()
        _shorten(edges, X, np.flatnonzero(~given))
        return self._replace(edges=edges)

    def describe(self, columns: Columns, feature: int, mask: int) -> tuple[str, str]:
        """A set of bins in the feature's own units, and what it covers as a JSON list: levels,
        or the numbers of quantile bins, which mean the same in every split."""
        name = columns.names[feature]
        if not self.ordered[feature]:
            levels = zip(columns.levels[feature], self.of_level[feature].tolist(), strict=True)
            inside = sorted(level for level, position in levels if mask >> position & 1)
            return f"{name} is {' or '.join(inside)}", json.dumps(inside)
        first, last = (mask & -mask).bit_length() - 1, mask.bit_length() - 1
        low, high = (f"{self.edges[k, feature]:.15g}" for k in (first - 1, last))
        text = f"{low} < {name} <= {high}" if first else f"{name} <= {high}"
        start, stop = self.marks[first - 1, feature] if first else 0, self.marks[last, feature]
        covers = json.dumps(list(range(int(start) + 1, int(stop) + 1)))
        return f"{name} > {low}" if high == "inf" else text, covers


def _checked_cuts(name: str, points: Sequence[float], is_number: bool) -> Array:
    cuts = np.unique(points)
    if not (is_number and cuts.dtype.kind in "iuf" and 0 < len(cuts) < MAX_BINS):
        raise InputError(
            f"cut_points for {name!r} must be 1 to {MAX_BINS - 1} numbers, and the feature must "
            f"be a number, not a category. Got {points!r}."
        )
    return cuts


@njit(cache=True)
def _quantile_edges(rising: Array, bins: int, room: int) -> tuple[Array, Array, Array]:
    features, rows = rising.shape
    edges, marks = np.full((room, features), np.inf), np.full((room, features), bins, np.uint8)
    counts = np.ones(features, np.int64)
    for j in range(features):
        values, found, below_top = rising[j], 0, rows - 1
        while below_top >= 0 and values[below_top] == values[-1]:
            below_top -= 1
        for mark in range(1, bins if below_top >= 0 else 0):
            position = (mark * rows - 1) // bins
            edge = values[min(position, below_top)]
            is_new = found == 0 or edge > edges[found - 1, j]
            found += is_new
            if is_new or position <= below_top:
                edges[found - 1, j], marks[found - 1, j] = edge, mark
        counts[j] += found
    return edges, marks, counts


@njit(cache=True)
def _edges_below(X: Array, edges: Array) -> Array:
    codes = np.zeros(X.shape, np.uint8)
    for row in range(len(X)):
        for cut in range(len(edges) - 1):
            for j in range(X.shape[1]):
                codes[row, j] += X[row, j] > edges[cut, j]
    return codes


@njit(cache=True)
def _shorten(edges: Array, X: Array, features: Array) -> None:
    """Move each edge to the number with fewest digits that is below the next training value."""
    for j in features:
        for cut in range(len(edges)):
            low, high = edges[cut, j], np.inf
            for row in range(len(X)):
                high = min(high, X[row, j] if X[row, j] > low else np.inf)
            if high == np.inf:
                break
            middle = 0.51 * low + 0.49 * high
            for digits in range(-15, 23):
                scale = 10.0 ** abs(digits)
                short = np.rint(middle * scale) / scale
                short = short if digits >= 0 else np.rint(middle / scale) * scale
                if low <= short < high:
                    edges[cut, j] = short + 0.0  # No negative zero.
                    break
