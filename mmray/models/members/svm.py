"""The support vector machine with a Gaussian kernel."""

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit
from mmray.common.errors import InputError
from mmray.models.members.calibration import calibrate, calibrated
from mmray.models.members.member import Member, Reusable, class_indicators
from mmray.outcomes.dataset import Dataset
from mmray.stats.kernels import gaussian_kernel

MAX_ROWS = 15_000


class KernelSVM(Member):
    """Each class against the rest. `C` and `gamma` are as in scikit-learn's `SVC`; `gamma_factor`
    multiplies `gamma`, so that one search space suits any number of features.

    Importance is the mean size of the margin's gradient at the support vectors, times the
    feature's spread.
    """

    def __init__(self, C: float = 1.0, gamma: float | str = "scale", gamma_factor: float = 1.0):
        self.C, self.gamma, self.gamma_factor = C, gamma, gamma_factor

    def _turn(self) -> float:
        return self.gamma_factor * (1.0 if isinstance(self.gamma, str) else self.gamma)

    def _fit(self, train: Dataset, shared: Reusable) -> None:
        if len(train.X) > MAX_ROWS:
            raise InputError(f"kernel_svm takes up to {MAX_ROWS:,} rows; use linear_svm.")
        self._require(self.C > 0, "C", "above 0")
        self._require(self.gamma == "scale" or not isinstance(self.gamma, str), "gamma", "a number")
        self.mean_ = shared.once("mean", lambda: train.X.mean(axis=0))
        X = shared.once("centred", lambda: train.X - self.mean_)
        self.spread_ = shared.once("spread", lambda: X.std(axis=0))
        scale = shared.once("scale", lambda: 1 / (X.shape[1] * train.X.var() or 1.0))
        self.gamma_ = self.gamma_factor * (scale if self.gamma == "scale" else float(self.gamma))
        self._require(self.gamma_ > 0, "gamma", "above 0")
        if shared.get("gamma") != self.gamma_:
            single = X.astype(np.float32)
            shared.update(gamma=self.gamma_, kernel=gaussian_kernel(single, single, self.gamma_))
        sides = 2 * class_indicators(train) - 1

        def without(held: Array) -> tuple[Array, Array]:
            bound = np.where(held, 0.0, self.C)
            dual, margins = np.zeros(sides.shape), np.zeros(sides.shape)
            for k, side in enumerate(sides):
                self.intercept_[k] = _smo(shared["kernel"], side, bound, dual[k], margins[k])
            return dual, margins.T[held] + self.intercept_

        self.intercept_ = np.zeros(len(sides))
        self.sigmoids_ = calibrate(train, lambda held: without(held)[1])
        dual, _ = without(np.zeros(len(X), bool))
        support = dual.any(axis=0)
        self.vectors_, self.dual_coef_ = X[support], dual[:, support]

    def _scores(self, X: Array) -> Array:
        kernel = gaussian_kernel(X - self.mean_, self.vectors_, self.gamma_)
        return kernel @ self.dual_coef_.T + self.intercept_

    def _probabilities(self, X: Array) -> Array:
        return calibrated(self._scores(X), self.sigmoids_)

    def _importance(self) -> Array:
        at = self.vectors_[:: 1 + len(self.vectors_) // 500]
        kernel = gaussian_kernel(at, self.vectors_, self.gamma_)
        pulls = [kernel * dual for dual in self.dual_coef_]
        slopes = [pull @ self.vectors_ - pull.sum(axis=1)[:, None] * at for pull in pulls]
        return 2 * self.gamma_ * np.abs(slopes).mean(axis=(0, 1)) * self.spread_


@njit(cache=True, error_model="numpy")
def _smo(K: Array, side: Array, bound: Array, dual: Array, margin: Array) -> float:
    """Solve the dual with LIBSVM's choice of pairs (Fan, Chen and Lin 2005); give the intercept.

    `dual` (signed) and `margin` (without the intercept) start at zero. A row whose `bound` is zero
    takes no part, yet gets its margin.
    """
    rows = len(side)
    high, low = np.empty(rows), np.empty(rows)
    for t in range(rows):
        high[t], low[t] = (bound[t], 0.0) if side[t] > 0 else (0.0, -bound[t])
    for _ in range(100_000 + 100 * rows):
        i, j, most, least, best = 0, 0, -np.inf, np.inf, 0.0
        for t in range(rows):
            slope = side[t] - margin[t] if dual[t] < high[t] else -np.inf
            if slope > most:
                i, most = t, slope
        for t in range(rows):
            slope = side[t] - margin[t] if dual[t] > low[t] else np.inf
            least = min(least, slope)
            gain = max(most - slope, 0.0) ** 2 / max(1.0 - K[i, t], 1e-12)
            if gain > best:
                j, best = t, gain
        if most - least < 1e-3:
            break
        step = (most - side[j] + margin[j]) / max(2.0 - 2.0 * K[i, j], 1e-12)
        step = min(step, high[i] - dual[i], dual[j] - low[j])
        dual[i], dual[j] = min(dual[i] + step, high[i]), max(dual[j] - step, low[j])
        for t in range(rows):
            margin[t] += step * (np.float64(K[i, t]) - K[j, t])
    return (most + least) / 2
