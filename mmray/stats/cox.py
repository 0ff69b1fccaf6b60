"""Cox's proportional hazards model, with Efron's rule for tied times, for many fits at once."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np

from mmray.common.arrays import Array
from mmray.outcomes.curves import kaplan_meier
from mmray.stats.arrays import sums_by

_MOST_STEPS, _LONGEST_STEP, _LARGEST_RISK = 30, 3.0, 20.0


class RiskSets:
    """The rows at risk at each event, within its stratum. Rows are the first axis of all arrays.

    Of d tied events, the k-th (from 0) counts the tied rows at 1 - k / d of their weight.
    """

    def __init__(self, time: Array, event: Array, strata: Array | None = None) -> None:
        strata = np.zeros(len(time), int) if strata is None else strata
        self.time, self.event = time, event
        self._order = order = np.lexsort((event, -time, strata))
        happened, new_stratum = event[order] > 0, np.diff(strata[order], prepend=-1) != 0
        new_time = new_stratum | (np.diff(time[order], prepend=np.inf) != 0)
        stratum, tie = _runs(new_stratum), _runs(new_time | np.diff(happened, prepend=False))
        at = np.flatnonzero(happened)
        self.events = order[at]
        # For each event, positions among the ordered rows; for each row, among the events.
        self._start, (self._first, self._past) = stratum[0, at], tie[:, at]
        self._of_rows = at.searchsorted([_runs(new_time)[0], stratum[1], *tie])[:, order.argsort()]
        self._share = (at - self._first) / (self._past - self._first)
        self.known = np.ones((len(time), 1, 1))

    def among(self, known: Array) -> Self:
        """Return the risk sets of fits that each keep their own rows: (rows, fits) booleans."""
        other, (first, past) = copy(self), self._of_rows[2:, self.events]
        before = _running(known[self.events])
        other._share = (before[:-1] - before[first]) / np.maximum(before[past] - before[first], 1)
        other.known = 1.0 * known[..., None]
        return other

    def sums(self, values: Array) -> Array:
        """Return the sum of `values` over the rows at risk at each event."""
        running = _running(values[self._order])
        tied = _down(self._share, values) * (running[self._past] - running[self._first])
        return running[self._past] - running[self._start] - tied

    def shared_out(self, values: Array) -> Array:
        """Return for each row the sum of the events' `values` while it is at risk."""
        whole, tied = _running(values), _running(_down(self._share, values) * values)
        start, end, first, past = self._of_rows
        return whole[end] - whole[start] - tied[past] + tied[first]

    def tied_means(self, values: Array) -> Array:
        """Return for each event the mean of `values` over the events at its time."""
        counted, (first, past) = self.known[self.events], self._of_rows[2:, self.events]
        running, counts = _running(values * counted), _running(counted)
        return (running[past] - running[first]) / np.maximum(counts[past] - counts[first], 1)

    def expected(self, risk: Array) -> tuple[float, Array]:
        """Return minus the log partial likelihood, and each row's expected number of events."""
        hazard = relative_hazard(risk)
        totals = self.sums(hazard)
        loss = np.log(totals / hazard[self.events]).sum()
        return float(loss), hazard * self.shared_out(1 / totals)


class CoxFit(NamedTuple):
    """`coefficients` is (fits, terms) and `covariance` (fits, terms, terms). `drift` is the
    chi-squared statistic, of one degree of freedom, against the first term's proportionality."""

    coefficients: Array
    covariance: Array
    drift: Array


