"""The metrics for rows with weights, which is what a jackknife or a bootstrap varies."""

import numpy as np
from numba import njit

from mmray.dataset import Array
from mmray.measures import METRICS

AUC = METRICS.index("auc")
LOWEST = np.array([-1.0 if metric == "mcc" else 0.0 for metric in METRICS])
BETTER = np.array([-1.0 if metric == "brier" else 1.0 for metric in METRICS])
"""The sign of an improvement."""
_COUNT = len(METRICS)


@njit(cache=True, error_model="numpy")
def measures(y: Array, probabilities: Array, verdicts: Array, weights: Array) -> Array:
    """(draws, METRICS) for `weights`, (draws, rows): the case class's, or with more classes the
    macro mean. The accuracies count a row as right if its own class alone claims it."""
    rows, n_classes = probabilities.shape
    by_class = _classes_from(1 if n_classes == 2 else 0, y, probabilities, verdicts, weights)
    right = np.ones(rows)
    for i in range(rows):
        for k in range(n_classes):
            right[i] *= verdicts[i, k] == (y[i] == k)
    result = np.zeros((len(weights), _COUNT))
    for d in range(len(weights)):
        sizes, hits = np.zeros(n_classes), np.zeros(n_classes)
        for i in range(rows):
            sizes[y[i]] += weights[d, i]
            hits[y[i]] += weights[d, i] * right[i]
        present, recall = np.count_nonzero(sizes), 0.0
        for k in range(n_classes):
            recall += hits[k] / sizes[k] if sizes[k] else 0.0
            for m in range(_COUNT):
                if n_classes == 2:
                    result[d, m] = by_class[d, 0, m]
                elif sizes[k]:
                    result[d, m] += by_class[d, k, m] / present
        result[d, 1] = hits.sum() / sizes.sum()
        result[d, 2] = recall / present
    return result


def class_measures(y: Array, probabilities: Array, verdicts: Array, weights: Array) -> Array:
    """(draws, classes, METRICS): each class against the rest. What is undefined is NaN."""
    return _classes_from(0, y, probabilities, verdicts, weights)


@njit(cache=True, error_model="numpy")
def _classes_from(
    first: int, y: Array, probabilities: Array, verdicts: Array, weights: Array
) -> Array:
    result = np.empty((len(weights), probabilities.shape[1] - first, _COUNT))
    for k in range(first, probabilities.shape[1]):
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
            out = result[d, k - first]
            out[0] = pairs / (cases * rest)
            out[1] = (tp + tn) / (cases + rest)
            out[2] = (tp / cases + tn / rest) / 2
            out[3] = tp / cases
            out[4] = tn / rest
            out[5] = tp / called if tp else 0.0
            out[6] = 2 * tp / (cases + called)
            out[7] = (tp * tn - fp * fn) / np.sqrt(margins) if margins else 0.0
            out[8] = squares / (cases + rest)
    return result
