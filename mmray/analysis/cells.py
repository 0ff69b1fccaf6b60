"""The tables that list what each cell gave: scores, predictions, importances and details."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import Result, TaskRun, long_frame
from mmray.common.arrays import Array, ArrayTable
from mmray.evaluation.records import OK, Cell
from mmray.outcomes.class_metrics import METRICS, class_scores
from mmray.outcomes.classes import Classes

_Part = tuple[str, dict[str, Any], ArrayTable]


@analysis(gives=["scores", "predictions", "class_scores", "importances", "attributions"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    parts = defaultdict(list)
    for result in run.results():
        for cell in result.cells:
            for name, lead, table in _parts(run, result, cell):
                parts[name].append((result.identity(cell) | lead, table))
    return {name: long_frame(found) for name, found in parts.items()}


def _parts(run: TaskRun, result: Result, cell: Cell) -> Iterator[_Part]:
    columns = [prefix + metric for prefix in ("", "train_") for metric in run.outcome.metrics]
    values = np.full(len(columns), np.nan)
    if cell.status == OK:
        values = np.concatenate([cell.scores, cell.arrays["train_scores"]])
    yield "scores", {"status": cell.status}, dict(zip(columns, values[:, None], strict=True))
    if cell.status != OK:
        return
    test = run.splits[cell.split].test
    y, results = run.task.y[test], (cell.arrays["predictions"], cell.arrays["verdicts"])
    listed = run.outcome.observed(y) | run.outcome.predicted(*results)
    yield "predictions", {}, {"id": run.task.ids[test]} | listed
    if isinstance(run.outcome, Classes):
        yield "class_scores", {}, _by_class(run.outcome.names, y, *results, run.task.levels(test))
    yield from _importances(run, cell, run.data.columns.names[result.features], test)
    for name, table in cell.tables.items():
        ids = {"id": run.task.ids[test[table["row"]]]} if "row" in table else {}
        yield name, {}, ids | {column: table[column] for column in table if column != "row"}


def _by_class(
    classes: tuple[str, ...], y: Array, probabilities: Array, verdicts: Array, levels: Array | None
) -> ArrayTable:
    sizes = np.bincount(y, minlength=len(classes))
    each = class_scores(y, probabilities, verdicts, levels)
    means = [np.average(each[sizes > 0], 0, weights) for weights in (None, sizes[sizes > 0])]
    rows = {"class": np.append(classes, ["macro mean", "weighted mean"])}
    return rows | dict(zip(METRICS, np.vstack([each, *means]).T, strict=True))


def _importances(run: TaskRun, cell: Cell, names: Array, test: Array) -> Iterator[_Part]:
    if "importance" not in cell.arrays:
        return
    overall = {"train_importance": cell.arrays["importance"][None]}
    for part in ("train", "test"):
        rows: Any = (overall | cell.arrays).get(f"{part}_importance", [])
        for label, values in zip(("all", *run.task.outcome.outputs), rows, strict=False):
            lead = {"class": label, "part": part}
            yield "importances", lead, {"feature": names, "importance": values}
    if "attributions" in cell.arrays:
        shown = names[cell.arrays["attributed"]]
        table = {"id": run.task.ids[test].repeat(len(shown)), "feature": np.tile(shown, len(test))}
        yield "attributions", {}, table | {"attribution": cell.arrays["attributions"].ravel()}
