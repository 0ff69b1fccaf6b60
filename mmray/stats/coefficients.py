"""Standard errors of the coefficients of a regression with a ridge penalty."""

import numpy as np

from mmray.common.arrays import Array
from mmray.stats.arrays import numbered, sums_by

INTERCEPT, BASELINE = "(intercept)", "(survival at risk 0)"
"""The terms of an equation that are no feature."""


def ridge_errors(
    X: Array, penalty: float, weights: Array | None, residuals: Array, groups: Array | None
) -> Array:
    """Return the errors of the slopes of `X`, whose standardised columns bore the `penalty`.

    `weights` are a logistic model's variances, or None for least squares. With `groups` the errors
    are the sandwich over them.
    """
    spread = X.std(axis=0, ddof=1)
    design = np.column_stack([np.ones(len(X)), (X - X.mean(axis=0)) / spread])
    weighted = design if weights is None else design * weights[:, None]
    ridge = np.diag(np.append(0, np.full(X.shape[1], penalty)))
    covariance = inverse = np.linalg.pinv(design.T @ weighted + ridge, hermitian=True)
    if groups is not None:
        scores = sums_by(design * residuals[:, None], numbered(groups, len(X)))
        covariance = inverse @ scores.T @ scores @ inverse * len(scores) / (len(scores) - 1)
    elif weights is None:
        covariance = inverse * (residuals @ residuals) / max(len(X) - design.shape[1], 1)
    return np.sqrt(covariance.diagonal()[1:]) / spread
