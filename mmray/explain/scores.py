"""A model's SHAP values on a scale of its own, and the scales between that and its predictions."""

from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.models.members.member import from_logits
from mmray.stats.shapley import Function

_LEAST_PROBABILITY = 1e-300


class Scores(NamedTuple):
    """`values` is (rows, columns, scores) and `base` is (scores). `link` turns scores into the
    model's predictions."""

    values: Array
    base: Array
    link: Function

    @property
    def totals(self) -> Array:
        """Each row's (rows, scores) scores."""
        return self.base + self.values.sum(axis=1)


class ScoreScale(NamedTuple):
    """`scores` turns predictions into scores, and `link` turns those back."""

    scores: Function
    link: Function


def plain_scale(kind: str, outputs: int) -> ScoreScale:
    """Return the predictions' own scale, less what follows from the rest: the probability of the
    control class, and the chance of survival, which `link` leaves at zero."""
    if kind != "classes":
        return ScoreScale(lambda p: p[:, :1], lambda z: np.pad(z, [(0, 0), (0, outputs - 1)]))
    if outputs == 2:
        return ScoreScale(lambda p: p[:, 1:], lambda z: np.hstack([1 - z, z]).clip(0, 1))
    return ScoreScale(lambda p: p, lambda z: z.clip(0, 1))


def additive_scale(kind: str, outputs: int) -> ScoreScale:
    """Return the scale on which most models are nearest to a sum: for classes, the log odds."""
    return ScoreScale(_logits, from_logits) if kind == "classes" else plain_scale(kind, outputs)


def log_odds(probabilities: Array) -> Array:
    """Return the log odds of each class against all the others."""
    others = probabilities @ (1 - np.eye(probabilities.shape[1]))
    return np.log(probabilities.clip(1e-15) / others.clip(1e-15))


def _logits(probabilities: Array) -> Array:
    logs = np.log(probabilities.clip(_LEAST_PROBABILITY))
    return logs[:, 1:] - logs[:, :1] if logs.shape[1] == 2 else logs - logs.mean(1, keepdims=True)
