"""Gaussian-process classification by least squares (Rasmussen and Williams, 2006, section 6.5)."""

import numpy as np
from scipy.linalg import eigh

from mmray.common.arrays import Array
from mmray.models.bayesian.kernel_ridge import averaged_fit
from mmray.models.bayesian.regression import IndicatorRegression
from mmray.stats.kernels import gaussian_kernel

# The exact fit is cubic in the rows, so more than these are dealt into parts, whose fits are
# averaged (Zhang, Duchi and Wainwright, 2015).
MOST_ROWS = 1_000


class GaussianProcess(IndicatorRegression):
    """A smooth function of all columns: many small effects, curved ones and interactions.

    Each block has a Gaussian kernel, exp(-curvature * squared distance / total variance). The
    noise ratio and the blocks' shares of the kernel are averaged over a grid, each point weighted
    by its marginal likelihood. Expects scaled columns.
    """

    leaves_rows_out = True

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
        left_out = np.zeros_like(targets)
        by_class = np.lexsort(targets.T)
        parts = -(-len(X) // MOST_ROWS)
        for start in range(parts):
            rows, others = by_class[start::parts], np.delete(by_class, slice(start, None, parts))
            own = [points[rows] for points in self.points_]
            kernels = [gaussian_kernel(points, points) for points in own]
            duals, residuals = averaged_fit(kernels, targets[rows])
            level = np.tensordot([kernel.mean(axis=0) for kernel in kernels], duals)
            intercept = targets[rows].mean(axis=0) - level
            self.duals_[:, rows] = duals / parts
            self.intercept_ += intercept / parts
            left_out[rows] += targets[rows] - residuals
            if len(others):
                unseen = (points[others] for points in self.points_)
                left_out[others] += sum(map(_weighted_kernel, unseen, own, duals), intercept)
        return targets - left_out / parts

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
    """Return the axes that vary more than noise would, the share to cut off each, and a scale.

    One strong axis, such as dilution, would otherwise decide every distance.
    """
    rows, width = centred.shape
    total = np.vdot(centred, centred)
    # Single precision halves the time, and the axes need not be exact.
    unit = (centred / np.sqrt(total)).astype(np.float32)
    gram = unit @ unit.T if rows < width else unit.T @ unit
    noise_edge = (1 + np.sqrt(width / rows)) ** 2 / width  # Marchenko-Pastur
    shares, axes = eigh(gram.T, subset_by_value=(noise_edge, np.inf), check_finite=False)
    if rows < width:
        axes = unit.T @ axes / np.sqrt(shares)
    shares, axes = shares.astype(np.float64), axes.astype(np.float64)
    kept = (noise_edge / shares) ** 0.25
    variance = total * (1 - shares @ (1 - kept**2)) / rows
    return axes, 1 - kept, float(np.sqrt(curvature / variance))


def _mapped(X: Array, axes: Array, cuts: Array, scale: float) -> Array:
    mapped = X - (X @ axes * cuts) @ axes.T if len(cuts) else X
    return scale * mapped


def _weighted_kernel(new: Array, old: Array, duals: Array) -> Array:
    parts = np.array_split(new, len(new) // MOST_ROWS + 1)
    return np.vstack([gaussian_kernel(part, old) @ duals for part in parts])
