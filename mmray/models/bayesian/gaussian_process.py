"""Gaussian-process classification by least squares (Rasmussen and Williams, 2006, section 6.5)."""

import numpy as np
from scipy.special import softmax

from mmray.common.arrays import Array
from mmray.models.bayesian.regression import IndicatorRegression
from mmray.stats.kernels import gaussian_kernel

NOISE_RATIOS = np.geomspace(0.003, 100, 19)
# The exact fit is cubic in the rows, so more than these are dealt into parts, whose fits are
# averaged (Zhang, Duchi and Wainwright, 2015).
MOST_ROWS = 1_000


class GaussianProcess(IndicatorRegression):
    """A smooth function of all columns: many small effects, curved ones and interactions.

    Each block has a Gaussian kernel, exp(-curvature * squared distance / total variance). The
    noise ratio and the blocks' shares of the kernel are averaged over a grid, each point weighted
    by its marginal likelihood. Expects scaled columns.
    """

    def __init__(self, curvature: float = 0.25, weigh_blocks: bool = True) -> None:
        self.curvature = curvature
        self.weigh_blocks = weigh_blocks

    def regress(self, X: Array, targets: Array, blocks: list[Array]) -> Array:
        self._require(self.curvature > 0, "curvature", "above 0")
        self.blocks_ = blocks
        self.centre_ = X.mean(axis=0)
        self.metrics_ = [_metric(X[:, b] - self.centre_[b], self.curvature) for b in blocks]
        self.points_ = self._embedded(X)
        self.duals_ = np.zeros((len(blocks), *targets.shape))
        self.intercept_ = np.zeros(targets.shape[1])
        residuals = np.empty_like(targets)
        by_class = np.lexsort(targets.T)
        parts = -(-len(X) // MOST_ROWS)
        for rows in (by_class[start::parts] for start in range(parts)):
            own = [points[rows] for points in self.points_]
            kernels = np.stack([gaussian_kernel(points, points) for points in own])
            duals, residuals[rows] = _averaged_fit(kernels, targets[rows])
            self.duals_[:, rows] = duals / parts
            level = np.einsum("bi,bit->t", kernels.mean(axis=1), duals)
            self.intercept_ += (targets[rows].mean(axis=0) - level) / parts
        return residuals

    def fitted(self, X: Array) -> Array:
        pairs = zip(self._embedded(X), self.points_, self.duals_, strict=True)
        return sum((_weighted_kernel(*pair) for pair in pairs), self.intercept_)

    def slopes(self) -> Array:
        slopes = np.zeros((self.n_features_in_, len(self.intercept_)))
        for block, metric, points, duals in zip(
            self.blocks_, self.metrics_, self.points_, self.duals_, strict=True
        ):
            at = points[:: -(-len(points) // MOST_ROWS)]
            kernel = gaussian_kernel(at, points)
            for target, dual in enumerate(duals.T):
                pull = kernel * dual
                gradients = _mapped(2 * (pull @ points - pull.sum(axis=1)[:, None] * at), *metric)
                slopes[block, target] = np.sqrt((gradients**2).mean(axis=0))
        return slopes

    def _embedded(self, X: Array) -> list[Array]:
        pairs = zip(self.blocks_, self.metrics_, strict=True)
        return [_mapped(X.take(b, axis=1) - self.centre_[b], *metric) for b, metric in pairs]


def _metric(centred: Array, curvature: float) -> tuple[Array, Array, float]:
    """The axes that vary more than noise would, the share to take off each, and a common scale.

    One strong axis, such as dilution, would otherwise decide every distance.
    """
    rows, width = centred.shape
    sums, vectors = np.linalg.eigh(centred @ centred.T if rows < width else centred.T @ centred)
    noise_edge = sums.sum() / width * (1 + np.sqrt(width / rows)) ** 2  # Marchenko-Pastur
    strong = sums > noise_edge
    axes = vectors[:, strong]
    if rows < width:
        axes = centred.T @ axes / np.sqrt(sums[strong])
    kept = (noise_edge / sums[strong]) ** 0.25
    variance = (sums[~strong].sum() + sums[strong] @ kept**2) / rows
    return axes, 1 - kept, float(np.sqrt(curvature / variance))


def _mapped(X: Array, axes: Array, cuts: Array, scale: float) -> Array:
    mapped = X - (X @ axes * cuts) @ axes.T if len(cuts) else X
    return scale * mapped


def _weighted_kernel(new: Array, old: Array, duals: Array) -> Array:
    parts = np.array_split(new, len(new) // MOST_ROWS + 1)
    return np.vstack([gaussian_kernel(part, old) @ duals for part in parts])


def _averaged_fit(kernels: Array, targets: Array) -> tuple[Array, Array]:
    """Dual coefficients, (blocks, rows, targets), and leave-one-out residuals, (rows, targets)."""
    means = kernels.mean(axis=1, keepdims=True)
    centred = kernels - means - means.transpose(0, 2, 1) + means.mean(axis=2, keepdims=True)
    variances = np.maximum(np.einsum("bii->b", centred) / len(targets), 1e-12)
    mixes = _block_shares(len(kernels)) / variances
    targets = targets - targets.mean(axis=0)
    fits = [_ridge_path(np.tensordot(mix, centred, 1), targets) for mix in mixes]
    evidence, duals, residuals = map(np.stack, zip(*fits, strict=True))
    weights = softmax(evidence)
    return (
        np.einsum("mb,mn,mint->bit", mixes, weights, duals),
        np.einsum("mn,mint->it", weights, residuals),
    )


def _block_shares(blocks: int) -> Array:
    """(mixes, blocks): all blocks alike, each one leading, and each one alone."""
    alone, alike = np.eye(blocks), np.full((1, blocks), 1 / blocks)
    return alone if blocks == 1 else np.vstack([alike, 0.7 * alone + 0.3 * alike, alone])


def _ridge_path(kernel: Array, targets: Array) -> tuple[Array, Array, Array]:
    """At every noise ratio, from one eigendecomposition of the centred kernel: the log marginal
    likelihood, and the dual coefficients and leave-one-out residuals, (rows, ratios, targets)."""
    rows, count = targets.shape
    values, vectors = np.linalg.eigh(kernel)
    inverse = 1 / (np.maximum(values, 0)[:, None] + NOISE_RATIOS)
    rotated = vectors.T @ targets
    duals = np.tensordot(vectors, inverse[:, :, None] * rotated[:, None], 1)
    # The constant direction belongs to the intercept, so its terms are taken out.
    precisions = vectors**2 @ inverse - 1 / (rows * NOISE_RATIOS)
    log_determinant = -np.log(inverse).sum(axis=0) - np.log(NOISE_RATIOS)
    misfit = (rotated**2).sum(axis=1) @ inverse
    free_targets = max(count - 1, 1)  # Indicators of three or more classes add up to one.
    evidence = -0.5 * free_targets * ((rows - 1) * np.log(misfit) + log_determinant)
    return evidence, duals, duals / precisions[:, :, None]
