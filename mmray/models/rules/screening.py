"""The chi-squared filter on binned features."""

import numpy as np
from numba import njit
from scipy.special import chdtrc

from mmray.dataset import Array
from mmray.models.rules.binning import MAX_BINS


def chi_squared(
    codes: Array, ordered: Array, y: Array, n_classes: int, published: bool
) -> tuple[Array, Array]:
    """Each feature's p-value, and a statistic that orders those too small to tell apart.

    A category takes Pearson's test of its table of bins and classes. A number takes that test,
    which sees any pattern, and the test of mean bin numbers, which is keener for a trend; each
    has half the level. The `published` test of a number is scikit-learn's `chi2` on bin numbers.
    It takes their variance to equal their mean, so with ten bins it is 1.8 times too large.
    """
    table, freedom, between, mean, variance = _statistics(codes, y, n_classes)
    trend = between / np.maximum(mean if published else variance, 1e-300)
    p_trend = chdtrc(max(np.count_nonzero(np.bincount(y)) - 1, 1), trend)
    p_table = chdtrc(np.maximum(freedom, 1), table)
    p_number = p_trend if published else np.minimum(2 * np.minimum(p_trend, p_table), 1)
    return np.where(ordered, p_number, p_table), table


@njit(cache=True, error_model="numpy")
def _statistics(codes: Array, y: Array, n_classes: int) -> Array:
    """Per feature: Pearson's statistic and its degrees of freedom; the sum of squares of bin
    numbers between classes; their mean and their sample variance."""
    rows, features = codes.shape
    counts, sizes = np.zeros((features, n_classes, MAX_BINS), np.int32), np.zeros(n_classes)
    for row in range(rows):
        sizes[y[row]] += 1
        for j in range(features):
            counts[j, y[row], codes[row, j]] += 1
    present = np.flatnonzero(sizes)
    result = np.zeros((5, features))
    for j in range(features):
        pearson = total = squares = between = filled = 0.0
        for code in range(MAX_BINS):
            size = 0
            for label in present:
                size += counts[j, label, code]
            if size:
                total, squares, filled = total + code * size, squares + code**2 * size, filled + 1
                for label in present:
                    expected = size * sizes[label] / rows
                    pearson += (counts[j, label, code] - expected) ** 2 / expected
        for label in present:
            own = 0
            for code in range(MAX_BINS):
                own += code * counts[j, label, code]
            between += (own - total * sizes[label] / rows) ** 2 / sizes[label]
        result[0, j], result[1, j], result[2, j] = (
            pearson,
            (filled - 1) * (len(present) - 1),
            between,
        )
        result[3, j], result[4, j] = total / rows, (squares - total**2 / rows) / max(rows - 1, 1)
    return result
