"""Every metric of every model with its interval, overall and for each class."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun, long_frame, named
from mmray.common.arrays import Array, ArrayTable
from mmray.outcomes.class_metrics import METRICS, class_measures
from mmray.stats.arrays import known_variance
from mmray.stats.intervals import interval
from mmray.stats.jackknife import Estimate, jackknife

WEIGHTED = "weighted mean"
_NUMBERS = ("mean", "sd", "ci_low", "ci_high")


@analysis(gives=["summary", "class_summary"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    summary = long_frame(
        (named(key), _intervals(run, run.estimates.get(key))) for key in run.by_model()
    )
    found = {"summary": summary.assign(method=_method(run))}
    if len(run.outcome.contrasts) > 1:
        found["class_summary"] = long_frame(_by_class(run))
    return found


def class_estimates(run: TaskRun, key: tuple[str, str]) -> Estimate:
    """All metrics overall, then for each class against the rest, then weighted by class size."""

    def measure(
        y: Array, probabilities: Array, verdicts: Array, weights: Array, levels: Array | None
    ) -> Array:
        each = class_measures(y, probabilities, verdicts, weights, levels)
        sizes = (weights @ np.eye(each.shape[1])[y])[:, :, None]
        weighted = np.sum(np.where(sizes > 0, each, 0) * sizes, axis=1) / sizes.sum(axis=1)
        overall = run.outcome.measures(y, probabilities, verdicts, weights, levels)
        return np.hstack([overall, each.reshape(len(each), -1), weighted])

    with np.errstate(invalid="ignore"):
        return jackknife(run.scored(run.by_model()[key]), run.resampling, measure)


def _by_class(run: TaskRun) -> Iterator[tuple[dict[str, Any], ArrayTable]]:
    classes = np.repeat([*run.task.outcome.outputs, WEIGHTED], len(METRICS))
    for key in run.estimates:
        table = _intervals(run, class_estimates(run, key))
        yield named(key), {"class": classes} | {k: v[len(METRICS) :] for k, v in table.items()}


def _intervals(run: TaskRun, estimate: Estimate | None) -> ArrayTable:
    metrics = run.outcome.metrics
    if estimate is None:
        empty = dict.fromkeys(_NUMBERS, np.full(len(metrics), np.nan))
        return {"metric": np.array(metrics)} | empty | {"splits": np.zeros(len(metrics), int)}
    mean, low, high = interval(estimate, run.resampling)
    numbers = (mean, np.sqrt(known_variance(estimate.values)), low, high)
    return {
        "metric": np.resize(metrics, len(mean)),
        **dict(zip(_NUMBERS, numbers, strict=True)),
        "splits": np.sum(~np.isnan(estimate.values), axis=0),
    }


def _method(run: TaskRun) -> str:
    if len(run.splits) == 1:
        return "jackknife over the test subjects of one split"
    if run.resampling.by_batch:
        return "jackknife over subjects, widened for the variation between batches"
    return "jackknife over subjects, widened for the overlap of the splits"
