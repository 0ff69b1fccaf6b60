"""Two or more classes as the target. numba is loaded only when something is scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mmray.common.arrays import Array, ArrayTable, contrasted
from mmray.outcomes.metrics import HEADLINE, OF_CLASSES
from mmray.outcomes.outcome import Outcome, Words
from mmray.outcomes.within_levels import balanced_weights, overall_auc, within_aucs


@dataclass(frozen=True)
class Classes(Outcome):
    """`y` holds positions in `names`; of two classes, the second is the case. A prediction is a
    probability per class, and the verdicts mark the classes that claim the row."""

    names: tuple[str, ...]

    kind = "classes"
    measured = OF_CLASSES
    chance, clear, useful = 0.5, 0.6, 0.75
    error, ratio, named_by = "brier", "odds_ratio", ("label",)

    @property
    def words(self) -> Words:
        return Words(
            subject="the class",
            question="Can the groups be told apart?",
            metabolites_question="Which metabolites differ?",
            higher_in=f"the class {self.contrasts[0]}",
            pooled_effect="Hedges' g",
            pooled_axis="Difference in standard deviations (Hedges' g)",
            group="class",
            pls="PLS-DA",
        )

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.names

    @property
    def prediction_columns(self) -> list[str]:
        return [f"p_{name}" for name in self.names]

    @property
    def contrasts(self) -> tuple[str, ...]:
        return tuple(self.names[k] for k in contrasted(len(self.names)))

    def targets(self, y: Array) -> Array:
        return (y[:, None] == np.array(contrasted(len(self.names)))).astype(float)

    def strata(self, y: Array) -> Array:
        return y

    def members(self, y: Array) -> Array:
        return y == np.arange(len(self.names))[:, None]

    @property
    def labels(self) -> tuple[str, ...]:
        return self.names

    def labelled(self, y: Array) -> Array:
        return y

    def lacks(self, y: Array) -> str:
        return "fewer than two classes" if len(set(y)) < 2 else ""

    def measures(
        self,
        y: Array,
        predictions: Array,
        verdicts: Array,
        weights: Array,
        levels: Array | None = None,
    ) -> Array:
        from mmray.outcomes.class_metrics import measures

        if levels is None:
            return measures(y, predictions, verdicts, weights)
        found = measures(y, predictions, verdicts, balanced_weights(y, weights, levels))
        found[:, HEADLINE] = overall_auc(within_aucs(y, predictions, weights, levels))
        return np.where(np.isnan(found[:, [HEADLINE]]), np.nan, found)

    def merits(self, metric: str, y: Array, predictions: Array) -> Array:
        from mmray.outcomes.class_metrics import merits

        return merits(metric, y, predictions)

    def by_luck(self, y: Array) -> dict[str, float]:
        shares, even = np.bincount(y) / len(y), 1 / len(self.names)
        found = shares[1] if len(shares) == 2 else even
        return {
            self.headline: self.chance,
            "accuracy": shares.max(),
            "balanced_accuracy": even,
            "sensitivity": even,
            "specificity": 1 - even,
            "precision": found,
            "f1": found,
            "mcc": 0.0,
            "brier": np.mean(shares * (1 - shares)),
        }

    def summary(self, y: Array) -> str:
        named = [
            f"{name} ({count:,})"
            for name, count in zip(self.names, self.members(y).sum(axis=1), strict=True)
        ]
        return f"case {named[1]}, control {named[0]}" if len(named) == 2 else ", ".join(named)

    def from_table(self, table: Any) -> Array:
        return np.array([self.names.index(label) for label in table["label"]], np.int64)

    def observed(self, y: Array) -> ArrayTable:
        return {"label": np.array(self.names)[y]}

    def predicted(self, predictions: Array, verdicts: Array) -> ArrayTable:
        """Return the columns `predicted` and `p_<class>`."""
        names = np.array(self.names)
        called = names[verdicts.argmax(axis=1)].astype(object)
        for row in np.flatnonzero(verdicts.sum(axis=1) != 1):
            called[row] = " | ".join(names[verdicts[row]]) or "(none)"
        return {"predicted": called} | super().predicted(predictions, verdicts)
