"""Paired differences between the models on one modality, and the modalities under one model."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun, long_frame, named
from mmray.common.arrays import ArrayTable
from mmray.stats.intervals import difference
from mmray.stats.significance import fdr

_COLUMNS = ["metric", "modality_a", "model_a", "modality_b", "model_b"]
_NUMBERS = ["difference", "ci_low", "ci_high", "p_value"]


@analysis(gives=["comparisons"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    table = long_frame(_differences(run)).reindex(columns=[*_COLUMNS, *_NUMBERS])
    return {"comparisons": table.assign(q_value=table.groupby("metric")["p_value"].transform(fdr))}


def compared(run: TaskRun) -> list[tuple[tuple[str, str], tuple[str, str]]]:
    return [(a, b) for a, b in combinations(run.estimates, 2) if a[0] == b[0] or a[1] == b[1]]


def _differences(run: TaskRun) -> Iterator[tuple[dict[str, Any], ArrayTable]]:
    for a, b in compared(run):
        gap, p = difference(run.estimates[a], run.estimates[b], run.resampling)
        numbers = dict(zip(_NUMBERS, [*gap, p], strict=True))
        yield named(a, "_a") | named(b, "_b"), {"metric": np.array(run.outcome.metrics)} | numbers
