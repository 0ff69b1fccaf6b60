"""PLS of many sets of targets on one matrix, as permutation tests need it, and OPLS from PLS.

It works on the products of the rows (Rännar and others 1994), which every set of targets shares.
"""

from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.stats.arrays import ratio

FOLDS, MOST_COMPONENTS = 7, 5
LEAST_GAIN = 0.01
"""A further component is kept if it raises Q2 by this much."""
_EXHAUSTED = 1e-12


class PLSFit(NamedTuple):
    """Each array's first two axes are the component and the set of targets.

    `scores` has all rows, and so has `projections`, which is X times the unit weights, without
    deflation. The unit weights are the training rows of X, summed with the `duals` as factors.
    """

    scores: Array
    projections: Array
    duals: Array
    target_loadings: Array


def pls(X: Array, Y: Array, components: int) -> PLSFit:
    """Fit (sets, targets, rows) `Y` on as many first rows of `X`, and score all rows of `X`.

    Both are centred on those training rows. A component past the rank of `X` is all zeros.
    """
    sets, targets, rows = Y.shape
    train, residuals = X[:rows], Y.astype(X.dtype)
    kernel = train @ X.T if rows < 2 * X.shape[1] else None

    def times_kernel(vectors: Array) -> Array:
        return vectors @ train @ X.T if kernel is None else vectors @ kernel

    mapped = times_kernel(residuals.reshape(-1, rows)).reshape(sets, targets, -1)
    least = _EXHAUSTED * rows * np.vdot(train, train)
    parts: list[tuple[Array, ...]] = []
    for number in range(components):
        sizes, axes = np.linalg.eigh(mapped[..., :rows] @ residuals.mT)
        # Signed so that the last target scores high.
        mix = axes[..., -1] * np.where(axes[:, -1:, -1] < 0, -1, 1).astype(X.dtype)
        mix /= np.sqrt(np.where(sizes[:, -1:] > least, sizes[:, -1:], np.inf))
        duals, projections = np.vecmat(mix, residuals), np.vecmat(mix, mapped)
        scores = projections.copy()
        for earlier, *_ in parts:
            scores -= earlier * _slopes(scores[:, None, :rows], earlier[:, :rows])
        loadings = _slopes(residuals, scores[:, :rows])
        parts.append((scores, projections, duals, loadings))
        if number + 1 < components:
            residuals -= loadings[..., None] * scores[:, None, :rows]
            mapped -= loadings[..., None] * times_kernel(scores[:, :rows])[:, None]
    return PLSFit(*map(np.array, zip(*parts, strict=True)))


def squared_errors(fit: PLSFit, Y: Array) -> Array:
    """Return (components, sets): the squared errors on (sets, targets, rows) `Y`, which belongs
    to the last rows that were scored."""
    each = fit.target_loadings[..., None] * fit.scores[:, :, None, -Y.shape[2] :]
    return np.square(each.cumsum(axis=0) - Y).sum(axis=(2, 3))


def chosen_components(q2: Array) -> Array:
    """Return the number of components for each set, from (components, sets) `q2`."""
    return 1 + np.cumprod(np.diff(q2, axis=0) >= LEAST_GAIN, axis=0).sum(axis=0)


def opls_scores(fit: PLSFit, y: Array, components: int) -> Array:
    """Return (2, rows): the predictive and the first orthogonal scores of OPLS with this many
    components in all, for the first set, whose one target is `y`.

    Such an OPLS model is a rotation of the PLS model, with the same predictions (Ergon 2005).
    """
    fitted = fit.target_loadings[:components, 0, 0] @ fit.scores[:components, 0]
    scale = ratio(fit.scores[0, 0, : len(y)] @ y, fitted[: len(y)] @ y, 0.0)
    return np.array([fitted * scale, -fit.projections[1, 0]])


def vip(weights: Array, explained: Array) -> Array:
    """Return the variable importance in projection, from (components, features) unit weights and
    the share of the targets that each component explains."""
    return np.sqrt(weights.shape[1] * ratio(explained @ weights**2, explained.sum(), 0.0))


def _slopes(values: Array, scores: Array) -> Array:
    """Return (sets, k): the regression of (sets, k, rows) `values` on each set's scores."""
    squares = np.vecdot(scores, scores)[:, None]
    return np.matvec(values, scores) / np.where(squares > 0, squares, np.inf)
