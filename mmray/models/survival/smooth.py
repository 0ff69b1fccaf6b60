"""Cox models of many small effects, whose penalty is set by the marginal likelihood."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize
from scipy.special import softmax

from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.models.scorer import LinearScorer
from mmray.models.survival.base import SurvivalModel
from mmray.outcomes.dataset import Dataset
from mmray.stats.cox import RiskSets
from mmray.stats.kernels import gaussian_kernel, nonzero_eigenpairs

_VARIANCES = np.geomspace(0.02, 8, 25)
"""The variances of the log hazard over the rows that the prior allows, all equally likely."""
_ROUNDS = 2
_MOST_LANDMARKS = 400


class RidgeCox(SurvivalModel, LinearScorer):
    """A Cox model with a ridge penalty. Expects scaled columns."""

    def _fit(self, train: Dataset, sets: RiskSets) -> Array:
        X = self._centred(train.X)
        self.coefficients_, self.left_out_ = _ridge(X, sets)
        return self.left_out_


class KernelCox(SurvivalModel):
    """A Cox model whose log hazard is a Gaussian process, for curves and interactions.

    The kernel is exp(-curvature * squared distance / total variance). Past 400 rows it is spanned
    by that many of them (Williams and Seeger 2001). Importance is the root mean square slope.
    """

    def __init__(self, curvature: float = 0.25) -> None:
        self.curvature = curvature

    def _fit(self, train: Dataset, sets: RiskSets) -> Array:
        if not self.curvature > 0:
            raise InputError(f"curvature must be above 0, not {self.curvature!r}.")
        self.centre_ = train.X.mean(axis=0)
        X = train.X - self.centre_
        self.gamma_ = self.curvature * len(X) / np.vdot(X, X)
        self.points_ = X[np.random.default_rng(0).permutation(len(X))[:_MOST_LANDMARKS]]
        sizes, axes = nonzero_eigenpairs(gaussian_kernel(self.points_, self.points_, self.gamma_))
        kernel = gaussian_kernel(X, self.points_, self.gamma_)
        self.usual_ = kernel.mean(axis=0)
        whitening, kernel = axes / np.sqrt(sizes), kernel - self.usual_
        whitened, self.left_out_ = _ridge(kernel @ whitening, sets)
        self.duals_ = whitening @ whitened
        return self.left_out_

    def _scores(self, X: Array) -> Array:
        kernel = gaussian_kernel(X - self.centre_, self.points_, self.gamma_)
        return (kernel - self.usual_) @ self.duals_

    def _importance(self) -> Array:
        pull = gaussian_kernel(self.points_, self.points_, self.gamma_) * self.duals_
        slopes = pull @ self.points_ - pull.sum(axis=1)[:, None] * self.points_
        return 2 * self.gamma_ * np.sqrt(np.mean(slopes**2, axis=0))


def _ridge(X: Array, sets: RiskSets) -> tuple[Array, Array]:
    """Return the coefficients of the centred columns, and each row's risk were it left out."""
    wide = len(X) < X.shape[1]
    sizes, axes = nonzero_eigenpairs(X @ X.T if wide else X.T @ X)
    basis = axes if wide else X @ axes / np.sqrt(sizes)
    found, prior = _on_axes(basis, sizes * len(X) / sizes.sum(), sets)
    coefficients = X.T @ (axes @ (found / sizes)) if wide else axes @ (found / np.sqrt(sizes))
    return coefficients, _left_out(basis, basis @ found, prior, sets)


def _left_out(basis: Array, risk: Array, prior: Array, sets: RiskSets) -> Array:
    """Return each row's risk after one Newton step without it (Rad and Maleki 2020)."""
    expected = sets.expected(risk)[1]
    weighted = basis * np.sqrt(expected)[:, None]
    root = np.linalg.cholesky(weighted.T @ weighted + np.diag(1 / prior))
    variance = np.sum(solve_triangular(root, basis.T, lower=True, check_finite=False) ** 2, axis=0)
    return risk - variance * (sets.event - expected) / (1 - variance * expected)


def _on_axes(basis: Array, shares: Array, sets: RiskSets) -> tuple[Array, Array]:
    """Return the coefficients of an orthonormal basis and their prior variances, a multiple of
    `shares`.

    Near a fit the partial likelihood is about Gaussian, with each row's curvature taken as the
    mean one. That gives the prior's scale in closed form, and the next fit is exact for that scale.
    """
    found, curvature = np.zeros(len(shares)), sets.event.mean()

    def objective(steps: Array, scale: Array, prior: Array) -> tuple[float, Array]:
        loss, expected = sets.expected(basis @ (at := steps * scale))
        return loss + at @ (at / prior) / 2, ((expected - sets.event) @ basis + at / prior) * scale

    for _ in range(_ROUNDS):
        working = found + (sets.event - sets.expected(basis @ found)[1]) @ basis / curvature
        spreads = np.outer(_VARIANCES, shares) + 1 / curvature
        evidence = -0.5 * np.sum(np.log(spreads) + working**2 / spreads, axis=1)
        prior = shares * np.exp(softmax(evidence) @ np.log(_VARIANCES))
        scale = (curvature + 1 / prior) ** -0.5
        best = minimize(objective, found / scale, (scale, prior), "L-BFGS-B", True, tol=1e-5)
        found = best.x * scale
    return found, prior
