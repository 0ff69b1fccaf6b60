"""Stacking (Wolpert 1992) of the best few candidates."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mmray.common.arrays import Array, ArrayTable
from mmray.common.errors import InputError
from mmray.fitting.ensembles.combiner import Combiner
from mmray.fitting.ensembles.recipes import recipe_of
from mmray.fitting.trainer import build_model
from mmray.outcomes.dataset import Dataset


@dataclass(eq=False, repr=False)
class Stack(Combiner):
    """The `top` members by out-of-fold `metric` pass their probabilities to the `meta` model: a
    name in the catalogue or an import path, with `meta_params`."""

    top: int = 3
    metric: str = "auc"
    meta: Any = "random_forest"
    meta_params: dict[str, Any] | None = None
    random_state: int = 0

    def check(self, class_sizes: Array) -> None:
        """Refuse settings that cannot be met."""
        if self.top < 1 or self.metric not in ("auc", "accuracy", "balanced_accuracy", "brier"):
            raise InputError(
                "Stacking needs a `top` of 1 or more, and a `metric` of auc, accuracy, "
                f"balanced_accuracy or brier; it got {self.top} and {self.metric!r}."
            )
        if recipe_of(self.meta).members:
            raise InputError(f"The meta-model cannot be an ensemble, as {self.meta!r} is.")
        build_model(recipe_of(self.meta))

    def learn(self, train: Dataset) -> Self:
        self.check(np.bincount(train.y))
        self._meet(train)
        self.merits_ = self._merits(self.metric, train)
        self.auc_ = self._merits(train.outcome.headline, train)
        # Members that separate a small cohort all tie, so the better calibrated go first.
        order = np.lexsort((-self._merits("brier", train), -self.merits_.round(12)))
        self.ranks_ = order.argsort() + 1
        self.weights_ = (self.ranks_ <= self.top) / min(self.top, len(order))
        read = np.repeat(self.weights_ > 0, train.n_classes)
        if train.n_classes == 2:
            read[::2] = False
        self.read_ = np.flatnonzero(read)
        meta = build_model(recipe_of(self.meta)).varied(self.meta_params or {})
        seen = train.select(self.read_)
        self.meta_ = meta.seeded(self.random_state).learn(seen).centre_calls(seen.X)
        return self

    def probabilities(self, X: Array) -> Array:
        return self.meta_.probabilities(X.take(self.read_, axis=1))

    def decide(self, probabilities: Array) -> Array:
        return self.meta_.decide(probabilities)

    def details(self) -> dict[str, ArrayTable]:
        table = {"member": self.members_, "score": self.merits_, "auc": self.auc_}
        return {"stack_members": table | {"rank": self.ranks_, "chosen": self.weights_ > 0}}
