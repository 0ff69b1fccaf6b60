"""Metabolites as the models of single metabolites take them: normalised, on the log2 scale."""

from collections.abc import Mapping, Sequence

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.study.steps import NORMALISERS, StepSpec, step_parts


def normalised(
    X: Array, columns: Columns, steps: Mapping[str, Sequence[StepSpec]], logged: Mapping[str, bool]
) -> tuple[Array, Columns]:
    """Apply those of a study's steps that divide out a sample's dilution. Gaps stay gaps."""
    kept = {
        key: [step for step in chain if step_parts(step)[0] in NORMALISERS]
        for key, chain in steps.items()
    }
    if not len(columns) or not any(kept.values()):
        return X, columns
    from mmray.preprocess.blocks import Preprocessing

    fitted, values = Preprocessing(kept, columns, logged).learn(X)
    return np.where(np.isnan(X[:, fitted.columns.sources]), np.nan, values), fitted.columns


def log2_values(X: Array, logged: Array | bool = False) -> tuple[Array, Array]:
    """Return the log2 values, and whether each was detected, which a zero or a gap was not.

    A zero stands at a fifth of the least amount measured, and a gap stays NaN. The columns that
    are `logged` already stay as they are.
    """
    floor = np.min(X, axis=0, where=X > 0, initial=np.inf) / 5
    values = np.log2(np.maximum(X, np.where(floor < np.inf, floor, 1)))
    return np.where(logged, X, values), np.where(logged, ~np.isnan(X), X > 0)
