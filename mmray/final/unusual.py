"""Which new samples lie far outside the training data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.preprocess.blocks import Preprocessing, Preprocessor

_STEPS = {kind: ["log10", "autoscale"] for kind in ("metabolomics", "clinical")}
# One feature counts for at most this many standard deviations: one that is seldom detected would
# otherwise decide the distance.
_MOST_DEVIATIONS = 10.0
_MARGIN = 1.25


@dataclass
class UsualRange:
    """A sample's distance in a block is the root mean square of its standardised logarithms.

    It is far out beyond 1.25 times the distance that 99% of the training rows keep from the other
    training rows, or if it lacks over half of a block's values and more than any of them did.
    """

    scaling: Preprocessor
    blocks: Array
    limits: dict[str, float]
    most_missing: dict[str, float]

    @classmethod
    def of(cls, X: Array, columns: Columns, logged: Mapping[str, bool]) -> Self:
        scaling, scaled = Preprocessing(_STEPS, columns, logged).learn(X)
        rows = len(X)
        others_share = np.maximum(1 - scaled**2 * rows / (rows - 1) ** 2, 1e-12)
        left_out = scaled * rows / (rows - 1) / np.sqrt(others_share)
        distances = _distances(left_out, scaling.columns.blocks)
        return cls(
            scaling,
            columns.blocks,
            {block: _MARGIN * float(np.quantile(d, 0.99)) for block, d in distances.items()},
            {b: max(0.5, float(s.max())) for b, s in _means(np.isnan(X), columns.blocks).items()},
        )

    def warnings(self, X: Array) -> list[str]:
        """For each row, why it is far out, or an empty string."""
        scaled, columns = self.scaling.apply(X), self.scaling.columns
        reasons: list[list[str]] = [[] for _ in X]
        for block, distance in _distances(scaled, columns.blocks).items():
            own = np.flatnonzero(columns.blocks == block)
            for row in np.flatnonzero(distance > self.limits[block]):
                furthest = columns.names[own[np.abs(scaled[row, own]).argmax()]]
                reasons[row].append(f"far from the training data in {block}, most in {furthest}")
        for block, share in _means(np.isnan(X), self.blocks).items():
            for row in np.flatnonzero(share > self.most_missing[block]):
                reasons[row].append(f"{share[row]:.0%} of {block} is missing")
        return ["; ".join(found) for found in reasons]


def _distances(scaled: Array, blocks: Array) -> dict[str, Array]:
    squares = np.minimum(np.abs(scaled), _MOST_DEVIATIONS) ** 2
    return {block: np.sqrt(mean) for block, mean in _means(squares, blocks).items()}


def _means(values: Array, blocks: Array) -> dict[str, Array]:
    return {block: values[:, blocks == block].mean(axis=1) for block in dict.fromkeys(blocks)}
