"""A linear model's equation, on log2 of amounts and on other values as they are given.

The coefficients are read off the fitted pipeline, by changing one input at a time, and the
equation is kept only if it gives that pipeline's scores for every training row.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from mmray.common.arrays import Array
from mmray.fitting.pipeline import Pipeline
from mmray.models.continuous.linear import RidgeRegression
from mmray.models.members.linear import Logistic
from mmray.models.survival.linear import Cox
from mmray.outcomes.dataset import Dataset
from mmray.outcomes.survival import EVENT, TIME
from mmray.preprocess.profile import Profile
from mmray.stats.arrays import numbered
from mmray.stats.coefficients import BASELINE, INTERCEPT, ridge_errors
from mmray.stats.cox import RiskSets, cox
from mmray.stats.significance import LEVEL

LOG2, AS_GIVEN, INDICATOR = "log2", "as given", "1 if so, else 0"
MOST_TERMS = 500


class _Term(NamedTuple):
    """`level` is a category's number. An empty cell counts as `if_empty`, and a zero under a
    logarithm as `if_zero`."""

    feature: str
    coefficient: float
    scale: str
    if_empty: float
    if_zero: float
    input: int
    level: float = np.nan

    def values(self, X: Array) -> Array:
        given = X[:, self.input]
        if self.scale == INDICATOR:
            return np.where(np.isnan(given), self.if_empty, given == self.level)
        given = np.where(np.isnan(given), self.if_empty, given)
        if self.scale == AS_GIVEN:
            return given
        return np.log2(np.where(given > 0, given, self.if_zero))


def equation(
    pipeline: Pipeline, train: Dataset, needed: Array, logged: Mapping[str, bool]
) -> pd.DataFrame | None:
    """Return the table `equation`, or None if the pipeline is not linear on those scales."""
    kind, columns = train.outcome.kind, train.columns
    if needed.sum() > MOST_TERMS or (kind == "classes" and train.n_classes != 2):
        return None

    def score(X: Array) -> Array:
        predictions = pipeline.predictions(X)
        return np.diff(np.log(predictions))[:, 0] if kind == "classes" else predictions[:, 0]

    amounts = (columns.kinds == "metabolomics") & ~np.isin(columns.blocks, list(logged))
    seen = Profile(np.where(amounts & ~(train.X > 0), np.nan, train.X))
    base = np.where(columns.categorical, seen.minimum, seen.mean)
    with np.errstate(all="ignore"):
        terms = [
            term
            for at in np.flatnonzero(needed & (seen.sd > 0)).tolist()
            for term in _terms(score, base, train, at, amounts[at], seen.sd[at])
        ]
        if not terms:
            return None
        design = np.column_stack([term.values(train.X) for term in terms])
        slopes, scores = np.array([term.coefficient for term in terms]), score(train.X)
        intercepts = scores - design @ slopes
        if not np.ptp(intercepts) <= 1e-6 * scores.std():
            return None
    table = pd.DataFrame(terms).drop(columns=["input", "level"])
    half = ndtri(1 - LEVEL / 2) * _errors(pipeline, design, scores, train)
    ratio = train.outcome.ratio
    shown = np.exp if ratio else np.positive
    with np.errstate(over="ignore"):
        found = {ratio: shown(slopes)} if ratio else {}
        found |= {"ci_low": shown(slopes - half), "ci_high": shown(slopes + half)}
    constants = {INTERCEPT: intercepts.mean()}
    if kind == "survival":
        risk, survival = pipeline.predictions(base[None])[0]
        constants[BASELINE] = survival ** np.exp(-risk)
    rows = pd.DataFrame(constants.items(), columns=["feature", "coefficient"])
    table = pd.concat([rows, table.assign(**found)], ignore_index=True)
    return table[["feature", "coefficient", *found, "scale", "if_empty", "if_zero"]]


def _terms(
    score: Callable[[Array], Array], base: Array, train: Dataset, at: int, amount: bool, sd: float
) -> list[_Term]:
    """Return one input's terms, or none if the score does not depend on it."""
    name, levels, given = train.columns.names[at], train.columns.levels[at], train.X[:, at]
    step = base[at] if amount else sd
    tried = np.unique(given[~np.isnan(given)])[1:] if levels else np.array([base[at] + step])
    rows = np.tile(base, (len(tried) + 3, 1))
    rows[1:, at] = [np.nan, 0, *tried]
    scores = score(rows)
    empty, zero, *slopes = scores[1:] - scores[0]
    if np.abs(slopes).max() < 1e-12:
        return []
    if levels:
        like = np.abs(np.append(slopes, 0) - empty).argmin()
        return [
            _Term(
                f"{name} = {levels[int(code)]}",
                slope,
                INDICATOR,
                1.0 * (k == like),
                np.nan,
                at,
                code,
            )
            for k, (code, slope) in enumerate(zip(tried, slopes, strict=True))
        ]
    if amount:
        if_empty, if_zero = base[at] * 2 ** (np.array([empty, zero]) / slopes[0])
        return [_Term(name, slopes[0], LOG2, if_empty, if_zero, at)]
    return [_Term(name, slopes[0] / sd, AS_GIVEN, base[at] + empty / slopes[0] * sd, np.nan, at)]


def _errors(pipeline: Pipeline, design: Array, scores: Array, train: Dataset) -> Array:
    """Return the coefficients' standard errors; NaN for a model that has no such theory."""
    model = pipeline.model
    if type(model) is Logistic:
        risk = expit(scores)
        return ridge_errors(design, 1 / model.C, risk * (1 - risk), train.y - risk, train.groups)
    if type(model) is RidgeRegression:
        return ridge_errors(design, model.alpha, None, train.y - scores, train.groups)
    if type(model) is Cox:
        spread, sets = design.std(axis=0, ddof=1), RiskSets(train.y[:, TIME], train.y[:, EVENT])
        groups = None if train.groups is None else numbered(train.groups, len(design))
        fit = cox((design / spread)[:, None], sets, max(model.alpha, 1e-9), groups)
        return np.sqrt(fit.covariance[0].diagonal()) / spread
    return np.full(design.shape[1], np.nan)
