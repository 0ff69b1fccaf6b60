"""Tests of sets of metabolites: whether each moves with the outcome, and more than the rest."""

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.linear_inputs import LinearInputs
from mmray.analysis.run import TaskRun
from mmray.common.arrays import Array
from mmray.common.findings import Finding
from mmray.design.splits import Sampler
from mmray.sets.library import library
from mmray.sets.measured import MeasuredSets
from mmray.sets.sources import MetaboliteSet
from mmray.stats.arrays import known_means_by, standardised, varying
from mmray.stats.set_tests import SET_PERMUTATIONS, SetTests, set_tests
from mmray.stats.significance import LEVEL, fdr
from mmray.study.meaning import Sets

_LEADING_Z, _MOST_LEADING = 2.0, 5
_ONE_WAY = 0.5
"""A set has a direction where its members' scores add up to this share of their sizes."""


@analysis(gives=["sets", "set_members", "set_matches"], early=True)
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    measured = run.sets
    if measured is None or not measured.features:
        return {}
    found = _tested(run, measured) if measured.sets else {}
    return found | {
        "set_matches": _matches(measured),
        "findings": pd.DataFrame(measured.findings, columns=Finding._fields),
    }


def _tested(run: TaskRun, measured: MeasuredSets) -> dict[str, pd.DataFrame]:
    inputs, task = LinearInputs.of(run), run.task
    design = inputs.designs[-1]
    values, leaders = _by_compound(inputs, design.rows, measured)
    column = {leader: at for at, leader in enumerate(leaders.tolist())}
    least = (run.settings.sets or Sets()).min_size
    members = [sorted(column[at] for at in one.members if at in column) for one in measured.sets]
    kept = [at for at, own in enumerate(members) if len(own) >= least]
    if not kept:
        return {}
    complete = task.subset(task.name, design.rows)
    permuted = Sampler(complete, run.matrix).permuted_targets(SET_PERMUTATIONS)
    targets = run.outcome.targets(complete.y)
    if not permuted.values.size:  # The design leaves no two outcomes to exchange.
        return {}
    sets, columns = [measured.sets[at] for at in kept], [np.array(members[at]) for at in kept]
    tests = set_tests(values, targets, design.covariates[design.units], permuted, columns)
    table, each = _described(
        run, sets, columns, tests, np.array(measured.features, object)[leaders]
    )
    table.insert(table.columns.get_loc("p_value"), "adjusted_for", ", ".join(design.adjusted_for))
    # Where much moves, the largest sets have the smallest p-values and say the least.
    first = table["rest_p_value"].where(table["moves"], 2).fillna(1)
    order = np.lexsort([-table["mean_abs_z"], table["p_value"], first])
    table = table.iloc[order].reset_index(drop=True)
    return {"sets": table, "set_members": table[["set"]].merge(each)}


def _by_compound(inputs: LinearInputs, rows: Array, measured: MeasuredSets) -> tuple[Array, Array]:
    """Return a column for each compound that varies, and the position of its first feature."""
    at = pd.Index(measured.features).get_indexer(inputs.columns.names)
    values = inputs.values[rows]
    varies = (at >= 0) & varying(values)
    values, leaders = values[:, varies], np.array(measured.leaders)[at[varies]]
    if len(distinct := np.unique(leaders)) < len(leaders):
        values = np.where(np.isnan(values), np.nan, standardised(values))
    return known_means_by(values.T, leaders).T, distinct


def _described(
    run: TaskRun, sets: list[MetaboliteSet], columns: list[Array], tests: SetTests, names: Array
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables `sets` and `set_members`, for the contrast in which a set moves most."""
    rows, members = [], []
    for one, own in zip(sets, columns, strict=True):
        contrast = np.square(tests.z[:, own]).sum(axis=1).argmax()
        own = own[np.argsort(-np.abs(tests.z[contrast, own]), kind="stable")]
        z = tests.z[contrast, own]
        leading = (np.abs(z) >= _LEADING_Z) & (np.arange(len(z)) < _MOST_LEADING)
        one_way = abs(z.sum()) > _ONE_WAY * np.abs(z).sum()
        rows.append(
            {
                "set": one.name,
                "source": one.source,
                "size": len(own),
                "listed": one.listed,
                "contrast": run.outcome.contrasts[contrast],
                "direction": ("higher" if z.sum() > 0 else "lower") if one_way else "mixed",
                "mean_z": z.mean(),
                "mean_abs_z": np.abs(z).mean(),
                "leading": "; ".join(names[own[leading]]),
                "merged": "; ".join(one.also),
            }
        )
        members.append((np.full(len(own), one.name, object), names[own], z, leading))
    table, q, rest_q = pd.DataFrame(rows), fdr(tests.moves), fdr(tests.exceeds)
    if run.task.no_claim:
        q = rest_q = np.full(len(q), np.nan)
    moves = q <= LEVEL
    tested = {"p_value": tests.moves, "q_value": q, "moves": moves, "rest_p_value": tests.exceeds}
    tested |= {"rest_q_value": rest_q, "stands_out": moves & (rest_q <= LEVEL)}
    table = table.assign(**tested, leading=table.pop("leading"), merged=table.pop("merged"))
    each = zip(("set", "feature", "z", "leading"), zip(*members, strict=True), strict=True)
    return table, pd.DataFrame({name: np.concatenate(parts) for name, parts in each})


def _matches(measured: MeasuredSets) -> pd.DataFrame:
    names, found = library().names, measured.identities
    counts = np.bincount([at for one in measured.sets for at in one.members], minlength=len(found))
    text = {
        "feature": measured.features,
        "compound": [None if one.compound is None else names[one.compound] for one in found],
        "matched_by": [one.by for one in found],
        "lipid_class": [one.lipid.group if one.lipid else None for one in found],
    }
    return pd.DataFrame(text, dtype="str").assign(sets=counts[measured.leaders])
