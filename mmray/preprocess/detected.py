"""Whether a feature was detected, as a feature of its own."""

from dataclasses import replace

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.preprocess.profile import Profile
from mmray.preprocess.step import Step


class Detected(Step):
    """Add a 0/1 column for each feature that is detected in at least `share` of the training rows
    and undetected (zero or a gap) in at least as many. Goes before the step that fills gaps."""

    def __init__(self, share: float = 0.1) -> None:
        self.share = share

    def learn(self, train: Profile, columns: Columns) -> Columns:
        rate = _is_detected(train.X).mean(axis=0)
        self.flagged_ = np.flatnonzero(np.minimum(rate, 1 - rate) >= self.share)
        flags = columns.take(self.flagged_)
        return Columns.joined([columns, replace(flags, names=flags.names + " detected")])

    def apply(self, X: Array) -> Array:
        return np.hstack([X, _is_detected(X.take(self.flagged_, axis=1))])


def _is_detected(X: Array) -> Array:
    return np.abs(X) > 0
