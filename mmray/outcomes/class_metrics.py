"""The metrics of classes. To add one, extend `OF_CLASSES` and `_formulas`.

Rows have weights, (draws, rows), since that is what a jackknife or a bootstrap varies. What is
undefined is NaN.
"""

from math import nan

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit
from mmray.outcomes.metrics import HEADLINE, OF_CLASSES
from mmray.outcomes.within_levels import balanced_weights, within_aucs

METRICS = tuple(metric.name for metric in OF_CLASSES)
_ACCURACY, _BALANCED = map(METRICS.index, ("accuracy", "balanced_accuracy"))
_COUNT = len(METRICS)


@njit(cache=True, error_model="numpy")
def _formulas(
    tp: float, fp: float, fn: float, tn: float, pairs: float, squares: float
) -> tuple[float, ...]:
    """One class against the rest. `pairs` are those in the right order; `squares` are errors."""
    cases, rest, called = tp + fn, fp + tn, tp + fp
    margins = cases * rest * called * (tn + fn)
    return (
        pairs / (cases * rest),
        (tp + tn) / (cases + rest),
        (tp / cases + tn / rest) / 2,
        tp / cases,
        tn / rest,
        tp / called if tp else 0.0,
        2 * tp / (cases + called),
        (tp * tn - fp * fn) / np.sqrt(margins) if margins else 0.0,
        squares / (cases + rest),
    )


def class_scores(
    y: Array, probabilities: Array, verdicts: Array, levels: Array | None = None
) -> Array:
    """`class_measures` with every row counted once."""
    return class_measures(y, probabilities, verdicts, np.ones((1, len(y))), levels)[0]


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
        result[d, _ACCURACY] = hits.sum() / sizes.sum()
        result[d, _BALANCED] = recall / present
    return result


def class_measures(
    y: Array, probabilities: Array, verdicts: Array, weights: Array, levels: Array | None = None
) -> Array:
    """(draws, classes, METRICS): each class against the rest, within any `levels`."""
    if levels is None:
        return _classes_from(0, y, probabilities, verdicts, weights)
    found = _classes_from(0, y, probabilities, verdicts, balanced_weights(y, weights, levels))
    found[:, :, HEADLINE] = within_aucs(y, probabilities, weights, levels)
    return found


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
            for m, value in enumerate(_formulas(tp, fp, fn, tn, pairs, squares)):
                result[d, k - first, m] = value
    return result


def auc(scores: Array, is_case: Array) -> float:
    """The chance that a case scores above a control, ties counting half. Never flipped."""
    cases, controls = scores[is_case], np.sort(scores[~is_case])
    pairs = len(cases) * len(controls)
    below = controls.searchsorted(cases, "left") + controls.searchsorted(cases, "right")
    return int(below.sum()) / (2 * pairs) if pairs else nan


def merits(metric: str, y: Array, probabilities: Array) -> Array:
    """One metric for each candidate's (rows, classes) probabilities; higher is better."""
    sizes = np.bincount(y, minlength=probabilities.shape[2])
    if metric == "brier":
        errors = probabilities - (y[:, None] == np.arange(len(sizes)))
        return -(errors * errors).mean(axis=(1, 2))
    if metric == "auc":
        present = sizes.nonzero()[0]
        if len(present) < 2:
            return np.full(len(probabilities), 0.5)
        if len(sizes) == 2:
            return _aucs(probabilities[:, :, 1], y == 1)
        return np.mean([_aucs(probabilities[:, :, k], y == k) for k in present], axis=0)
    right = probabilities.argmax(axis=2) == y
    if metric == "accuracy":
        return right.mean(axis=1)
    return right @ (1 / sizes[y]) / np.count_nonzero(sizes)


def _aucs(scores: Array, is_case: Array) -> Array:
    if len(is_case) > 200:  # Past this, comparing all pairs is slower than sorting.
        return np.array([auc(row, is_case) for row in scores])
    return _aucs_by_pairs(np.ascontiguousarray(scores), is_case)


@njit(cache=True)
def _aucs_by_pairs(scores: Array, is_case: Array) -> Array:
    found = np.empty(len(scores))
    for candidate, row in enumerate(scores):
        cases, controls, halves = row[is_case], row[~is_case], 0
        for case in cases:
            for i in range(len(controls)):
                halves += (case > controls[i]) + np.int64(case >= controls[i])
        found[candidate] = halves / (2 * len(cases) * len(controls))
    return found
