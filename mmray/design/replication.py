"""The plan of a replication: which tasks are compared, on which features, and with which cells."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd

from mmray.cohorts.cohort import Cohort
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import counted, fold, listed, match_name
from mmray.design.plan import Planner, Series
from mmray.design.task import Task
from mmray.design.transfer import SHARED, Scaled, own_task, same_samples, transfer_task
from mmray.sets.shared import numbered_apart, shared_features
from mmray.study.recipe import Recipe
from mmray.study.schema import Study

PURPOSE = "transfer"
_FEWEST_SHARED = 2
_TOLERATED_OVERLAP = 0.1


@dataclass
class Comparison:
    """One task of each cohort, all with the same outcome.

    `transfers` and `skipped` go by (trained on, tested on), and hold a task or the reason for
    having none. The effects of the cohorts in `uncounted` are no evidence.
    """

    tasks: dict[str, Task]
    transfers: dict[tuple[str, str], Task] = field(default_factory=dict)
    skipped: dict[tuple[str, str], str] = field(default_factory=dict)
    uncounted: set[str] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)

    @property
    def name(self) -> str:
        return next(iter(self.tasks.values())).name


@dataclass
class ReplicationPlan:
    """`matches` is the table of `shared_features`, and `matrices` are those of the transfers."""

    matches: pd.DataFrame
    comparisons: list[Comparison] = field(default_factory=list)
    matrices: dict[str, Array] = field(default_factory=dict)

    @property
    def tasks(self) -> list[Task]:
        return [task for one in self.comparisons for task in one.transfers.values()]

    def series(self, model: str, recipes: Mapping[str, Recipe], seed: int) -> Iterator[Series]:
        """Yield `model` on each transfer. The features are scaled already."""
        plain = {"preprocess": {SHARED: ["autoscale"]}, "logged": {}, "explain": False}
        recipes = {name: recipe.model_copy(update=plain) for name, recipe in recipes.items()}
        for task in self.tasks:
            planner = Planner(task, self.matrices[task.cohort])
            yield planner.series(model, recipes, SHARED, seed, permutations=0, purpose=PURPOSE)


def plan_replication(
    study: Study, cohorts: Mapping[str, Cohort], tasks: list[Task], matrices: Mapping[str, Array]
) -> ReplicationPlan:
    names = _cohort_names(study)
    groups = _compared({name: [task for task in tasks if task.cohort == name] for name in names})
    corrections = study.sets.matches if study.sets else {}
    plan = ReplicationPlan(shared_features({name: cohorts[name] for name in names}, corrections))
    sharing = set(plan.matches.dropna()["cohort"])
    if apart := [name for name in names if name not in sharing]:
        raise InputError(
            f"`replication` finds no metabolite in {listed(apart)} that another cohort has too, by "
            "name or by id. Give the ids as `descriptions`, or the right names under "
            "`sets.matches`."
        )
    shared = plan.matches.set_index("name").groupby("cohort")["feature"]
    for group in groups:
        comparison = Comparison(
            group, findings=[*_checked_outcomes(group), *numbered_apart(plan.matches)]
        )
        comparison.uncounted |= {name for name, task in group.items() if task.no_claim}
        scaled = {n: Scaled.of(t, matrices[n], shared.get_group(n)) for n, t in group.items()}
        for pair, (task, matrix) in _transfers(comparison, scaled):
            comparison.transfers[pair], plan.matrices[task.cohort] = task, matrix
        plan.comparisons.append(comparison)
    return plan


def _cohort_names(study: Study) -> list[str]:
    named = study.replication.cohorts if study.replication else []
    where = "the study, for `replication`"
    names = dict.fromkeys(match_name(name, study.cohorts, "cohort", where) for name in named)
    if len(names or study.cohorts) < 2:
        raise InputError(
            "`replication` needs two or more different cohorts, each under the study's `cohorts`."
        )
    return list(names or study.cohorts)


def _compared(tasks: Mapping[str, list[Task]]) -> list[dict[str, Task]]:
    """Return the tasks that go together: each cohort's only one, or else those of one name."""
    named = {
        cohort: {fold(task.name): task for task in own if not task.name.endswith("_random_splits")}
        for cohort, own in tasks.items()
    }
    if all(len(own) == 1 for own in named.values()):
        return [{cohort: next(iter(own.values())) for cohort, own in named.items()}]
    keys = dict.fromkeys(key for own in named.values() for key in own)
    groups = [{cohort: own[key] for cohort, own in named.items() if key in own} for key in keys]
    groups = [group for group in groups if len(group) > 1]
    if lonely := [cohort for cohort in tasks if not any(cohort in group for group in groups)]:
        raise InputError(
            f"`replication` cannot tell which task of {listed(lonely)} to compare. Give the tasks "
            "that belong together the same name in each cohort."
        )
    return groups