def cox(
    X: Array,
    sets: RiskSets,
    ridge: float = 1e-9,
    groups: Array | None = None,
    start: Array | float = 0.0,
) -> CoxFit:
    """Fit each of the (rows, fits, terms) designs by Newton's method. With `groups`, the covariance
    is the sandwich over them (Lin and Wei 1989). The drift is Grambsch and Therneau's (1994) score
    test, against time as the Kaplan-Meier curve counts it. A row with a NaN is left out of that
    fit."""
    if (gaps := np.isnan(X)).any():
        X, sets = np.where(gaps, 0, X), sets.among(np.logical_not(gaps.any(axis=2)))
    X = X - X.mean(axis=0)
    coefficients = np.zeros(X.shape[1:]) + start
    penalty, spread = ridge * np.eye(X.shape[2]), X.std(axis=0)
    for _ in range(_MOST_STEPS):
        at = _AtRisk(X, coefficients, sets)
        slope = at.schoenfeld().sum(axis=0) - ridge * coefficients
        inverse = np.linalg.inv(at.information(np.ones(len(sets.events))) + penalty)
        step = np.matvec(inverse, slope)
        length = np.linalg.norm(step * spread, axis=1, keepdims=True)
        coefficients += step / np.maximum(length / _LONGEST_STEP, 1)
        if np.vecdot(step, slope).max() < 1e-10:
            break
    covariance = inverse
    if groups is not None:
        scores = sums_by(at.score_residuals(), groups)
        covariance = inverse @ _products(scores, scores) @ inverse
    return CoxFit(coefficients, covariance, at.drift(inverse))


def relative_hazard(risk: Array) -> Array:
    return np.exp(np.clip(risk, -_LARGEST_RISK, _LARGEST_RISK))


class _AtRisk:
    """The means and covariances of the terms among the rows at risk, under some coefficients."""

    def __init__(self, X: Array, coefficients: Array, sets: RiskSets) -> None:
        self.X, self.sets = X, sets
        self.hazard = relative_hazard(np.vecdot(X, coefficients))[..., None] * sets.known
        # An event that is left out has endless hazard at risk, and so no weight.
        self.counted = sets.known[sets.events]
        self.totals = np.where(self.counted, sets.sums(self.hazard), np.inf)
        self.means = sets.sums(self.hazard * X) / self.totals

    def schoenfeld(self) -> Array:
        """Return the terms of each event's row, less their means among the rows at risk."""
        return self.X[self.sets.events] * self.counted - self.means

    def information(self, weights: Array) -> Array:
        """Return the sum of the covariances at the events, each with its weight."""
        weights = weights[:, None, None]
        rows = self.hazard * self.sets.shared_out(weights / self.totals)
        return _products(rows * self.X, self.X) - _products(weights * self.means, self.means)

    def score_residuals(self) -> Array:
        sets, X = self.sets, self.X
        expected = X * sets.shared_out(1 / self.totals) - sets.shared_out(self.means / self.totals)
        residuals = -self.hazard * expected
        residuals[sets.events] += (X[sets.events] - sets.tied_means(self.means)) * self.counted
        return residuals

    def drift(self, inverse: Array) -> Array:
        sets = self.sets
        clock = 1 - kaplan_meier(sets.time, sets.event).at(sets.time[sets.events], "left")
        clock -= clock.mean()
        slope = clock @ self.schoenfeld()[..., 0]
        mixed = self.information(clock)[:, 0]
        variance = self.information(clock**2)[:, 0, 0] - np.vecdot(mixed, np.matvec(inverse, mixed))
        return slope**2 / np.maximum(variance, 1e-300)


def _runs(starts: Array) -> Array:
    """Return (2, rows): where each row's run starts, and where the next one does."""
    first, run = np.flatnonzero(starts), np.cumsum(starts) - 1
    return np.array([first[run], np.append(first[1:], len(starts))[run]])


def _running(values: Array) -> Array:
    return np.cumulative_sum(values, axis=0, include_initial=True)


def _down(values: Array, like: Array) -> Array:
    """Return `values` shaped to multiply the first axes of an array such as `like`."""
    return values.reshape(*values.shape, *[1] * (like.ndim - values.ndim))


def _products(A: Array, B: Array) -> Array:
    return A.transpose(1, 2, 0) @ B.transpose(1, 0, 2)
