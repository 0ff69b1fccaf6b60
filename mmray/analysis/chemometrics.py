"""Confusion counts per class, and each molecule's ANOVA, correlations, VIP and loading."""

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.pca import preprocessed
from mmray.analysis.run import TaskRun, long_frame, named
from mmray.analysis.summary import class_estimates
from mmray.common.arrays import Array, ArrayTable
from mmray.design.tasks import covariate_columns
from mmray.outcomes.class_metrics import METRICS
from mmray.outcomes.dataset import Dataset
from mmray.stats.anova import Term, anova
from mmray.stats.intervals import interval
from mmray.stats.jackknife import Scored
from mmray.stats.significance import fdr

LABEL = "(class)"
_RATES = ("sensitivity", "specificity", "accuracy")


@analysis(
    gives=["class_counts", "anova", "molecules", "correlations"],
    needs=["loadings", "importances"],
    kinds=["classes"],
)
def tables(
    run: TaskRun, loadings: pd.DataFrame, importances: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    data = preprocessed(run)
    data = data.select(np.flatnonzero(data.columns.kinds == "metabolomics"))
    covariates = _covariates(run)
    design = {LABEL: Term(data.y.astype(float), True)}
    if run.task.batches is not None:
        design["(batch)"] = Term(run.task.batches.astype(float), True)
    effects = _effects(data, design | covariates, ["f", "freedom", "residual_freedom"])
    numeric = {name: term for name, term in covariates.items() if not term.categorical}
    correlations = [_effects(data, {name: term}, ["correlation"]) for name, term in numeric.items()]
    found = {
        "class_counts": _class_counts(run),
        "anova": effects,
        "molecules": _molecules(loadings, importances, effects[effects["term"] == LABEL]),
        "correlations": pd.concat(correlations or [effects[:0]], ignore_index=True),
    }
    return {name: table for name, table in found.items() if len(table)}


def _covariates(run: TaskRun) -> dict[str, Term]:
    terms = {}
    for name, column in covariate_columns(run.cohort, run.settings.covariates or []).items():
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        values = column.cat.codes.where(column.notna()) if categorical else column
        terms[str(name)] = Term(values.to_numpy(float)[run.task.rows], categorical)
    return terms


def _effects(data: Dataset, terms: dict[str, Term], fields: list[str]) -> pd.DataFrame:
    parts, count = [], len(data.columns)
    for name, effect in zip(terms, anova(data.X, [*terms.values()], data.groups), strict=True):
        table = {"feature": data.columns.names, "block": data.columns.blocks}
        table |= {field: np.broadcast_to(getattr(effect, field), count) for field in fields}
        table |= {"p_value": effect.p_value, "q_value": fdr(effect.p_value)}
        parts.append(({"term": name}, table))
    return long_frame(parts)


def _molecules(
    loadings: pd.DataFrame, importances: pd.DataFrame, effects: pd.DataFrame
) -> pd.DataFrame:
    """PLS-DA's VIP and first loading, averaged over the splits, beside the class's p-value."""
    if loadings.empty or importances.empty:
        return pd.DataFrame()
    keys = ["modality", "model", "feature"]
    loadings = loadings.query("component == 1")
    vips = importances.query("`class` == 'all' and part == 'train'")
    means = vips.groupby(keys, sort=False).agg(vip=("importance", "mean"))
    means = means.join(loadings.groupby(keys)["loading"].mean(), how="inner").reset_index()
    return means.merge(effects[["feature", "block", "p_value", "q_value"]], on="feature")


def _class_counts(run: TaskRun) -> pd.DataFrame:
    classes, parts = {"class": np.array(run.task.outcome.outputs)}, []
    for key, results in run.by_model().items():
        if fits := run.scored(results):
            parts.append((named(key), classes | _counts(fits, run.task.y) | _rates(run, key)))
    return long_frame(parts)


def _counts(fits: list[Scored], y: Array) -> ArrayTable:
    """Test rows per fit. `none` and `several` count rows by how many classes took them."""
    claimed = np.vstack([fit.verdicts for fit in fits])
    own = np.concatenate([y[fit.rows] for fit in fits])[:, None] == np.arange(claimed.shape[1])
    claims = claimed.sum(axis=1, keepdims=True)
    rows = {"tp": own & claimed, "fn": own & ~claimed, "fp": ~own & claimed, "tn": ~own & ~claimed}
    rows |= {"none": own & (claims == 0), "several": own & (claims > 1)}
    return {name: marked.sum(axis=0) / len(fits) for name, marked in rows.items()}


def _rates(run: TaskRun, key: tuple[str, str]) -> ArrayTable:
    by_class = np.reshape(
        interval(class_estimates(run, key), run.resampling), (3, -1, len(METRICS))
    )
    return {
        rate + end: values[1:-1, METRICS.index(rate)]
        for rate in _RATES
        for end, values in zip(("", "_low", "_high"), by_class, strict=True)
    }
