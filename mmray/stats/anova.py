"""N-way analysis of variance of every column at once, with the subject as the unit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.special import fdtrc

from mmray.common.arrays import Array
from mmray.stats.arrays import (
    indicators,
    less_means_by,
    means_by,
    numbered,
    ratio,
    residuals,
    standardised,
)


class Term(NamedTuple):
    """A value per row: a number, or the code of a level. NaN is missing."""

    values: Array
    categorical: bool


class Effect(NamedTuple):
    """One term's test, per column; NaN where the other terms leave nothing to test.

    `correlation` is the partial correlation, for a term with one degree of freedom.
    """

    f: Array
    p_value: Array
    correlation: Array
    freedom: int
    residual_freedom: int


def anova(X: Array, terms: Sequence[Term], groups: Array | None = None) -> list[Effect]:
    """Each term's main effect given all the others (type II), on the rows that have every term.

    With `groups`, a term that varies inside most groups is tested within them, as a paired test
    would, and any other term on the groups' means.
    """
    known = ~np.isnan([term.values for term in terms]).any(axis=0)
    if np.count_nonzero(known) < 2:
        return [_untested(X.shape[1])] * len(terms)
    X, subjects = X[known], numbered(None if groups is None else groups[known], known.sum())
    values = [term.values[known] for term in terms]
    designs = [
        indicators(v)[:, 1:] if term.categorical else standardised(v[:, None])
        for term, v in zip(terms, values, strict=True)
    ]
    effects = []
    for position, design in enumerate(designs):
        others = np.hstack([np.ones((len(X), 1)), *designs[:position], *designs[position + 1 :]])
        effects.append(_effect(*_stratum((X, design, others), values[position], subjects)))
    return effects


def _stratum(matrices: Sequence[Array], values: Array, subjects: Array) -> tuple[list[Array], int]:
    """The matrices with one row per independent unit, and the degrees of freedom that they hold."""
    cells, cell_of_row = np.unique([subjects, values], axis=1, return_inverse=True)
    owners = cells[0].astype(int)
    levels = np.bincount(owners)
    if np.mean(levels > 1) <= 0.5:
        return [means_by(matrix, subjects) for matrix in matrices], len(levels)
    averaged = [means_by(matrix, cell_of_row) for matrix in matrices]
    within = [less_means_by(matrix, owners) for matrix in averaged]
    return within, len(owners) - len(levels)


def _effect(matrices: Sequence[Array], freedom: int) -> Effect:
    X, design, others = matrices
    fixed = _basis(others)
    left, own = residuals(X, fixed), residuals(design, fixed)
    tested = _basis(own)
    count, free = tested.shape[1], freedom - fixed.shape[1] - tested.shape[1]
    if not count or free < 1:
        return _untested(X.shape[1])
    total = np.square(left).sum(axis=0)
    total[total <= 1e-20 * np.square(X).sum(axis=0)] = 0
    share = np.minimum(ratio(np.square(tested.T @ left).sum(axis=0), total), 1)
    f = ratio(share * free / count, 1 - share, np.inf)
    sign = np.sign(own[:, 0] @ left) if design.shape[1] == 1 else np.nan
    return Effect(f, fdtrc(count, free, f), sign * np.sqrt(share), count, free)


def _basis(design: Array) -> Array:
    """Orthonormal, without the columns that centring has reduced to rounding error."""
    return orth(design[:, np.abs(design).max(axis=0) > 1e-9], rcond=1e-9)


def _untested(width: int) -> Effect:
    blank = np.full(width, np.nan)
    return Effect(blank, blank, blank, 0, 0)
