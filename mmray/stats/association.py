"""Whether each feature by itself is related to the outcome, under the design's permutations."""

import numpy as np

from mmray.common.arrays import Array, Columns, slices
from mmray.stats.arrays import (
    indicators,
    less_means_by,
    means_by,
    normal_scores,
    ratio,
    standardised,
)
from mmray.stats.significance import pooled_p

ASSOCIATION_PERMUTATIONS = 199
_SPREAD_WEIGHT = 0.8
"""Classes differ in level more often than in spread, so spread must show more to count."""
COLUMNS_AT_ONCE = 2048
"""So many columns are scored under all permutations together."""
_ROUNDING = 1e-9


def views(X: Array, columns: Columns) -> tuple[Array, Array]:
    """Return standardised columns for the features' values, gaps and levels, and their sources."""
    numbers, gaps = ~columns.categorical, np.isnan(X)
    with_gaps = gaps.any(axis=0)
    parts = [normal_scores(X[:, numbers]), gaps[:, with_gaps]]
    sources = [columns.sources[numbers], columns.sources[with_gaps]]
    for j in np.flatnonzero(~numbers):
        parts.append(indicators(X[:, j]))
        sources.append(np.full(parts[-1].shape[1], columns.sources[j]))
    return standardised(np.hstack(parts, dtype=float)), np.concatenate(sources)


class PermutedTargets:
    """An outcome's (rows, targets) numbers, as they are and under some permutations.

    `units` numbers the rows that move together, and `strata` gives each unit's stratum, which it
    never leaves. `values` is (1 + permutations, targets, units), the real order first, and
    `orders` has the units in those orders. The targets are centred in each stratum and made
    orthonormal, which no permutation changes.
    """

    def __init__(
        self, targets: Array, units: Array, strata: Array, count: int, rng: np.random.Generator
    ) -> None:
        self.units, self.strata = units, strata
        own = self.centred(standardised(means_by(targets, units)))
        axes, sizes, _ = np.linalg.svd(own, full_matrices=False)
        self.orders = orders = np.tile(np.arange(len(strata)), (count + 1, 1))
        shuffled = np.argsort(strata + rng.random((count, len(strata))))
        orders[1:, np.argsort(strata, kind="stable")] = shuffled
        self.values = np.ascontiguousarray(axes[orders][..., sizes > 1e-6].transpose(0, 2, 1))

    def centred(self, Z: Array) -> Array:
        """Return (units, columns) values less the mean of their stratum."""
        return less_means_by(Z, self.strata)

    def by_unit(self, Z: Array) -> Array:
        """Return each unit's mean of standardised columns.

        A mean of many rows varies less, which would give away a class that was sampled more often.
        So each mean is divided by the standard deviation expected for its number of rows.
        """
        means, sizes = means_by(Z, self.units), np.bincount(self.units)[:, None]
        if (sizes == sizes[0]).all():
            return means
        within = ((Z - means[self.units]) ** 2).sum(axis=0) / (len(Z) - len(means))
        return means / np.sqrt(np.maximum(1 - within + within / sizes, 0.5 / sizes))

    def levels(self, Z: Array) -> Array:
        """Return standardised columns by unit, centred in each stratum and scaled again."""
        centred = self.centred(self.by_unit(Z))
        spread = np.sqrt(np.mean(centred**2, axis=0))
        return centred * ratio(1.0, np.where(spread > _ROUNDING, spread, 0), 0.0)

    def spreads(self, Z: Array) -> Array:
        """Return `levels` of the squared columns; zero for a column that has only two values."""
        squares = standardised(Z**2)
        return self.levels(squares * (abs(np.mean(squares * Z, axis=0)) < 1 - _ROUNDING))


def squared_scores(targets: Array, Z: Array) -> Array:
    """Return (1 + permutations, columns): each column's squared products with the `targets`,
    summed, on the scale of a chi-squared variable."""
    count, width, _ = targets.shape
    products = targets.reshape(-1, len(Z)) @ Z
    squares = np.square(products, out=products).reshape(count, width, Z.shape[1]).sum(axis=1)
    usual = squares.mean(axis=0)
    return squares * ratio(width, np.where(usual > _ROUNDING**2, usual, 0), 0.0)


def association_p(Z: Array, sources: Array, n_features: int, permuted: PermutedTargets) -> Array:
    """Return a p-value per feature, from the strongest difference in level or spread in its views.

    A feature's statistic reads no other feature, so strong ones cannot upset its p-value.
    """
    targets = permuted.values[: ASSOCIATION_PERMUTATIONS + 1]
    strongest = np.zeros((n_features, len(targets)))
    for part in slices(Z.shape[1], COLUMNS_AT_ONCE):
        level = squared_scores(targets, permuted.levels(Z[:, part]))
        spread = _SPREAD_WEIGHT**2 * squared_scores(targets, permuted.spreads(Z[:, part]))
        np.maximum.at(strongest, sources[part], np.sqrt(np.maximum(level, spread)).T)
    varies = strongest.any(axis=1)
    p = np.ones(n_features)
    if varies.any():
        p[varies] = pooled_p(strongest[varies].T)
    return p
