"""The arithmetic of PLS-DA."""

import numpy as np
from numba import njit

from mmray.dataset import Array

EXHAUSTED = 1e-20
"""A sum of squares this small, relative to where it began, is rounding error."""
MOST_TRUST = 0.9
"""Keeps probabilities short of 0 and 1, where rows would tie, when classes separate."""


@njit(cache=True)
def components(X: Array, y: Array, n_classes: int, most: int, scale: bool) -> tuple[Array, ...]:
    """Improved kernel PLS, algorithm 1 (Dayal and MacGregor 1997), which never deflates X.

    Returns the columns' means and scale factors, the class shares, and then per component: the
    unnormalised weights, rotations, loadings, class loadings, the share explained of each class
    and of X, and the cumulative R2Y adjusted as if every column had been fitted freely.
    """
    rows, width = X.shape
    mean, factor, Z, total = _standardised(X, scale)
    prior = np.zeros(n_classes)
    for i in range(rows):
        prior[y[i]] += 1 / rows
    indicators = np.zeros((n_classes, rows))
    present = 0
    for k in range(n_classes):
        present += prior[k] > 0
        if 0 < prior[k] < 1 - 0.5 / rows:
            spread = np.sqrt(prior[k] * (1 - prior[k]))
            for i in range(rows):
                indicators[k, i] = ((y[i] == k) - prior[k]) / spread
    cross = indicators @ Z
    free = rows - 1 - np.count_nonzero(factor)

    most = min(most, rows - 1, width)
    covariances, rotations = np.zeros((most, width)), np.zeros((most, width))
    loadings, class_loadings = np.zeros((most, width)), np.zeros((most, n_classes))
    explained, x_explained, trust = np.zeros((most, n_classes)), np.zeros(most), np.zeros(most)
    count, unexplained = 0, 1.0
    for a in range(most):
        w = _leading_direction(cross)
        if w @ w <= EXHAUSTED * rows * total:
            break
        r = rotations[a]
        _add(r, w, 1 / np.sqrt(w @ w))
        for b in range(a):
            _add(r, rotations[b], -(loadings[b] @ r))
        t = Z @ r
        squares = t @ t
        _add(covariances[a], w, 1 / rows)
        _add(loadings[a], t @ Z, 1 / squares)
        x_explained[a] = squares * (loadings[a] @ loadings[a]) / total
        for k in range(n_classes):
            q = class_loadings[a, k] = indicators[k] @ t / squares
            explained[a, k] = q * q * squares / rows
            unexplained -= explained[a, k] / present
            _add(cross[k], loadings[a], -q * squares)
        if free > 0:
            trust[a] = min(max(1 - unexplained * (rows - 1) / free, 0.0), MOST_TRUST)
        count += 1
    return (
        mean,
        factor,
        prior,
        covariances[:count],
        rotations[:count],
        loadings[:count],
        class_loadings[:count],
        explained[:count],
        x_explained[:count],
        trust[:count],
    )


@njit(cache=True)
def class_probabilities(
    X: Array,
    mean: Array,
    factor: Array,
    rotations: Array,
    class_loadings: Array,
    prior: Array,
    trust: Array,
    first: int,
) -> Array:
    """(components + 1, rows, classes): the probabilities with no component, one, two and so on.
    Those between none and `first` are skipped.

    With two classes this is the linear discriminant on the fitted indicator, its R2 being `trust`.
    The training rows' own R2 would make a wide table of noise look certain.
    """
    rows = len(X)
    count, n_classes = class_loadings.shape
    result = np.zeros((count + 1, rows, n_classes))
    fitted, logit, odds = np.empty(n_classes), np.empty(n_classes), np.zeros(n_classes)
    directions = rotations * factor
    for k in range(n_classes):
        if prior[k] > 0:
            odds[k] = np.sqrt(max(1 - prior[k], 0.0) / prior[k])
    for i in range(rows):
        for k in range(n_classes):
            result[0, i, k], fitted[k] = prior[k], 0.0
        for a in range(count):
            score = _centred_dot(X[i], mean, directions[a])
            for k in range(n_classes):
                fitted[k] += class_loadings[a, k] * score
            if a < first - 1:
                continue
            top, total = -np.inf, 0.0
            for k in range(n_classes):
                logit[k] = odds[k] * (fitted[k] - odds[k] * trust[a] / 2) / (1 - trust[a])
                if prior[k] > 0:
                    top = max(top, logit[k])
            for k in range(n_classes):
                if prior[k] > 0:
                    result[a + 1, i, k] = prior[k] * np.exp(logit[k] - top)
                    total += result[a + 1, i, k]
            for k in range(n_classes):
                result[a + 1, i, k] /= total
    return result


@njit(cache=True)
def _standardised(X: Array, scale: bool) -> tuple[Array, Array, Array, float]:
    """Means, factors (zero for a constant column), the centred matrix and its sum of squares."""
    rows, width = X.shape
    mean, squares, factor = np.zeros(width), np.zeros(width), np.zeros(width)
    for i in range(rows):
        _add(mean, X[i], 1 / rows)
    for i in range(rows):
        for j in range(width):
            squares[j] += (X[i, j] - mean[j]) ** 2
    total = 0.0
    for j in range(width):
        if squares[j] > EXHAUSTED * rows * mean[j] ** 2:
            factor[j] = np.sqrt((rows - 1) / squares[j]) if scale else 1.0
            total += squares[j] * factor[j] ** 2
    Z = np.empty((rows, width))
    for i in range(rows):
        for j in range(width):
            Z[i, j] = (X[i, j] - mean[j]) * factor[j]
    return mean, factor, Z, total


@njit(cache=True)
def _leading_direction(cross: Array) -> Array:
    """The first right singular vector, with the length of the singular value, signed so that
    the last class scores high."""
    if len(cross) == 2:
        return np.array([-np.sqrt(0.5), np.sqrt(0.5)]) @ cross
    vectors = np.linalg.eigh(cross @ cross.T)[1]
    mix = np.empty(len(cross))
    for k in range(len(cross)):
        mix[k] = -vectors[k, -1] if vectors[-1, -1] < 0 else vectors[k, -1]
    return mix @ cross


@njit(cache=True, fastmath={"reassoc", "contract"})
def _centred_dot(values: Array, mean: Array, direction: Array) -> float:
    total = 0.0
    for j in range(len(values)):
        total += (values[j] - mean[j]) * direction[j]
    return total


@njit(cache=True)
def _add(target: Array, values: Array, times: float) -> None:
    for j in range(len(target)):
        target[j] += times * values[j]
