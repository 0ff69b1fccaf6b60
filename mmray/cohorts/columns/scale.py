"""Detection of values that are logarithms already.

This is a fact about the file, like its unit, so it is told once for all splits. It reads no label.
"""

import numpy as np

from mmray.common.arrays import Array

_LARGEST_LOGARITHM = 40.0  # log2 of 1e12, above any instrument's counts
_MOST_FEATURES = 500


def looks_logged(X: Array) -> bool:
    """Return whether measurements, (samples, features), are on a logarithmic or a centred scale.

    Amounts are seldom negative, their spread grows with their level from feature to feature, and
    they are skewed to the right. Each feature's extremes are left out, so a wild row has no say.
    """
    X = X[:, :: -(-X.shape[1] // _MOST_FEATURES)]
    if ((X > _LARGEST_LOGARITHM).sum(axis=0) > 1 + len(X) // 50).any():
        return False
    X = np.sort(X, axis=0)
    present = np.isfinite(X).sum(axis=0)
    ranks, cut = np.arange(len(X))[:, None], 1 + present // 50
    inner = (ranks >= cut) & (ranks < present - cut)
    values = X[inner]
    if not values.size:
        return False
    if (values < 0).mean() > 0.1:
        return True

    detected = np.ma.masked_where(~inner | (X <= 0), X)
    usable = (detected.count(axis=0) >= 8) & (detected.std(axis=0).filled(0) > 1e-12)
    if not usable.any():
        return False
    detected = detected[:, usable]
    mean, sd = detected.mean(axis=0).data, detected.std(axis=0).data
    if np.quantile(mean, 0.1) > 1.5 and np.median(sd / mean) < 0.25:
        return True  # Amounts do not all keep so close to a level between 1.5 and 40.
    if len(mean) >= 5 and np.ptp(mean) > 0.1 * mean.max():
        (slope, _), covariance = np.polyfit(np.log(mean), np.log(sd), 1, cov=True)
        if abs(slope - 0.5) > 2 * np.sqrt(covariance[0, 0]):
            return bool(slope < 0.5)
    skew = (((detected - mean) / sd) ** 3).mean(axis=0).data
    return bool(np.median(skew - sd / mean) < 0)
