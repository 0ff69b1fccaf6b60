"""Each metabolite's slope on a continuous outcome, or its hazard ratio, under one design."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from scipy.linalg import orth
from scipy.special import chdtrc, ndtr, ndtri

from mmray.analysis.linear_inputs import LinearDesign
from mmray.common.arrays import Array, ArrayTable
from mmray.outcomes.survival import EVENT, TIME
from mmray.stats.arrays import known_z_scores, standardised, varying
from mmray.stats.cox import RiskSets, cox
from mmray.stats.linear import moderated
from mmray.stats.relabelling import piled, resampled_p, tails_mislead
from mmray.stats.significance import LEVEL, WORTH_CHECKING, smaller_p

_VALUES_AT_ONCE, _LARGEST_ERROR = 60_000, 30
_RIDGE = 1e-7
"""Keeps the coefficient of a batch without events finite."""


class TrendModel(ABC):
    """A model of each metabolite with one contrast, which is named after the outcome."""

    always_resampled = False
    """Whether every small p-value is checked by resampling, and not only those of odd columns."""

    def __init__(self, design: LinearDesign, name: str) -> None:
        self.design, self.name = design, name

    @abstractmethod
    def fit(self, values: Array) -> ArrayTable:
        """Return the columns of `effects` for (units, features) values, with `linear_p_value`."""

    @property
    @abstractmethod
    def scores(self) -> Array:
        """A number for each unit that stands for its outcome in a test by resampling."""

    def effects(self, values: Array, detected: Array) -> Iterator[tuple[str, ArrayTable]]:
        """Yield the contrast's name and columns for one block, given on the task's rows."""
        design = self.design
        values, detected = design.per_unit(values), design.per_unit(1.0 * detected)
        table, labels = self.fit(values), (self.scores, design.covariates, design.blocks)
        amount, doubted = table["linear_p_value"].copy(), piled(values, detected)
        plain = values[:, ~doubted & ~np.isnan(amount)]
        doubted |= self.always_resampled or bool(plain.size and tails_mislead(plain, *labels))
        if (wanted := doubted & (amount < WORTH_CHECKING)).any():
            amount[wanted] = np.maximum(amount[wanted], resampled_p(values[:, wanted], *labels))
        detection = np.full(len(amount), np.nan)
        if (rare := (detected.mean(axis=0) <= 0.5) & (np.ptp(detected, axis=0) > 0)).any():
            flags = detected[:, rare]
            detection[rare] = np.maximum(
                self.fit(flags)["linear_p_value"], resampled_p(flags, *labels)
            )
        table |= {"p_value": smaller_p(amount, detection), "detection_p_value": detection}
        yield self.name, table | {"samples": np.sum(~np.isnan(values), axis=0)}


class SlopeModel(TrendModel):
    """The linear model of a metabolite on the outcome and the covariates."""

    @property
    def scores(self) -> Array:
        return self.design.y

    def fit(self, values: Array) -> ArrayTable:
        design = self.design
        matrix = np.column_stack([design.y - design.y.mean(), design.covariates])
        fit = moderated(values, matrix, np.eye(matrix.shape[1], 1), design.blocks)
        found = fit.estimate, fit.error, fit.low, fit.high, fit.p_value
        names = "estimate", "standard_error", "ci_low", "ci_high", "linear_p_value"
        table = {name: rows[0] for name, rows in zip(names, found, strict=True)}
        return table | {"estimate_per_sd": table["estimate"] * design.y.std(ddof=1)}


class HazardModel(TrendModel):
    """Cox's model of the time to the event on one metabolite, in SDs, and the covariates. Where a
    group has several outcomes, the standard errors allow for the groups."""

    always_resampled = True  # Wald's test errs where patients differ in a risk that is not known.

    def __init__(self, design: LinearDesign, name: str) -> None:
        super().__init__(design.unpaired(), name)
        self.sets = RiskSets(design.y[:, TIME], design.y[:, EVENT])
        self.terms = standardised(design.covariates[:, 1:])
        self.start = np.zeros(1)
        if self.terms.any():
            self.terms = orth(self.terms, 1e-9) * np.sqrt(len(design.y))
            self.start = np.r_[0, cox(self.terms[:, None], self.sets, _RIDGE).coefficients[0]]
        else:
            self.terms = self.terms[:, :0]

    @property
    def scores(self) -> Array:
        """The martingale residuals of the covariates' model."""
        return self.design.y[:, EVENT] - self.sets.expected(self.terms @ self.start[1:])[1]

    def fit(self, values: Array) -> ArrayTable:
        scaled = known_z_scores(values)
        usable = varying(values) & self._has_events(values)
        found = np.full((3, values.shape[1]), np.nan)
        lots = 1 + usable.sum() * len(values) * len(self.start) // _VALUES_AT_ONCE
        for lot in filter(len, np.array_split(np.flatnonzero(usable), lots)):
            found[:, lot] = self._solved(scaled[:, lot])
        estimate, error, drift = np.where(found[1] < _LARGEST_ERROR, found, np.nan)
        low, high = estimate + np.outer([-1, 1], ndtri(1 - LEVEL / 2) * error)
        return {
            "estimate": estimate,
            "standard_error": error,
            "ci_low": low,
            "ci_high": high,
            "linear_p_value": 2 * ndtr(-np.abs(estimate / error)),
            "hazard_ratio": np.exp(estimate),
            "hazard_ratio_low": np.exp(low),
            "hazard_ratio_high": np.exp(high),
            "proportional_p_value": chdtrc(1, drift),
        }

    def _has_events(self, values: Array) -> Array:
        """Return whether each feature was measured in more events than the model has terms."""
        return np.sum(~np.isnan(values[self.sets.events]), axis=0) > len(self.start)

    def _solved(self, scaled: Array) -> Array:
        """Return (3, features): the log hazard ratio, its standard error and its drift."""
        X = np.empty((*scaled.shape, len(self.start)))
        X[..., 0], X[..., 1:] = scaled, self.terms[:, None]
        fit = cox(X, self.sets, _RIDGE, self.design.clusters, self.start)
        return np.array([fit.coefficients[:, 0], np.sqrt(abs(fit.covariance[:, 0, 0])), fit.drift])
