"""Detection of values that are logarithms already, and of zeros that stand for gaps among them.

These are facts about the file, like its unit, so they are told once for all splits. They read no
label.
"""

from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array

_LARGEST_LOGARITHM = 40.0  # log2 of 1e12, above any instrument's counts
_MOST_FEATURES = 500
_MOST_STRAYS = 0.3
"""The share of a logged table's columns that may be other measurements, such as creatinine."""


class _Moments(NamedTuple):
    mean: Array
    sd: Array
    skew: Array


def looks_logged(X: Array) -> bool:
    """Return whether measurements, (samples, features), are on a logarithmic or centred scale.

    Amounts are seldom negative, their spread grows with their level from feature to feature, and
    they are skewed to the right. Each feature's extremes are left out, so a wild row has no say.
    """
    X = _some_features(X)
    large = _too_large(X)
    if large.mean() > _MOST_STRAYS:
        return False
    stray_spread = np.nanstd(X[:, large], axis=0).min(initial=np.inf)
    X = _without_extremes(X[:, ~large])
    if not (count := np.isfinite(X).sum()):
        return False
    if (X < 0).sum() > 0.1 * count:
        return True
    mean, sd, skew = moments = _moments(X)
    if not mean.size or stray_spread < 3 * np.quantile(sd, 0.95):
        return False  # Large columns that continue the others are the highest of some amounts.
    slope, error = _slope(np.log(mean), np.log(sd)) if np.ptp(mean) > 0.1 * mean.max() else (0, 9)
    if _flattens(moments):
        return True
    if np.quantile(mean, 0.1) > 1.5 and np.median(sd / mean) < (0.12 if large.any() else 0.25):
        return True  # Amounts do not all keep so close to a level between 1.5 and 40.
    if abs(slope - 0.5) > 2 * error:
        return bool(slope < 0.5)
    return bool(np.median(skew - sd / mean) < 0) and not large.any()


def not_logarithms(X: Array) -> Array:
    """Return which few columns of a logged block are too large and too spread to be logarithms."""
    found = _too_large(X)
    if found.mean() > _MOST_STRAYS or not found.any():
        return np.zeros_like(found)
    usual = _moments(_without_extremes(_some_features(X)[:, ~_some_features(found)])).sd
    strays = X[:, found]
    spread = np.nanstd(strays, axis=0) > 2 * (np.median(usual) if usual.size else 0)
    found[found] = spread & ~(strays < 0).any(axis=0)
    return found


def zeros_are_gaps(X: Array) -> bool:
    """Return whether most zeros among logarithms lie far from their feature's other values."""
    X = _some_features(X)
    zeros = (X == 0).sum(axis=0)
    measured = np.ma.masked_where(~np.isfinite(X) | (X == 0), X)[:, zeros > 0]
    if not measured.count():
        return False
    # The zeros of log(1 + x) continue the values, whose lowest is then near them.
    apart = (abs(measured).min(axis=0) > 1.5 * measured.std(axis=0)) & (measured.count(axis=0) > 2)
    return bool(zeros[zeros > 0][apart.filled(False)].sum() > zeros.sum() / 2)


def _flattens(moments: _Moments) -> bool:
    """Return whether the spread stops growing at the higher levels, as that of log(1 + x) does."""
    mean, sd, skew = moments
    high = mean >= np.quantile(mean, 0.75)
    # Amounts near the noise floor flatten a little too, but their highest features stay skewed:
    # by 1.2 to 3 times their relative spread.
    skewed = np.median(skew[high] / sd[high] * mean[high])
    if (mean > 0.5).sum() < 4 or skewed > 1.6:
        return False
    for base in (np.e, 10):
        # In log(1 + x), the relative spread of x is damped by this factor.
        damping = np.log(-np.expm1(-mean * np.log(base)) / mean)
        slope, error = _slope(damping, np.log(sd / mean))
        if slope - error > (0.55 if skewed < 1.1 else 1.1) and error < 0.4:
            return True
    return False


def _slope(x: Array, y: Array) -> tuple[float, float]:
    """Return the slope of a straight line and its standard error."""
    if len(x) < 5 or np.ptp(x) < 1e-6:
        return 0, np.inf
    (slope, _), covariance = np.polyfit(x - x.mean(), y, 1, cov=True)
    return slope, np.sqrt(covariance[0, 0])


def _moments(X: Array) -> _Moments:
    """Return the moments of the positive values of each feature that has enough, and varies."""
    detected = np.ma.masked_where(~(X > 0), X)
    usable = (detected.count(axis=0) >= 8) & (detected.std(axis=0).filled(0) > 1e-12)
    detected = detected[:, usable]
    mean, sd = detected.mean(axis=0).data, detected.std(axis=0).data
    return _Moments(mean, sd, (((detected - mean) / sd) ** 3).mean(axis=0).data)


def _without_extremes(X: Array) -> Array:
    X = np.sort(X, axis=0)
    present = np.isfinite(X).sum(axis=0)
    ranks, cut = np.arange(len(X))[:, None], 1 + present // 50
    return np.where((ranks >= cut) & (ranks < present - cut), X, np.nan)


def _too_large(X: Array) -> Array:
    return np.asarray((X > _LARGEST_LOGARITHM).sum(axis=0) > 1 + len(X) // 50)


def _some_features(X: Array) -> Array:
    return X[..., :: -(-X.shape[-1] // _MOST_FEATURES)]
