"""Two-sample tests of every column at once. Gaps are left out, and the subject is the unit."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from mmray.common.arrays import Array
from mmray.stats.arrays import known_mean, known_means_by, known_variance, numbered, ranks, ratio
from mmray.stats.confounding import crossed
from mmray.stats.significance import LEVEL


class Sides(NamedTuple):
    """A row per subject in the class and outside it. If `paired`, the rows correspond."""

    cases: Array
    rest: Array
    paired: bool


class Difference(NamedTuple):
    difference: Array
    low: Array
    high: Array
    p_value: Array


def sides(X: Array, is_case: Array, units: Array) -> Sides:
    """Average each subject's rows on each side. Where most subjects are on both, pair them."""
    both = np.intersect1d(units[is_case], units[~is_case])
    paired = 2 * len(both) > units.max() + 1
    used = np.isin(units, both) | (not paired)
    cases, rest = (
        known_means_by(X[rows], units[rows]) for rows in (is_case & used, ~is_case & used)
    )
    return Sides(cases, rest, paired)


def t_test(two: Sides) -> Difference:
    """Welch's test, or the paired one, with the difference of the means and its interval."""
    parts = [two.cases - two.rest] if two.paired else [two.cases, -two.rest]
    counts = np.array([_known(part) for part in parts])
    variances = ratio(np.array([known_variance(part) for part in parts]), counts)
    shift, error = np.sum([known_mean(part) for part in parts], axis=0), np.sqrt(variances.sum(0))
    error[error <= 1e-12 * np.abs(known_mean(two.rest))] = 0
    freedom = ratio(error**4, ratio(variances**2, counts - 1).sum(axis=0))
    half = stdtrit(freedom, 1 - LEVEL / 2) * error
    p = 2 * stdtr(freedom, -np.abs(ratio(shift, error)))
    return Difference(shift, shift - half, shift + half, p)


def stratified_test(X: Array, is_case: Array, units: Array, levels: Array) -> Difference:
    """Return a t test by least squares, with a mean for each level and for each pair."""
    if sides(X[:, :1], is_case, units).paired:
        levels = crossed(levels, units)
    cells = crossed(units, 1 * is_case, levels)
    first = np.unique(cells, return_index=True)[1]
    X, levels = known_means_by(X, cells), numbered(levels[first], 0)
    freedom = _known(X) - _known(known_means_by(X, levels)) - 1
    labels = np.where(np.isnan(X), np.nan, is_case[first, None])
    X, labels = (np.nan_to_num(A - known_means_by(A, levels)[levels]) for A in (X, labels))
    shift = ratio(np.sum(X * labels, axis=0), weight := np.sum(labels**2, axis=0))
    left = np.sum((X - shift * labels) ** 2, axis=0)
    error = np.sqrt(ratio(left, np.maximum(freedom, 0) * weight))
    half = stdtrit(freedom, 1 - LEVEL / 2) * error
    return Difference(
        shift, shift - half, shift + half, 2 * stdtr(freedom, -abs(ratio(shift, error)))
    )


def rank_z(two: Sides) -> Array:
    """Mann and Whitney's statistic as a z-score, or for pairs Wilcoxon's, corrected for ties."""
    if two.paired:
        change = np.where(two.cases == two.rest, np.nan, two.cases - two.rest)
        return _signed_z(np.sign(change) * ranks(np.abs(change)))
    return _share_z(ranks(np.vstack([two.cases, two.rest])), len(two.cases), 1)


def chi_z(two: Sides) -> Array:
    """For 0/1 columns, the signed root of Pearson's chi-squared, or for pairs of McNemar's."""
    if two.paired:
        return _signed_z(two.cases - two.rest)
    return _share_z(np.vstack([two.cases, two.rest]), len(two.cases), 0)


def two_sided(z: Array) -> Array:
    return 2 * ndtr(-np.abs(z))


def column_aucs(X: Array, is_case: Array) -> Array:
    """Return the chance that a case's value is above another row's, ties counting half.

    A (classes, rows) `is_case` gives a row of chances for each class.
    """
    cases = is_case @ (1.0 * ~np.isnan(X))
    wins = is_case @ np.nan_to_num(ranks(X), copy=False) - cases * (cases + 1) / 2
    return ratio(wins, cases * (_known(X) - cases))


def _signed_z(changes: Array) -> Array:
    return ratio(np.nansum(changes, axis=0), np.sqrt(np.nansum(changes**2, axis=0)))


def _share_z(values: Array, cases: int, lost_freedom: int) -> Array:
    """The sum of the first `cases` rows, standardised as a random draw from all the rows."""
    centred, inside, total = values - known_mean(values), _known(values[:cases]), _known(values)
    variance = ratio(
        inside * (total - inside) * np.nansum(centred**2, axis=0), total * (total - lost_freedom)
    )
    return ratio(np.nansum(centred[:cases], axis=0), np.sqrt(variance))


def _known(values: Array) -> Array:
    return np.sum(~np.isnan(values), axis=0)
