"""The chi-squared filter on binned features."""

import math

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit


@njit(cache=True, error_model="numpy")
def chi_squared(codes: Array, ordered: Array, y: Array, n_classes: int, published: bool) -> Array:
    """(2, features): the p-value, and Pearson's statistic to order those too small to tell apart.

    A category takes Pearson's test of its table of bins and classes. A number takes that test,
    which sees any pattern, and the test of mean bin numbers, which is keener for a trend; each
    has half the level. The `published` test of a number is scikit-learn's `chi2` on bin numbers.
    It takes their variance to equal their mean, so with ten bins it is 1.8 times too large.
    """
    rows, features = codes.shape
    bins = int(codes.max()) + 1
    tables, sizes = np.zeros((n_classes, bins, features), np.int32), np.zeros(n_classes)
    for row in range(rows):
        sizes[y[row]] += 1
        table, own = tables[y[row]], codes[row]
        for j in range(features):
            table[own[j], j] += 1
    # Features are the innermost loop throughout, so that it runs on vectors.
    pearson, between, total, squares, filled = np.zeros((5, features))
    per_row, classes = np.zeros((bins, features)), 0
    for code in range(bins):
        size = per_row[code]
        for label in range(n_classes):
            for j in range(features):
                size[j] += tables[label, code, j]
        for j in range(features):
            total[j] += code * size[j]
            squares[j] += code * code * size[j]
            filled[j] += size[j] > 0
            size[j] = 1 / max(size[j], 1.0)
    for label in range(n_classes):
        if not sizes[label]:
            continue
        scale, sums = rows / sizes[label], np.zeros(features)
        for code in range(bins):
            for j in range(features):
                count = float(tables[label, code, j])
                pearson[j] += count * count * per_row[code, j] * scale
                sums[j] += code * count
        for j in range(features):
            between[j] += (sums[j] - total[j] / scale) ** 2 / sizes[label]
        classes += 1
    result = np.empty((2, features))
    for j in range(features):
        statistic, mean = max(pearson[j] - rows, 0.0), total[j] / rows
        p = _upper_tail(statistic, (int(filled[j]) - 1) * (classes - 1))
        if ordered[j] and filled[j] > 1:
            variance = mean if published else (squares[j] - rows * mean**2) / (rows - 1)
            p_trend = _upper_tail(between[j] / variance, classes - 1)
            p = p_trend if published else 2 * min(p, p_trend)
        result[0, j], result[1, j] = min(p, 1.0), statistic
    return result


@njit(error_model="numpy")
def _upper_tail(statistic: float, freedom: int) -> float:
    """Return the chi-squared tail as a finite sum, which is far quicker here than SciPy's."""
    half, order = statistic / 2, 1 + freedom % 2 / 2
    total = math.erfc(math.sqrt(half)) if freedom % 2 else 0.0
    term = math.exp(-half) * (2 * math.sqrt(half / math.pi) if freedom % 2 else 1.0)
    for k in range(freedom // 2):
        total, term = total + term, term * half / (order + k)
    return total if freedom else 1.0
