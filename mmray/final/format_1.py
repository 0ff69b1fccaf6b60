"""Models that version 0.1.0 saved. They hold too little to check a batch, so they make the calls
that they made then, and flag the samples that they flagged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mmray.cohorts.new_samples.reading import Reading
from mmray.common.arrays import Array, Columns
from mmray.common.findings import Finding
from mmray.final.outputs import Calls
from mmray.outcomes.classes import Classes
from mmray.preprocess.blocks import Preprocessor
from mmray.preprocess.logs import Log

_MOST_DEVIATIONS = 10.0


@dataclass
class UsualRange:
    """A sample is far out if, in a block, the root mean square of its standardised logarithms
    passes the block's limit, or its share of gaps passes `most_missing`."""

    scaling: Preprocessor
    blocks: Array
    limits: dict[str, float]
    most_missing: dict[str, float]

    def warnings(self, X: Array) -> list[str]:
        """Return why each row is far out, or an empty string."""
        X = X[:, : len(self.blocks)]  # Any batch column is the last.
        scaled, columns = np.abs(self.scaling.apply(X)), self.scaling.columns
        reasons: list[list[str]] = [[] for _ in X]
        for block, limit in self.limits.items():
            own = np.flatnonzero(columns.blocks == block)
            squares = np.minimum(scaled[:, own], _MOST_DEVIATIONS) ** 2
            for row in np.flatnonzero(squares.mean(axis=1) > limit**2):
                furthest = columns.names[own[scaled[row, own].argmax()]]
                reasons[row].append(f"far from the training data in {block}, most in {furthest}")
        for block, most in self.most_missing.items():
            shares = np.isnan(X[:, self.blocks == block]).mean(axis=1)
            for row in np.flatnonzero(shares > most):
                reasons[row].append(f"{shares[row]:.0%} of {block} is missing")
        return ["; ".join(found) for found in reasons]


@dataclass
class StoredModel:
    cohort: str
    task: str
    modality: str
    name: str
    classes: tuple[str, ...]
    columns: Columns
    reading: dict[str, Any]
    pipeline: Any
    usual: UsualRange

    def migrated(self) -> dict[str, Any]:
        """Return the fields of today's `FinalModel`."""
        logged = np.zeros(len(self.columns), bool)
        for positions, steps in self.usual.scaling.branches:
            own = np.arange(len(self.usual.blocks)) if positions is None else positions
            logged[own] = not any(isinstance(step, Log) for step in steps)
        logged &= self.columns.kinds == "metabolomics"
        cohort = {key: self.reading[key] for key in ("id", "batch") if self.reading[key]}
        same = ("cohort", "task", "modality", "name", "pipeline")
        return {name: getattr(self, name) for name in same} | {
            "outcome": Classes(self.classes),
            "inputs": self.columns,
            "needed": np.ones(len(self.columns), bool),
            "reading": Reading(cohort, [{"replace": self.reading["replace"]}], {"logged": logged}),
            "output": Calls(np.nan, np.nan),
            "guard": self.usual,
            "expected": {},
        }


def unchecked(cohort: str) -> Finding:
    message = (
        "This model was saved by mmray 0.1.0, so new batches are neither checked for a shift nor "
        "corrected by their QC rows, and no call is withheld. Run the study again to have that."
    )
    return Finding("not_checked", cohort, message, "warning")
