"""A run's models, fitted again on their splits and explained on the test rows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mmray.common.arrays import Array, Columns
from mmray.common.errors import InputError
from mmray.common.names import match_name
from mmray.design.plan import Planner
from mmray.evaluation.refit import refit
from mmray.explain.pipelines import shap_values
from mmray.final.saving import stored_study, stored_task
from mmray.outcomes.outcome import Outcome
from mmray.stats.folds import Split
from mmray.store.saved_run import SavedRun

if TYPE_CHECKING:
    import shap


def explanation(
    results: SavedRun,
    chosen: tuple[str, str, str, str],
    split: int | None = None,
    output: str | None = None,
    log_odds: bool = False,
) -> "shap.Explanation":
    """`chosen` is the cohort, task, modality and model. `Results.explanation` has the rest."""
    cohort, name, modality, model = chosen
    study = stored_study(results)
    task, matrix = stored_task(results, study, cohort, name)
    if log_odds and task.outcome.kind != "classes":
        raise InputError(f"`log_odds` is for classes, and this outcome is {task.outcome.kind}.")
    targets = explained_outputs(task.outcome, task.y, output)
    series = Planner(task, matrix).series(model, study.recipes, modality, study.seeds[0])
    data, parts = task.dataset(matrix, modality), []
    for number, (train, test) in _splits(results.of_task("splits", cohort, name), task.ids, split):
        fitted = refit(series, task, matrix, (number, train))
        found = shap_values(fitted, data.X[train], data.X[test], targets[test], log_odds)
        parts.append((test, *found))
    rows, values, base = map(np.concatenate, zip(*parts, strict=True))

    import shap

    shown = np.arange(len(task.modalities[modality]))  # Covariates and batches come after these.
    columns, X = data.columns.take(shown), data.X[np.ix_(rows, shown)]
    return shap.Explanation(
        values[:, shown],
        base + values[:, len(shown) :].sum(axis=1),
        X,
        display_data=_with_level_names(X, columns),
        instance_names=task.ids[rows].tolist(),
        feature_names=columns.names.tolist(),
    )


def explained_outputs(outcome: Outcome, classes: Array, output: str | None = None) -> Array:
    """Return the position of each row's explained prediction: the named class, or else the case,
    the value or the risk. Of three or more classes it is the row's own, given in `classes`."""
    if outcome.kind != "classes":
        match_name(output or outcome.outputs[0], outcome.outputs[:1], "output")
        return np.zeros(len(classes), np.int64)
    if output is not None:
        named = outcome.outputs.index(match_name(str(output), outcome.outputs, "class"))
        return np.full(len(classes), named)
    return classes if len(outcome.outputs) > 2 else np.ones(len(classes), np.int64)


def _splits(table: pd.DataFrame, ids: Array, only: int | None) -> Iterator[tuple[int, Split]]:
    """Yield the split numbered `only`, from 1, or else the first ones that share no test row."""
    if only is not None and only not in table["split"].to_numpy():
        raise InputError(
            f"`split` is {only!r}, and the run has splits 1 to {table['split'].max()}."
        )
    tested = np.zeros(len(ids), bool)
    for number, rows in table.groupby("split"):
        positions = pd.Index(ids).get_indexer(rows["id"])
        split = Split(*(positions[rows["role"] == role] for role in Split._fields))
        if only in (None, number):
            if tested[split.test].any():
                return
            tested[split.test] = True
            yield number - 1, split


def _with_level_names(X: Array, columns: Columns) -> Array | None:
    if not columns.categorical.any():
        return None
    shown = X.astype(object)
    for j in np.flatnonzero(columns.categorical):
        shown[:, j] = [code if np.isnan(code) else columns.levels[j][int(code)] for code in X[:, j]]
    return shown
