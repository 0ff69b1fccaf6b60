"""The test AUC within each level of the study's `subgroup`, of models trained on everyone."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mmray.analysis.run import TaskRun
from mmray.common.arrays import Array
from mmray.design.subgroups import subgroup_levels
from mmray.outcomes.class_metrics import AUC, measures
from mmray.stats.intervals import interval
from mmray.stats.jackknife import Design, Scored, jackknife

_COLUMNS = ["variable", "level", "samples", "modality", "model", "auc", "ci_low", "ci_high"]


def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    levels = subgroup_levels(run.cohort, run.study.subgroup or "").iloc[run.task.rows]
    rows = []
    for level in levels.cat.remove_unused_categories().cat.categories:
        inside = (levels == level).to_numpy()
        rows += [(levels.name, level, inside.sum(), *row) for row in _scores(run, inside)]
    return {"subgroups": pd.DataFrame(rows, columns=_COLUMNS)}


def _scores(run: TaskRun, inside: Array) -> Iterator[tuple[str, str, float, float, float]]:
    y, splits = run.task.y, [(train, test[inside[test]]) for train, test in run.splits]
    for key, results in run.by_model().items():
        fits = [_within(fit, inside[fit.rows]) for fit in run.scored(results)]
        if fits := [fit for fit in fits if len(np.unique(y[fit.rows])) > 1]:
            design = Design.of(y, run.task.groups, splits, run.design.by_batch)
            mean, low, high = interval(jackknife(fits, design, measures), design)
            yield *key, mean[AUC], low[AUC], high[AUC]
        else:
            yield *key, np.nan, np.nan, np.nan


def _within(fit: Scored, kept: Array) -> Scored:
    return Scored(
        fit.split, fit.rows[kept], fit.probabilities[kept], fit.verdicts[kept], fit.train_auc
    )
