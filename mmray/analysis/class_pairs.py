"""Tests of each pair of classes under the recommended model, for three or more classes."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun, named
from mmray.common.arrays import Array
from mmray.outcomes.classes import Classes
from mmray.outcomes.metrics import HEADLINE
from mmray.stats.arrays import ratio
from mmray.stats.confounding import comparable
from mmray.stats.intervals import interval
from mmray.stats.jackknife import Resampling, Scored, jackknife
from mmray.stats.significance import LEVEL


@analysis(gives=["class_pairs"], needs=["best_model"], kinds=["classes"])
def tables(run: TaskRun, best_model: pd.DataFrame) -> dict[str, pd.DataFrame]:
    names = run.outcome.outputs
    if len(names) < 3 or best_model.empty:
        return {}
    key = best_model["modality"].iloc[0], best_model["model"].iloc[0]
    fits, rows = run.scored(run.by_model()[key]), []
    # Once the classes differ at all, at most this many pairs can be alike (Shaffer 1986).
    level = LEVEL / comb(len(names) - 1, 2)
    for a, b in combinations(range(len(names)), 2):
        mean, low, high, least = _pair(run, fits, a, b, level)
        scores = {run.outcome.headline: mean, "ci_low": low, "ci_high": high}
        apart = bool(least > run.outcome.chance) and not run.task.no_claim
        pair = {"class_a": names[a], "class_b": names[b]}
        rows.append(named(key) | pair | scores | {"told_apart": apart})
    return {"class_pairs": pd.DataFrame(rows)}


def _pair(run: TaskRun, fits: list[Scored], a: int, b: int, level: float) -> list[float]:
    """Return the score of class `b` against `a`, its interval, and its lower limit at `level`."""
    y, levels = run.task.y, run.task.levels()
    used = (y == a) | (y == b)
    place = np.cumsum(used) - 1
    units, is_b = run.resampling.units[used], 1 * (y[used] == b)
    levels = None if levels is None else levels[used]

    def kept(rows: Array) -> Array:
        return place[rows[used[rows]]]

    def narrowed(fit: Scored) -> Scored:
        two = fit.predictions[used[fit.rows]][:, [a, b]]
        two = ratio(two, two.sum(axis=1, keepdims=True), 0.5)
        return fit._replace(rows=kept(fit.rows), predictions=two, verdicts=two > 0.5)

    own = [fit for fit in map(narrowed, fits) if len(np.unique(is_b[fit.rows])) == 2]
    if not own or (levels is not None and not comparable(is_b, levels, units)):
        return [np.nan] * 4
    splits = [(kept(train), kept(test)) for train, test in run.splits]
    outcome, by_batch = Classes(("a", "b")), run.resampling.by_batch
    design = Resampling.of(outcome, is_b, units, splits, by_batch, levels)
    estimate = jackknife(own, design)
    found = [*interval(estimate, design), interval(estimate, design, level).low]
    return [float(values[HEADLINE]) for values in found]
