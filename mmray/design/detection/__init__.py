"""Finding a study's design before the first fit: groups, technical factors and dilution."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mmray.cohorts.cohort import Cohort
from mmray.cohorts.samples.stacking import ORIGIN
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import (
    FACTOR_FOUND,
    GROUPS_FOUND,
    GROUPS_PARTED,
    NEIGHBOURS_ALIKE,
    Finding,
)
from mmray.common.names import counted, fold, listed
from mmray.design.detection.clues import Clues, Column
from mmray.design.detection.confounding import within_factors
from mmray.design.detection.copies import outcome_copies
from mmray.design.detection.dilution import beyond_dilution
from mmray.design.detection.factors import Factor, find_factors
from mmray.design.detection.groups import find_groups
from mmray.design.detection.judge import Grouping, Judge
from mmray.design.task import Task
from mmray.stats.arrays import numbered
from mmray.stats.confounding import cross_counts
from mmray.study.cohort import NONE, CohortSpec

_NEIGHBOURS_ALIKE = Finding(
    NEIGHBOURS_ALIKE,
    "id",
    "Rows with neighbouring ids share their outcome, and are alike beyond it. If they are repeats "
    "of one person or were run together, the scores are too high: add a column that says so, and "
    "name it as the `group` (--group) or the `batch` (--batch).",
    "warning",
)


@dataclass(frozen=True)
class Design:
    """A cohort with the groups and the batch that were found, and without their columns among its
    features. `factors` are its technical factors, the batch first."""

    cohort: Cohort
    spec: CohortSpec
    factors: list[Factor]

    @classmethod
    def of(cls, cohort: Cohort, spec: CohortSpec) -> "Design":
        cohort = _without(cohort, outcome_copies(cohort, spec), "repeat the outcome")
        clues, samples = Clues(cohort, spec), cohort.samples.copy()
        groups = numbered(samples.get("group"), len(samples))
        findings, taken = [], set()
        if spec.group is None:
            groups, groupings = find_groups(clues, judge := Judge.of(clues), groups)
            if judge and groups.max() + 1 > 0.9 * len(groups) and judge.neighbours_are_alike():
                findings.append(_NEIGHBOURS_ALIKE)
            if groupings:
                findings.append(_groups_found(cohort, clues.classes, groups, groupings))
                samples["group"] = _group_names(cohort, clues, groups, groupings)
            taken = {grouping.column for grouping in groupings}
        factors: list[Factor] = []
        if spec.batch != NONE:
            factors, nesting = find_factors(clues, groups)
            findings += [finding for finding in nesting if finding.subject not in taken]
            factors = _batch_first(clues, samples, factors, findings)
            taken |= {*(f.name for f in factors), *(finding.subject for finding in nesting)}
        spare = [c for c in clues.columns if c.name in taken and not c.listed]
        designed = replace(cohort, samples=samples, findings=[*cohort.findings, *findings])
        designed = _without(designed, {column.name for column in spare}, "describe the design")
        return cls(designed, spec, factors)

    def judged(self, task: Task, matrix: Array) -> tuple[Task, list[Finding]]:
        """Return the task as it is to be scored and tested, and the findings that say why."""
        task, findings = within_factors(task, self.factors)
        findings += self._parted(task)
        if task.no_claim or self.spec.dilution == NONE:
            return task, findings
        task, diluted = beyond_dilution(task, matrix)
        return task, [*findings, *diluted]

    def _parted(self, task: Task) -> Iterator[Finding]:
        """Refuse given splits that part a group which the study names, and warn of a found one."""
        if (groups := task.groups) is None:
            return
        parted = {
            name: test[np.isin(groups[test], groups[train])]
            for name, (train, test) in task.given.items()
        }
        for name, rows in [(name, rows) for name, rows in parted.items() if len(rows)][:1]:
            group = self.cohort.samples["group"][task.ids[rows[0]]]
            if self.spec.group is not None:
                raise InputError(
                    f"Split {name!r} has the group {group!r} in both train and test, which would "
                    "inflate the scores. Put it on one side."
                )
            share = sum(map(len, parted.values())) / sum(len(s.test) for s in task.given.values())
            message = (
                f"The given splits are kept, but they part groups such as {group!r}: "
                f"{share:.0%} of the test rows have a partner in training, so the scores are "
                "biased. Remove `splits_file` for fair ones."
            )
            yield Finding(GROUPS_PARTED, "splits", message, "warning")


def _groups_found(cohort: Cohort, classes: Array, groups: Array, found: list[Grouping]) -> Finding:
    sizes = np.bincount(groups)
    shared = sizes[sizes > 1]
    message = (
        f"{shared.sum():,} rows form {counted(len(shared), 'group')}, told from "
        f"{' and from '.join(grouping.source for grouping in found)}. A group is never split "
        "apart. If every row is a different person, set `group: none` (--group none)."
    )
    column = found[0].column if len(found) == 1 and "group" not in cohort.samples else None
    if column:
        return Finding("group_assumed", column, message)
    mixed = np.flatnonzero((cross_counts(groups, classes) > 0).sum(axis=1) > 1)
    if found[0].source.startswith("rows") and 0 < len(mixed) < len(shared) / 2 + 1:
        ids = cohort.samples.index[np.isin(groups, mixed)]
        message += f" Check the labels of {listed(ids)}, which are alike but differ in outcome."
        return Finding(GROUPS_FOUND, "group", message, "warning")
    return Finding(GROUPS_FOUND, "group", message)


def _group_names(cohort: Cohort, clues: Clues, groups: Array, found: list[Grouping]) -> pd.Series:
    """Return each row's group, named by its column or else by its first id."""
    names = cohort.samples.index.to_numpy(object)
    if len(found) == 1 and "group" not in cohort.samples:
        for column in (column for column in clues.columns if column.name == found[0].column):
            levels = np.array(column.levels, object)[column.codes]
            names = np.where(column.codes < 0, "only " + names, levels)
    first = np.unique(groups, return_index=True)[1]
    return pd.Series(names[first][groups], cohort.samples.index, dtype=str)


