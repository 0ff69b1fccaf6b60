"""Classification by regression on class indicators."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from mmray.common.arrays import Array
from mmray.models.members.member import Member, Reusable, class_indicators, from_logits
from mmray.outcomes.dataset import Dataset

# No fit is taken to leave less than this share of a class's variance unexplained.
LEAST_RESIDUAL = 0.01


class IndicatorRegression(Member):
    """Regresses standardised class indicators on the columns, then reads the fitted values as
    linear discriminant analysis would (Hastie, Tibshirani and Buja, 1994).

    With `weigh_blocks` the fit learns how much each block matters; without, all columns count
    alike. Importance is the root mean square change of an indicator per unit of a column.
    """

    weigh_blocks: bool
    leaves_rows_out: ClassVar[bool] = False
    """Whether a row's residual is that of a fit to the other rows."""

    @abstractmethod
    def regress(self, X: Array, targets: Array, blocks: list[Array]) -> Array:
        """Fit (rows, targets) and return residuals of the size expected on new rows."""

    @abstractmethod
    def fitted(self, X: Array) -> Array:
        """(rows, targets)."""

    @abstractmethod
    def slopes(self) -> Array:
        """(columns, targets)."""

    def _fit(self, train: Dataset, shared: Reusable) -> None:
        blocks = self.blocks(train)
        self.blind_ = not blocks
        if self.blind_:
            return
        members = class_indicators(train).T
        targets = (members - members.mean(axis=0)) / members.std(axis=0)
        residuals = self.regress(train.X, targets, blocks)
        _, first, counts = np.unique(train.y, return_index=True, return_counts=True)
        self.directions_, offsets = _discriminant(targets[first], targets, residuals)
        self.offsets_ = offsets + np.log(counts)
        self.left_out_ = targets - residuals if self.leaves_rows_out else None

    def left_out(self) -> Array | None:
        if self.blind_ or self.left_out_ is None:
            return None
        return self._from_fitted(self.left_out_)

    def _from_fitted(self, fitted: Array) -> Array:
        return self._of_every_class(from_logits(fitted @ self.directions_ + self.offsets_))

    def _probabilities(self, X: Array) -> Array:
        return self._from_fitted(self.fitted(X))

    def _importance(self) -> Array:
        return np.sqrt((self.slopes() ** 2).mean(axis=1))

    def blocks(self, train: Dataset) -> list[Array]:
        """The positions of the columns that vary, block by block."""
        varying = np.flatnonzero((train.X[0] != train.X).any(axis=0))
        names = train.columns.blocks[varying] if self.weigh_blocks else np.zeros(len(varying))
        return [varying[names == name] for name in sorted(set(names))]


def _discriminant(codes: Array, targets: Array, residuals: Array) -> tuple[Array, Array]:
    """The map from fitted values to each class's log likelihood: (targets, classes), (classes).

    `codes` is each class's row of targets. The slopes follow from the residual covariance alone,
    so a useless fit is never turned round.
    """
    total = targets.T @ targets / len(targets)
    unexplained = residuals.T @ residuals / len(targets) + LEAST_RESIDUAL * np.eye(len(total))
    directions = np.linalg.solve(unexplained, codes.T)
    # Indicators of several classes add up to one, so `total` needs the ridge.
    centres = codes - codes @ np.linalg.solve(total + 1e-9 * np.eye(len(total)), unexplained)
    return directions, -0.5 * (centres * directions.T).sum(axis=1)
