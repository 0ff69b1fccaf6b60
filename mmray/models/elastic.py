"""The elastic net's penalties for a known level of noise, and its least-squares fit."""

from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.linear_model import enet_path

from mmray.common.arrays import Array
from mmray.common.errors import InputError


class Penalty(NamedTuple):
    """The weights of the coefficients' sizes and of their squares, per row."""

    on_sizes: float
    on_squares: float

    @classmethod
    def of(cls, X: Array, noise: float, strength: float, ridge: float) -> "Penalty":
        """A column enters when its z-score against the residuals, whose SD is `noise`, passes
        `strength` times sqrt(2 log columns), which is the largest that chance gives. `ridge` sets
        the penalty on the squares, which lets correlated columns enter together."""
        if not strength > 0 or not ridge >= 0:
            raise InputError(f"strength must be above 0 and ridge not below: {strength}, {ridge}.")
        threshold = strength * np.sqrt(2 * np.log(X.shape[1] + 1) / len(X))
        return cls(threshold * noise, threshold * ridge)

    def fitted(self, X: Array, target: Array, start: Array) -> Array:
        """Return the coefficients of a centred `target` on centred columns in Fortran order."""
        total = self.on_sizes + self.on_squares
        with config_context(skip_parameter_validation=True):
            path = enet_path(
                X,
                target,
                l1_ratio=self.on_sizes / total,
                alphas=[total],
                coef_init=start,
                precompute=False,
                check_input=False,
                tol=1e-3,
            )
        return path[1][:, 0]
