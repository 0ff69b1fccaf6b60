"""The chi-squared filter on binned features."""

import math

import numpy as np
from numba import njit

from mmray.dataset import Array
from mmray.models.rules.binning import MAX_BINS


@njit(cache=True, error_model="numpy")
def chi_squared(codes: Array, ordered: Array, y: Array, n_classes: int, published: bool) -> Array:
    """(2, features): the p-value, and Pearson's statistic to order those too small to tell apart.

    A category takes Pearson's test of its table of bins and classes. A number takes that test,
    which sees any pattern, and the test of mean bin numbers, which is keener for a trend; each
    has half the level. The `published` test of a number is scikit-learn's `chi2` on bin numbers.
    It takes their variance to equal their mean, so with ten bins it is 1.8 times too large.
    """
    rows, features = codes.shape
    tables, sizes = np.zeros((features, n_classes, MAX_BINS), np.int32), np.zeros(n_classes)
    for row in range(rows):
        sizes[y[row]] += 1
        for j in range(features):
            tables[j, y[row], codes[row, j]] += 1
    present, result = [k for k in range(n_classes) if sizes[k]], np.empty((2, features))
    for j in range(features):
        pearson, mean, squares, between = 0.0, 0.0, 0.0, 0.0
        filled = 0
        for code in range(MAX_BINS):
            size = 0
            for label in range(n_classes):
                size += int(tables[j, label, code])
            if size:
                mean, squares = mean + code * size / rows, squares + code**2 * size
                filled += 1
                for label in present:
                    expected = size * sizes[label] / rows
                    pearson += (tables[j, label, code] - expected) ** 2 / expected
        for label in present:
            total = 0
            for code in range(MAX_BINS):
                total += code * tables[j, label, code]
            between += (total - mean * sizes[label]) ** 2 / sizes[label]
        p = _upper_tail(pearson, (filled - 1) * (len(present) - 1))
        if ordered[j] and filled > 1:
            variance = mean if published else (squares - rows * mean**2) / (rows - 1)
            p_trend = _upper_tail(between / variance, len(present) - 1)
            p = p_trend if published else 2 * min(p, p_trend)
        result[0, j], result[1, j] = min(p, 1.0), pearson
    return result


@njit
def _upper_tail(statistic: float, freedom: int) -> float:
    """Of the chi-squared distribution, as a finite sum. SciPy's took longer than all the rest."""
    half, order = statistic / 2, 1 + freedom % 2 / 2
    total = math.erfc(math.sqrt(half)) if freedom % 2 else 0.0
    term = math.exp(-half) * (2 * math.sqrt(half / math.pi) if freedom % 2 else 1.0)
    for k in range(freedom // 2):
        total, term = total + term, term * half / (order + k)
    return total if freedom else 1.0