def _batch_first(
    clues: Clues, samples: pd.DataFrame, factors: list[Factor], findings: list[Finding]
) -> list[Factor]:
    """Put the cohort's batch first. Without one, the first factor with large levels becomes it."""
    assumed = [
        finding.subject for finding in clues.cohort.findings if finding.code == "batch_assumed"
    ]
    name = clues.spec.batch or next(iter(assumed), ORIGIN)
    if "batch" in samples:
        first = [Factor.of(Column(name, samples["batch"]))]
    else:
        most = max(len(samples) / 8, 3)
        usable = {column.name for column in clues.columns if not column.ignored}
        first = [f for f in factors if 0 < len(f.levels) - 1 <= most and f.name in usable][:1]
        for name, values, levels, _ in first:
            samples["batch"] = pd.array(np.array(levels)[values], str)
            message = f"{name!r} was taken as the batch. If wrongly, `ignore` it."
            findings.append(Finding("batch_assumed", name, message))
    others = [factor for factor in factors if fold(factor.name) != fold(name)]
    if names := [factor.name for factor in others if not factor.ignored]:
        message = f"Taken as technical, and checked against the outcome: {listed(names)}."
        findings.append(Finding(FACTOR_FOUND, ", ".join(names), message))
    return [*first, *others]


def _without(cohort: Cohort, names: Collection[str], why: str) -> Cohort:
    """Return the cohort with these columns moved from its blocks to the spare columns."""
    blocks, moved = dict(cohort.blocks), []
    for key, block in cohort.blocks.items():
        leaving = block.features.columns.intersection(list(names))
        if 0 < len(leaving) < block.features.shape[1]:
            moved.append(block.features[leaving])
            features, described = block.features.drop(columns=leaving), block.descriptions
            described = described.drop(index=leaving, errors="ignore")
            blocks[key] = replace(block, features=features, descriptions=described)
        elif len(leaving) and block.kind == "clinical" and len(blocks) > 1:
            moved.append(blocks.pop(key).features)
    if not moved:
        return cohort
    gone = [name for frame in moved for name in frame]
    findings = [
        finding
        for finding in cohort.findings
        if finding.code != "doubtful_feature" or not set(finding.subject.split(", ")) <= set(gone)
    ]
    message = f"Not used as features, since they {why}: {listed(gone)}."
    findings.append(Finding("column_left_out", ", ".join(gone), message))
    annotations = pd.concat([cohort.annotations, *moved], axis=1)
    return replace(cohort, blocks=blocks, annotations=annotations, findings=findings)