def _checked_outcomes(group: Mapping[str, Task]) -> Iterator[Finding]:
    """Refuse outcomes that cannot be the same, and note those that are named differently."""
    for a, b in combinations(group.values(), 2):
        both = f"`replication` compares the cohorts {a.cohort!r} and {b.cohort!r}, but"
        if a.outcome.kind != b.outcome.kind:
            raise InputError(f"{both} their outcomes are {a.outcome.kind} and {b.outcome.kind}.")
        ours, theirs = ([fold(name) for name in task.outcome.outputs] for task in (a, b))
        if ours == theirs:
            continue
        if len(ours) > 2 or len(theirs) > 2 or ours[0] == theirs[1] or ours[1] == theirs[0]:
            raise InputError(
                f"{both} their classes, with the control first, are {listed(a.outcome.outputs)} "
                f"and {listed(b.outcome.outputs)}. Give each a task with the same `case` and "
                "`control`, or the same `classes` in the same order."
            )
        message = (
            f"Replication takes the case {a.outcome.outputs[1]!r} of {a.cohort} to be the case "
            f"{b.outcome.outputs[1]!r} of {b.cohort}. If it is not, set `case` in their `tasks`."
        )
        yield Finding("cases_equated", f"{a.cohort}, {b.cohort}", message)


def _transfers(
    comparison: Comparison, scaled: Mapping[str, Scaled]
) -> Iterator[tuple[tuple[str, str], tuple[Task, Array]]]:
    """Yield each pair of cohorts that can be scored, and note in `comparison` why others cannot."""
    too_few = "too few metabolites are shared"
    for name, own in scaled.items():
        if own.scores.shape[1] < _FEWEST_SHARED:
            comparison.skipped[name, name] = too_few
        else:
            yield (name, name), own_task(own, f"{name} to {name}, {comparison.name}")
    for a, b in combinations(scaled, 2):
        if len(scaled[a].common(scaled[b])) < _FEWEST_SHARED:
            comparison.skipped |= dict.fromkeys([(a, b), (b, a)], too_few)
            continue
        twins = dict(zip((a, b), same_samples(scaled[a], scaled[b]), strict=True))
        share = max(len(rows) / len(scaled[name].y) for name, rows in twins.items())
        if share:
            comparison.findings.append(_overlap(scaled[b].task, a, twins[b], share))
        if share > _TOLERATED_OVERLAP:
            comparison.skipped |= dict.fromkeys([(a, b), (b, a)], "they hold the same samples")
            comparison.uncounted.add(b)
            continue
        for train, test in ((a, b), (b, a)):
            key = f"{train} to {test}, {comparison.name}"
            yield (train, test), transfer_task(scaled[train], scaled[test], twins[test], key)


def _overlap(task: Task, other: str, rows: Array, share: float) -> Finding:
    said = (
        f"{task.cohort} has {counted(len(rows), 'sample')} that {other} has too, or from the same "
        f"people ({listed(np.take(task.ids, rows), 4)})."
    )
    if share <= _TOLERATED_OVERLAP:
        return Finding("cohorts_overlap", task.cohort, f"{said} They test no model of the other.")
    message = f"{said} So neither replicates the other: `drop` those samples from one of them."
    return Finding("cohorts_overlap", task.cohort, message, "warning")
