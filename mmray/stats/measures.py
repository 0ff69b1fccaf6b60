"""The metrics, for rows with weights, so that a cell, a jackknife and a bootstrap share them."""

import numpy as np
from numba import njit

from mmray.dataset import Array
from mmray.stats.metrics import METRICS

_COUNT = len(METRICS)


def measures(
    y: Array, probabilities: Array, verdicts: Array, weights: Array | None = None
) -> Array:
    """(draws, metrics) for `weights` of shape (draws, rows); one draw of ones by default.

    Two classes are measured by the second, the case. With more, a metric is the mean over the
    classes present of each against the rest; but accuracy is the share of rows claimed by their
    own class alone, and balanced accuracy the mean sensitivity. What is undefined is NaN.
    """
    return _overall(
        y, probabilities, verdicts, np.ones((1, len(y))) if weights is None else weights
    )


@njit(cache=True, error_model="numpy")
def class_measures(y: Array, probabilities: Array, verdicts: Array, weights: Array) -> Array:
    """(draws, classes, metrics): each class against the rest. Precision and MCC are 0 where the
    model makes only one kind of call."""
    result = np.empty((len(weights), probabilities.shape[1], _COUNT))
    for k in range(probabilities.shape[1]):
        _against_rest(y, probabilities, verdicts, weights, k, result[:, k])
    return result


@njit(cache=True, error_model="numpy")
def _overall(y: Array, probabilities: Array, verdicts: Array, weights: Array) -> Array:
    rows, n_classes = probabilities.shape
    result = np.zeros((len(weights), _COUNT))
    if n_classes == 2:
        _against_rest(y, probabilities, verdicts, weights, 1, result[:, :])
        return result
    by_class = class_measures(y, probabilities, verdicts, weights)
    right = np.ones(rows)
    for i in range(rows):
        for k in range(n_classes):
            right[i] *= verdicts[i, k] == (y[i] == k)
    for d in range(len(weights)):
        present = 0
        for k in range(n_classes):
            if not np.isnan(by_class[d, k, 3]):
                present += 1
                for m in range(_COUNT):
                    result[d, m] += by_class[d, k, m]
        for m in range(_COUNT):
            result[d, m] /= present
        result[d, 1] = (weights[d] * right).sum() / weights[d].sum()
        result[d, 2] = result[d, 3] if present > 1 else np.nan
    return result


@njit(cache=True, error_model="numpy")
def _against_rest(
    y: Array, probabilities: Array, verdicts: Array, weights: Array, k: int, out: Array
) -> None:
    score = probabilities[:, k].copy()
    order = np.argsort(score)
    for d in range(len(weights)):
        tp = fn = fp = tn = squares = pairs = tied_cases = tied_rest = below = 0.0
        for position, i in enumerate(order):
            w = weights[d, i]
            if y[i] == k:
                tied_cases += w
                tp += w * verdicts[i, k]
                fn += w * (not verdicts[i, k])
            else:
                tied_rest += w
                fp += w * verdicts[i, k]
                tn += w * (not verdicts[i, k])
            squares += w * (score[i] - (y[i] == k)) ** 2
            if position + 1 == len(order) or score[order[position + 1]] != score[i]:
                pairs += tied_cases * (below + tied_rest / 2)
                below += tied_rest
                tied_cases = tied_rest = 0.0
        cases, rest, called = tp + fn, fp + tn, tp + fp
        margins = cases * rest * called * (tn + fn)
        out[d, 0] = pairs / (cases * rest)
        out[d, 1] = (tp + tn) / (cases + rest)
        out[d, 2] = (tp / cases + tn / rest) / 2
        out[d, 3] = tp / cases
        out[d, 4] = tn / rest
        out[d, 5] = tp / called if called > 0 or cases == 0 else 0.0
        out[d, 6] = 2 * tp / (cases + called)
        out[d, 7] = (tp * tn - fp * fn) / np.sqrt(margins) if margins > 0 else 0.0 / (cases * rest)
        out[d, 8] = squares / (cases + rest)
