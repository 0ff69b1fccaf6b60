"""The vote of "Double-Weighted Bayesian Model Combination for Metabolomics Data"."""

from math import ceil, floor
from typing import Self

import numpy as np

from mmray.common.arrays import Array, ArrayTable, contrasted
from mmray.common.errors import InputError
from mmray.fitting.ensembles.combiner import Combiner
from mmray.models.members.calibration import calibrated, fit_sigmoids
from mmray.models.members.member import class_indicators
from mmray.outcomes.dataset import Dataset


class Vote(Combiner):
    """A member whose balanced accuracy reaches `gate` votes with that accuracy times its
    confidence. A class's score is the votes for it less the votes against it, and Platt's sigmoid
    turns scores into probabilities.

    With two classes the cut-off maximises Youden's J, or gives new cases the `sensitivity` asked
    for. With more, the most probable class wins, and the gate lies as far from chance toward 1
    as it does for two. `centred` moves the sigmoid so that the cut-off lies at one half.
    """

    def __init__(
        self, gate: float = 0.6, sensitivity: float | None = None, centred: bool = False
    ) -> None:
        self.gate, self.sensitivity, self.centred = gate, sensitivity, centred

    def check(self, class_sizes: Array) -> None:
        """Refuse settings that training rows of these classes cannot meet."""
        if not 0 <= self.gate <= 1:
            raise InputError(f"The gate is an accuracy from 0 to 1, not {self.gate}.")
        if self.sensitivity is None:
            return
        if len(class_sizes) != 2 or not 0 < self.sensitivity < 1:
            raise InputError("A sensitivity needs two classes and a value between 0 and 1.")
        needed = ceil(self.sensitivity / (1 - self.sensitivity) - 1e-9)
        if class_sizes[1] < needed:
            raise InputError(
                f"A sensitivity of {self.sensitivity} needs {needed} cases in the training rows, "
                f"which hold {class_sizes[1]}. Ask for a lower one."
            )

    def learn(self, train: Dataset) -> Self:
        sizes = np.bincount(train.y, minlength=train.n_classes)
        self.check(sizes)
        self._meet(train)
        self.prior_, chance = sizes / sizes.sum(), 1 / train.n_classes
        self.gate_ = chance + (2 * self.gate - 1) * (1 - chance)
        self.accuracy_ = self._merits("balanced_accuracy", train)
        self.auc_ = self._merits(train.outcome.headline, train)
        self.weights_ = self.accuracy_ * (self.accuracy_ >= self.gate_ - 1e-12)
        scores = self.scores(train.X)
        self.sigmoids_ = fit_sigmoids(scores, class_indicators(train))
        self.cut_off_ = np.nan
        if train.n_classes == 2 and self.weights_.any():
            self.cut_off_ = self._cut_off(scores[:, 0], train.y == 1)
            if self.centred:
                self.sigmoids_[1] = -self.sigmoids_[0] * self.cut_off_
        return self

    def votes(self, X: Array) -> tuple[Array, Array]:
        """(members, rows) each: the class that a member votes for, and the size of its vote."""
        members = self._by_member(X)
        return members.argmax(axis=2), self.weights_[:, None] * members.max(axis=2)

    def scores(self, X: Array) -> Array:
        """(rows, 1) for the case, or with more than two classes (rows, classes)."""
        choices, sizes = self.votes(X)
        classes = contrasted(self.n_classes_)
        return np.column_stack([np.where(choices == k, sizes, -sizes).sum(axis=0) for k in classes])

    def probabilities(self, X: Array) -> Array:
        if not self.weights_.any():
            return np.tile(self.prior_, (len(X), 1))
        return calibrated(self.scores(X), self.sigmoids_)

    def decide(self, probabilities: Array) -> Array:
        if not np.isnan(self.cut_off_):
            threshold = calibrated(np.array([[self.cut_off_]]), self.sigmoids_)[0, 1]
            return (probabilities[:, 1] >= threshold).astype(np.int64)
        if self.sensitivity:  # With no voter, only calling every row a case keeps the promise.
            return np.ones(len(probabilities), np.int64)
        return super().decide(probabilities)

    def details(self) -> dict[str, ArrayTable]:
        passed = self.weights_ > 0
        whole = {"gate": self.gate_, "voters": passed.sum(), "cut_off": self.cut_off_}
        return {
            "vote_members": {
                "member": self.members_,
                "balanced_accuracy": self.accuracy_,
                "auc": self.auc_,
                "passed": passed,
            },
            "vote_rule": {name: np.array([value]) for name, value in whole.items()},
        }

    def row_details(self, X: Array) -> dict[str, ArrayTable]:
        """`choice` is a class's position. Beyond two classes, votes have no sign and the score is
        the winning class's."""
        choices, sizes = self.votes(X)
        signs = 2 * choices - 1 if self.n_classes_ == 2 else 1
        return {
            "votes": {
                "row": np.tile(np.arange(len(X)), len(choices)),
                "member": self.members_.repeat(len(X)),
                "choice": choices.ravel(),
                "confidence": self._by_member(X).max(axis=2).ravel(),
                "vote": (signs * sizes).ravel() + 0.0,
            },
            "vote_scores": {"row": np.arange(len(X)), "score": self.scores(X).max(axis=1)},
        }

    def _cut_off(self, scores: Array, is_case: Array) -> float:
        cases, controls = np.sort(scores[is_case]), np.sort(scores[~is_case])
        if self.sensitivity:
            # A new case falls below the k-th lowest of n with a chance of k / (n + 1).
            return cases[floor((1 - self.sensitivity) * (len(cases) + 1) + 1e-9) - 1]
        distinct = np.unique(scores)
        cuts = (distinct[1:] + distinct[:-1]) / 2 if len(distinct) > 1 else distinct
        youden = controls.searchsorted(cuts) * len(cases) - cases.searchsorted(cuts) * len(controls)
        tied = cuts[youden == youden.max()]
        return tied[np.abs(tied).argmin()]
