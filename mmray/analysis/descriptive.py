"""Two-sample tests of every feature: the case class, or each class, against the rest."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun
from mmray.common.arrays import Array, contrasted
from mmray.stats.arrays import known_mean, ranks
from mmray.stats.descriptive import (
    Difference,
    chi_z,
    rank_z,
    sides,
    stratified_test,
    t_test,
    two_sided,
)
from mmray.stats.significance import fdr

_DIFFERENCE = ["difference", "difference_low", "difference_high"]
_FOLD_CHANGE = ["fold_change", "ci_low", "ci_high"]
_COLUMNS = ["feature", "block", "class", "level", "test", "paired", "direction"]


@analysis(gives=["descriptive"], kinds=["classes"], early=True)
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    table = pd.concat(_tests(run), ignore_index=True)
    table["direction"] = np.sign(table["z"]).map({1: "higher", -1: "lower", 0: "equal"})
    table = table.reindex(columns=[*_COLUMNS, *_FOLD_CHANGE, *_DIFFERENCE, "p_value"])
    return {"descriptive": table.assign(q_value=table.groupby("test")["p_value"].transform(fdr))}


def _tests(run: TaskRun) -> Iterator[pd.DataFrame]:
    X, columns, classes = run.data.X, run.data.columns, run.task.outcome.outputs
    ends = np.fmin.reduce(X), np.fmax.reduce(X)
    two_valued = np.all((ends[0] == X) | (ends[1] == X) | np.isnan(X), axis=0)
    discrete = columns.categorical | (two_valued & (columns.kinds == "clinical"))
    numbers, amounts = X[:, ~discrete], _are_amounts(run)[~discrete]
    floor = np.where(numbers > 0, numbers, np.inf).min(axis=0) / 5
    scaled = np.where(amounts, np.log(np.maximum(numbers, floor)), numbers)
    sources, levels, shares = _levels(run, np.flatnonzero(discrete))

    def frame(positions: Array, values: dict[str, object]) -> pd.DataFrame:
        names = {"feature": columns.names[positions], "block": columns.blocks[positions]}
        return pd.DataFrame(names | values)

    for k in contrasted(len(classes)):
        two = sides(scaled, run.task.y == k, run.resampling.units)
        lead = {"class": classes[k], "paired": two.paired}
        shift = _within(run, scaled, k) or t_test(two)
        sizes = np.array(shift[:3])
        with np.errstate(over="ignore"):
            effects = [*np.exp(np.where(amounts, sizes, np.nan)), *np.where(amounts, np.nan, sizes)]
        effect = lead | dict(zip([*_FOLD_CHANGE, *_DIFFERENCE], effects, strict=True))
        z = rank_z(two)
        by_rank = _within(run, ranks(scaled), k) if run.task.confounded else None
        yield frame(~discrete, effect | {"test": "mann_whitney"} | _tested(z, by_rank))
        yield frame(~discrete, effect | {"test": "t", "z": sizes[0], "p_value": shift.p_value})
        if levels:
            two = sides(shares, run.task.y == k, run.resampling.units)
            z, gap = chi_z(two), known_mean(two.cases) - known_mean(two.rest)
            within = _within(run, shares, k)
            test = {"test": "chi_squared", "level": levels} | _tested(z, within)
            yield frame(sources, lead | test | {"difference": within.difference if within else gap})


def _within(run: TaskRun, X: Array, k: int) -> Difference | None:
    """Return the test of class `k` within the task's levels, if it is judged within any."""
    levels = run.task.levels()
    if levels is None or not X.shape[1]:
        return None
    return stratified_test(X, run.task.y == k, run.resampling.units, levels)


def _tested(z: Array, within: Difference | None) -> dict[str, Array]:
    if within:
        return {"z": within.difference, "p_value": within.p_value}
    return {"z": z, "p_value": two_sided(z)}


def _are_amounts(run: TaskRun) -> Array:
    """The metabolites that are not logarithms yet, whose ratios mean something."""
    X, columns = run.data.X, run.data.columns
    amounts = np.zeros(len(columns), bool)
    for name, block in run.cohort.blocks.items():
        own = (columns.blocks == name) & ~columns.categorical
        if block.kind == "metabolomics":
            amounts[own] = not block.logged
    return amounts & (X > 0).any(axis=0) & ~(X < 0).any(axis=0)


def _levels(run: TaskRun, discrete: Array) -> tuple[Array, list[str], Array]:
    """A 0/1 column per level, with its feature and name. Of two levels, one says it all."""
    sources, names, shares = [], [], []
    for j in discrete:
        values, levels = run.data.X[:, j], run.data.columns.levels[j]
        seen = np.unique(values[~np.isnan(values)])
        for value in seen[1:] if len(seen) == 2 else seen:
            sources.append(j)
            names.append(levels[int(value)] if levels else f"{value:g}")
            shares.append(np.where(np.isnan(values), np.nan, values == value))
    return np.array(sources, int), names, np.transpose(shares)
