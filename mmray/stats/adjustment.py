"""The functions of the clinical variables that a test of added value holds fixed."""

from itertools import combinations

import numpy as np
from scipy.special import expit, ndtr, ndtri

from mmray.common.arrays import Array
from mmray.stats.arrays import normal_scores, ratio, residuals, standardised

_MOST_TERMS = 60
_MOST_INTERACTING = 20
_RIDGE = 1e-3


def adjustment(linear: Array, numbers: Array, target: Array, Z: Array, subjects: int) -> Array:
    """An orthonormal basis, (rows, terms), for what the baseline says of `target` and of `Z`.

    `linear` holds the baseline's standardised views and `numbers` its numeric columns as given.
    Curves and interactions are added where the label or the block shows them, since a term that
    matters to both would pass for added value (double selection: Belloni, Chernozhukov and
    Hansen 2014). The fitted risk is a term too, so rows that the baseline decides count for little.
    """
    budget = min(subjects // 4, _MOST_TERMS)
    fixed = linear if linear.shape[1] <= budget else linear[:, :0]
    plain = orthonormal(np.column_stack([np.ones(len(target)), fixed]))
    steps = [_steps(numbers, residuals(values, plain)) for values in (target[:, None], Z)]
    candidates = np.hstack([linear, _curves(linear, numbers, target, subjects), *steps])
    more = max(budget - fixed.shape[1], budget // 2) // 2
    risk = _risk(plain, target)
    with_risk = orthonormal(np.column_stack([plain, risk]))
    for_label = _selected(candidates, with_risk, target[:, None], subjects, more)
    for_block = _selected(candidates, plain, Z, subjects, more)
    risks = [risk, _risk(orthonormal(np.hstack([plain, for_label])), target)]
    return orthonormal(np.column_stack([plain, for_label, for_block, *risks]))


def orthonormal(X: Array) -> Array:
    """An orthonormal basis of the columns of `X`."""
    vectors, lengths, _ = np.linalg.svd(X, full_matrices=False)
    return vectors[:, lengths > 1e-7 * lengths[0]]


def _selected(candidates: Array, basis: Array, targets: Array, subjects: int, most: int) -> Array:
    """Forward selection of the candidates that explain more of `targets` than chance would.

    A candidate's merit is the mean fourth power of its z-scores, which is 3 by chance with
    variance 96 per target, and rises with a small effect on many targets or a large one on one.
    """
    rows, free = len(basis), subjects - basis.shape[1]
    left, targets = residuals(candidates, basis), residuals(targets, basis)
    products, variances = left.T @ targets, np.sum(targets**2, axis=0)
    chosen: list[int] = []
    while len(chosen) < most and left.size and targets.size:
        squares = np.sum(left**2, axis=0)
        z2 = products**2 * ratio(free - len(chosen), np.where(variances > 1e-8, variances, 0), 0.0)
        merits = ratio(np.mean(z2**2, axis=1), np.where(squares > 1e-8 * rows, squares**2, 0), 0.0)
        best = int(merits.argmax())
        if merits[best] < 3 + 4 * np.sqrt(96 / targets.shape[1]):
            break
        term = left[:, best] / np.sqrt(squares[best])
        shares, explained = left.T @ term, term @ targets
        left -= np.outer(term, shares)
        products -= np.outer(shares, explained)
        variances -= explained**2
        chosen.append(best)
    return candidates[:, chosen]


def _curves(linear: Array, numbers: Array, target: Array, subjects: int) -> Array:
    """The values unranked and squared, hinges and waves along their ranks, and products."""
    scores, values = normal_scores(numbers), standardised(numbers)
    knots = ndtri(np.linspace(0, 1, min(max(subjects // 15, 4), 24) + 1)[1:-1])
    hinges = [np.maximum(scores - knot, 0) for knot in knots]
    waves = [np.cos(half_turns * np.pi * ndtr(scores)) for half_turns in range(1, 5)]
    strongest = np.argsort(-np.abs(linear.T @ target), kind="stable")[:_MOST_INTERACTING]
    products = [linear[:, [i]] * linear[:, [j]] for i, j in combinations(strongest, 2)]
    return standardised(np.hstack([values, values**2, scores**2, *hinges, *waves, *products]))


def _steps(numbers: Array, targets: Array) -> Array:
    """For each numeric column, the threshold that best divides `targets`, as a 0/1 column."""
    scores, rows = normal_scores(numbers), len(numbers)
    below = np.arange(1, rows)
    steps = np.zeros(scores.shape)
    for j, order in enumerate(np.argsort(scores.T, axis=1, kind="stable")):
        sums = np.cumsum(targets[order[:-1]], axis=0)
        merits = np.sum(np.square(sums**2), axis=1) / (below * (rows - below)) ** 2.0
        cut = np.argmax(merits * (np.diff(scores[order, j]) > 0))
        steps[:, j] = scores[:, j] > scores[order[cut], j]
    return steps


def _risk(basis: Array, target: Array) -> Array:
    """Fitted probabilities of a logistic regression, with just enough ridge to exist."""
    X = basis * np.sqrt(len(target))
    coefficients, penalty = np.zeros(X.shape[1]), _RIDGE * np.eye(X.shape[1])
    for _ in range(50):
        risk = expit(X @ coefficients)
        slope = X.T @ (target - risk) - _RIDGE * coefficients
        step = np.linalg.solve((X.T * (risk * (1 - risk))) @ X + penalty, slope)
        coefficients += step / max(1.0, np.linalg.norm(step) / (1 + np.linalg.norm(coefficients)))
        if step @ step < 1e-8:
            break
    return expit(X @ coefficients)
