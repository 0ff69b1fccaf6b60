"""The arithmetic of PLS-DA."""

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit

EXHAUSTED = 1e-20
"""A sum of squares this small, relative to where it began, is rounding error."""
MOST_TRUST = 0.9
"""Keeps probabilities short of 0 and 1, where rows would tie, when classes separate."""


@njit(cache=True)
def components(
    X: Array, mean: Array, sd: Array, y: Array, n_classes: int, most: int, scale: bool
) -> tuple[Array, ...]:
    """Improved kernel PLS, algorithm 1 (Dayal and MacGregor 1997), which never deflates X.
    Values are centred as they are read, so X is not copied either.

    Returns the columns' scale factors, the class shares, and then per component: the
    unnormalised weights, rotations, loadings, class loadings, the share explained of each class
    and of X, and the cumulative R2Y adjusted as if every column had been fitted freely.
    """
    rows, width = X.shape
    factor, total = np.zeros(width), 0.0
    for j in range(width):
        if sd[j] ** 2 > EXHAUSTED * mean[j] ** 2:
            factor[j] = 1 / sd[j] if scale else 1.0
            total += (rows - 1) * (sd[j] * factor[j]) ** 2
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
    cross = np.zeros((n_classes, width))
    for i in range(rows):
        own = cross[y[i]]
        for j in range(width):
            own[j] += X[i, j] - mean[j]
    for k in range(n_classes):  # A class's sum of centred rows, over its indicator's spread
        weight = indicators[k].max() - indicators[k].min()
        for j in range(width):
            cross[k, j] *= weight * factor[j]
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
        t = _project(X, mean, r * factor, loadings[a])
        squares = t @ t
        for j in range(width):
            loadings[a, j] *= factor[j] / squares
        _add(covariances[a], w, 1 / rows)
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
    directions, shares, start = rotations * factor, class_loadings, 0
    if n_classes == 2 and count == first > 1:  # One product, as the indicators are opposites.
        start, shares = count - 1, np.ones((count, 2))
        directions[start], shares[start, 0] = class_loadings[:, 1].copy() @ directions, -1.0
    for k in range(n_classes):
        if prior[k] > 0:
            odds[k] = np.sqrt(max(1 - prior[k], 0.0) / prior[k])
    for i in range(rows):
        for k in range(n_classes):
            result[0, i, k], fitted[k] = prior[k], 0.0
        for a in range(start, count):
            score = _centred_dot(X[i], mean, directions[a])
            for k in range(n_classes):
                fitted[k] += shares[a, k] * score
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
        total += _less(values[j], mean[j]) * direction[j]
    return total


@njit(cache=True, fastmath={"reassoc", "contract"})
def _project(X: Array, mean: Array, direction: Array, total: Array) -> Array:
    """The centred rows' scores along `direction`. `total` gains each row times its score.

    Four rows go together, so that the vectors are read a quarter as often.
    """
    rows, scores = len(X), np.zeros(len(X) + 3)
    for i in range(0, rows, 4):
        a, b, c, d = X[i], X[(i + 1) % rows], X[(i + 2) % rows], X[(i + 3) % rows]
        p = q = r = s = 0.0
        for j in range(len(mean)):
            m, w = mean[j], direction[j]
            p += _less(a[j], m) * w
            q += _less(b[j], m) * w
            r += _less(c[j], m) * w
            s += _less(d[j], m) * w
        q, r, s = q * (i + 1 < rows), r * (i + 2 < rows), s * (i + 3 < rows)
        scores[i], scores[i + 1], scores[i + 2], scores[i + 3] = p, q, r, s
        for j in range(len(mean)):
            m = mean[j]
            total[j] += (
                p * _less(a[j], m) + q * _less(b[j], m) + r * _less(c[j], m) + s * _less(d[j], m)
            )
    return scores[:rows]


@njit(cache=True, fastmath=False)
def _less(value: float, mean: float) -> float:
    """A difference that the compiler may not move past a product, where it would lose digits."""
    return value - mean


@njit(cache=True)
def _add(target: Array, values: Array, times: float) -> None:
    for j in range(len(target)):
        target[j] += times * values[j]
