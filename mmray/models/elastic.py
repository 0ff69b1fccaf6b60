"""The elastic net's penalty for a known noise level, and one weighted least-squares step."""

import numpy as np
from sklearn import config_context
from sklearn.linear_model import enet_path

from mmray.common.arrays import Array
from mmray.common.errors import InputError


def elastic_step(
    X: Array, target: Array, start: Array, noise: float, strength: float, ridge: float
) -> Array:
    """Return the coefficients of the centred `target` on the centred columns, from `start`.

    A column enters when its z-score against the residuals, whose SD is `noise`, passes `strength`
    times sqrt(2 log columns), which is the largest that chance gives. `ridge` times that penalty
    falls on the squares, so that correlated columns enter together.
    """
    if not strength > 0 or not ridge >= 0:
        raise InputError(f"strength must be above 0 and ridge not below: {strength}, {ridge}.")
    rows, width = X.shape
    on_sizes = strength * noise * np.sqrt(2 * np.log(width + 1) / rows)
    total = on_sizes * (1 + ridge / noise)
    with config_context(skip_parameter_validation=True):
        path = enet_path(
            X,
            target,
            l1_ratio=on_sizes / total,
            alphas=[total],
            coef_init=start,
            precompute=False,
            check_input=False,
            tol=1e-3,
        )
    return path[1][:, 0]
