"""Whether the samples differ in overall level, and whether they differ in anything else."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mmray.common.arrays import Array
from mmray.common.findings import DILUTION_ONLY, LEVEL_DIFFERS, Finding
from mmray.design.permutations import exchange_within
from mmray.design.task import Task
from mmray.stats.arrays import less_means_by, means_by, numbered, ranks
from mmray.stats.confounding import beyond_level, crossed, dependence_p
from mmray.stats.likeness import profiles, well_measured
from mmray.stats.significance import LEVEL, permutation_p
from mmray.study.steps import step_parts

_FEWEST_FEATURES, _SAME_WAY, _PEERS = 20, 0.85, 8
_UNDILUTING = ("total_sum", "quotient", "ratio")
_ADVICE = (
    "If that is dilution, add `quotient` to `preprocess`; if it is biology, set `dilution: none` "
    "in the cohort."
)


def beyond_dilution(task: Task, matrix: Array) -> tuple[Task, list[Finding]]:
    """Return the task with the overall level of each block in which that follows the outcome, and
    with no claim if nothing else does."""
    levels = dict(_differing_levels(task, matrix))
    if not levels:
        return task, []
    task, blocks = replace(task, overall_levels=levels), " and ".join(levels)
    subject = task.outcome.words.subject
    lead = f"Nearly all features of {blocks} rise or fall together with {subject}"
    if _signal_p(task, matrix) <= LEVEL / 2:
        message = f"{lead}, which raises the scores. Only features that go beyond it are claimed."
        return task, [Finding(LEVEL_DIFFERS, blocks, f"{message} {_ADVICE}", "warning")]
    message = (
        f"{lead}, as when samples are more dilute or less was extracted. Among samples of the "
        f"same overall level, nothing differs. {_ADVICE}"
    )
    refusal = Finding(DILUTION_ONLY, blocks, message, "warning")
    return replace(task, no_claim=refusal), [refusal]


def _differing_levels(task: Task, matrix: Array) -> Iterator[tuple[str, Array]]:
    columns, targets = task.columns, task.outcome.targets(task.y)
    given = np.zeros(len(task.y), int) if task.batches is None else numbered(task.batches, 0)
    cells = crossed(numbered(task.groups, len(task.y)), task.strata, given)
    first = np.unique(cells, return_index=True)[1]
    targets = less_means_by(targets, given)
    for block in dict.fromkeys(columns.blocks[columns.kinds == "metabolomics"]):
        steps = task.preprocess.get(block, task.preprocess.get("metabolomics", []))
        if block not in task.logged and any(step_parts(s)[0] in _UNDILUTING for s in steps):
            continue
        X = well_measured(matrix[np.ix_(task.rows, columns.blocks == block)], 200)
        if (Z := profiles(X)).shape[1] < _FEWEST_FEATURES:
            continue
        level = Z.mean(axis=1)
        p = dependence_p(targets[first], means_by(level[:, None], cells), given[first])
        along = targets @ np.linalg.lstsq(targets, level)[0]
        if p <= 0.01 and np.mean(along @ Z > 0) >= _SAME_WAY:
            logs = X if block in task.logged else np.log(np.where(X > 0, X, np.nan))
            if _in_proportion(np.nan_to_num(np.fmax(logs, np.fmin.reduce(logs))), level):
                yield block, level


def _in_proportion(logs: Array, level: Array) -> bool:
    """Return whether the features follow the level by about one factor, as they do in dilution.
    In biology, some move far more than others."""
    logs = logs - logs.mean(axis=0)
    slopes = level @ logs / (level @ level)
    errors = np.var(logs - np.outer(level, slopes), axis=0) / (level @ level)
    low, middle, high = np.quantile(slopes, [0.25, 0.5, 0.75])
    return bool(((high - low) / 1.35) ** 2 - 1.3 * np.median(errors) <= (0.25 * middle) ** 2)


def _signal_p(task: Task, matrix: Array) -> float:
    """Return the signal test's p-value among samples of about the same overall level."""
    from mmray.stats.association import PermutedTargets, views
    from mmray.stats.signal import block_evidence, joint_evidence

    units = numbered(task.groups, len(task.y))
    level = np.mean(list(task.overall_levels.values()), axis=0)
    peers = (ranks(means_by(level[:, None], units))[:, 0] // _PEERS).astype(int)[units]
    peers = np.minimum(peers, max(peers.max() - 1, 0))
    strata = peers if task.levels() is None else crossed(peers, np.asarray(task.levels()))
    permuted = PermutedTargets(
        task.outcome.targets(task.y),
        *exchange_within(task, strata).units(),
        499,
        np.random.default_rng(0),
    )
    evidence = []
    for block in dict.fromkeys(task.columns.blocks[task.features]):
        own = np.flatnonzero(task.columns.blocks == block)
        X = matrix[np.ix_(task.rows, own)]
        if block in task.overall_levels:
            Z = beyond_level(profiles(X), task.overall_levels[block])
        else:
            Z = views(X, task.columns.take(own))[0]
        evidence.append(block_evidence(Z, permuted))
    joint = joint_evidence(evidence)
    return float(permutation_p(joint[0], joint[1:]))
