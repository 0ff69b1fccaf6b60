"""A number as the target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mmray.common.arrays import Array, ArrayTable
from mmray.outcomes.curves import weight_below
from mmray.outcomes.metrics import OF_CONTINUOUS
from mmray.outcomes.outcome import Outcome, Words

_QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Continuous(Outcome):
    """`y` holds the values of the column `name`, and a prediction is one such value."""

    name: str

    kind = "continuous"
    measured = OF_CONTINUOUS
    chance, clear, useful = 0.0, 0.05, 0.25
    error, named_by = "rmse", ("value",)
    outputs = ("predicted",)

    @property
    def words(self) -> Words:
        return Words(
            subject=self.name,
            question=f"Can {self.name} be predicted?",
            metabolites_question=f"Which metabolites go with {self.name}?",
            higher_in=f"higher {self.name}",
            pooled_effect="the standardised slope",
            pooled_axis="Standardised slope",
            strata="the quartiles of the outcome",
        )

    @property
    def contrasts(self) -> tuple[str, ...]:
        return (self.name,)

    def targets(self, y: Array) -> Array:
        """Return the normal scores of the values' ranks, which no outlier can dominate."""
        from scipy.special import ndtri

        return ndtri(_shares_below(y))[:, None]

    def strata(self, y: Array) -> Array:
        """Return each value's quartile. Ties stay together, so there may be fewer than four."""
        return np.unique(np.searchsorted(_QUARTILES, _shares_below(y)), return_inverse=True)[1]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(f"{third} {self.name}" for third in ("low", "middle", "high"))

    def labelled(self, y: Array) -> Array:
        """Return each value's third. Ties stay together."""
        return np.select([y == y.min(), y == y.max()], [0, 2], 3 * _shares_below(y)).astype(int)

    def lacks(self, y: Array) -> str:
        return "fewer than two values" if len(set(y)) < 2 else ""

    def measures(
        self,
        y: Array,
        predictions: Array,
        verdicts: Array,
        weights: Array,
        levels: Array | None = None,
    ) -> Array:
        predicted, counts = predictions[:, 0], weights.sum(axis=1)
        if levels is not None:
            sizes = np.bincount(levels)[levels]
            y, predicted = (v - np.bincount(levels, v)[levels] / sizes for v in (y, predicted))
        errors, centred = y - predicted, y - np.median(y)
        with np.errstate(divide="ignore", invalid="ignore"):
            squared, absolute = weights @ errors**2 / counts, weights @ np.abs(errors) / counts
            variance = weights @ centred**2 / counts - (weights @ centred / counts) ** 2
            r2 = np.where(variance > 1e-12 * np.var(y), 1 - squared / variance, np.nan)
            a, b = (weight_below(v, weights) - counts[:, None] / 2 for v in (y, predicted))
            spread = np.sqrt(np.vecdot(weights * a, a) * np.vecdot(weights * b, b))
            spearman = np.where(spread > 0, np.vecdot(weights * a, b) / spread, 0.0)
        return np.column_stack([r2, np.sqrt(squared), absolute, spearman])

    def separation(self, score: float) -> float:
        share = np.clip(score, -0.95, 0.95)
        return float(np.sign(share) * np.sqrt(abs(share) / (1 - abs(share))))

    def by_luck(self, y: Array) -> dict[str, float]:
        return {"r2": 0.0, "rmse": y.std(), "mae": np.abs(y - y.mean()).mean(), "spearman": 0.0}

    def summary(self, y: Array) -> str:
        middle = f"mean {y.mean():.4g}, SD {y.std(ddof=1):.3g}"
        return f"{self.name} from {y.min():.4g} to {y.max():.4g}, {middle}"

    def from_table(self, table: Any) -> Array:
        return np.asarray(table["value"], float)

    def observed(self, y: Array) -> ArrayTable:
        return {"value": y}


def _shares_below(y: Array) -> Array:
    return weight_below(y, np.ones((1, len(y))))[0] / len(y)
