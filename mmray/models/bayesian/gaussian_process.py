"""Gaussian-process classification by least squares (Rasmussen and Williams, 2006, section 6.5)."""

import numpy as np
from scipy.linalg import eigh

from mmray.common.arrays import Array
from mmray.models.bayesian.kernel_ridge import LOT_ROWS, averaged_fit
from mmray.models.bayesian.regression import IndicatorRegression
from mmray.stats.kernels import gaussian_kernel

# The exact fit is cubic in the rows, so more than these are dealt into parts, whose fits are
# averaged (Zhang, Duchi and Wainwright, 2015).
MOST_ROWS = 1_000
_FLAT = 0.02
"""The squared distance from the centre below which most rows have about the same kernel."""


class GaussianProcess(IndicatorRegression):
    """A smooth function of all columns: many small effects, curved ones and interactions.

    Each block has a Gaussian kernel, exp(-curvature * squared distance / total variance). The
    noise ratio and the blocks' shares of the kernel are averaged over a grid, each point weighted
    by its marginal likelihood. Expects scaled columns.
    """

    leaves_rows_out = True
    slopes_: Array | None = None

    def __init__(self, curvature: float = 0.25, weigh_blocks: bool = True) -> None:
        self.curvature = curvature
        self.weigh_blocks = weigh_blocks

    def regress(self, X: Array, targets: Array, blocks: list[Array]) -> Array:
        self._require(self.curvature > 0, "curvature", "above 0")
        self.blocks_ = blocks
        self.centre_ = X.mean(axis=0)
        parts = -(-len(X) // MOST_ROWS)
        centred = self._by_block(X)
        self.metrics_ = [_metric(_thinned(block, parts), self.curvature) for block in centred]
        self.points_ = self._embedded(centred)
        self.duals_ = np.zeros((len(blocks), *targets.shape))
        self.intercept_ = np.zeros(targets.shape[1])
        self.in_sample_, self.slopes_ = np.zeros_like(targets), None
        optimism, every = np.zeros_like(targets), self._working_points()
        by_class = np.lexsort(targets.T)
        for start in range(parts):
            rows, others = by_class[start::parts], np.delete(by_class, slice(start, None, parts))
            own = [points[rows] for points in every]
            kernels = [gaussian_kernel(points, points) for points in own]
            duals, residuals = averaged_fit(kernels, targets[rows])
            fitted, unseen = np.empty_like(targets), (points[others] for points in every)
            fitted[rows] = sum(map(np.matmul, kernels, duals.astype(own[0].dtype)))
            fitted[others] = sum(map(_weighted_kernel, unseen, own, duals.astype(own[0].dtype)))
            intercept = (targets[rows] - fitted[rows]).mean(axis=0)
            self.duals_[:, rows] = duals / parts
            self.intercept_ += intercept / parts
            self.in_sample_ += (fitted + intercept) / parts
            optimism[rows] = (fitted[rows] + intercept - (targets[rows] - residuals)) / parts
        return targets - (self.in_sample_ - optimism)

    def fitted(self, X: Array) -> Array:
        pairs = zip(self._embedded(self._by_block(X)), self.points_, self.duals_, strict=True)
        return sum((_weighted_kernel(*pair) for pair in pairs), self.intercept_)

    def in_sample(self, X: Array) -> Array:
        if self.blind_ or len(X) != len(self.in_sample_):
            return self.predictions(X)
        return self._from_fitted(self.in_sample_)

    def slopes(self) -> Array:
        if self.slopes_ is not None:
            return self.slopes_
        slopes = np.zeros((self.n_features_in_, len(self.intercept_)))
        for block, metric, points, duals in zip(
            self.blocks_, self.metrics_, self._working_points(), self.duals_, strict=True
        ):
            at = points[:: -(-len(points) // MOST_ROWS)]
            kernel = gaussian_kernel(at, points)
            for target, dual in enumerate(duals.T.astype(points.dtype)):
                pull = kernel * dual
                gradients = _mapped(2 * (pull @ points - pull.sum(axis=1)[:, None] * at), *metric)
                slopes[block, target] = np.sqrt((gradients**2).mean(axis=0))
        self.slopes_ = slopes
        return slopes

    def _working_points(self) -> list[Array]:
        """Return the training rows for fitting. Many rows are in single precision, which halves
        the time, unless the kernel is so flat that its rounding would count."""
        single = all(len(p) > LOT_ROWS and np.median(np.vecdot(p, p)) > _FLAT for p in self.points_)
        return [points.astype(np.float32) if single else points for points in self.points_]

    def _by_block(self, X: Array) -> list[Array]:
        """Return each block's centred columns."""
        return [X.take(block, axis=1) - self.centre_[block] for block in self.blocks_]

    def _embedded(self, blocks: list[Array]) -> list[Array]:
        return [_mapped(X, *metric) for X, metric in zip(blocks, self.metrics_, strict=True)]


def _thinned(centred: Array, step: int) -> Array:
    """Return every `step`-th row, or all rows where those would miss much of the variance."""
    some = centred[::step]
    return some if 2 * step * np.vdot(some, some) > np.vdot(centred, centred) else centred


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
