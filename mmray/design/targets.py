"""Each task's outcome and samples."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmray.cohorts.cohort import Cohort
from mmray.cohorts.columns.classes import control_first
from mmray.cohorts.columns.labels import MAX_CLASSES
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.names import listed, match_name
from mmray.outcomes.classes import Classes
from mmray.outcomes.continuous import Continuous
from mmray.outcomes.outcome import Outcome
from mmray.outcomes.survival import Survival, default_horizon
from mmray.study.cohort import CohortSpec, OutcomeSpec, TaskSpec


class Target(NamedTuple):
    """A task's name, its `rows` among the cohort's samples, and their outcome `y`."""

    name: str
    rows: Array
    y: Array
    outcome: Outcome


def task_targets(cohort: Cohort, spec: CohortSpec) -> Iterator[Target]:
    if spec.outcome:
        yield _measured(cohort, spec.outcome)
        return
    labels = cohort.samples["label"]
    for name, task in (spec.tasks or _default_task(cohort)).items():
        classes, class_of = _classes(task, sorted(set(labels)), f"task {name!r}")
        rows = np.flatnonzero(labels.isin(class_of))
        y = labels.iloc[rows].map(class_of).to_numpy(np.int64)
        yield Target(name, rows, y, Classes(classes))


def _measured(cohort: Cohort, spec: OutcomeSpec) -> Target:
    """Return the one task of a continuous or a survival outcome, named after its column."""
    samples, rows = cohort.samples, np.arange(len(cohort.samples))
    if spec.value:
        return Target(spec.value, rows, samples["value"].to_numpy(), Continuous(spec.value))
    assert spec.time and spec.event
    time, event = samples["time"].to_numpy(), samples["event"].to_numpy()
    outcome = Survival(spec.time, spec.event, spec.horizon or default_horizon(time, event))
    if not event[time <= outcome.horizon].any():
        raise InputError(
            f"No event comes before the horizon, {outcome.horizon:g}: the first is at "
            f"{time[event > 0].min():g}. Give the horizon in the unit of {spec.time!r}."
        )
    return Target(spec.event, rows, outcome.encoded(time, event), outcome)


def _default_task(cohort: Cohort) -> dict[str, TaskSpec]:
    labels = sorted(set(cohort.samples["label"]), key=control_first)
    if len(labels) == 2:
        return {f"{labels[1]}_vs_{labels[0]}": TaskSpec(case=[labels[1]], control=[labels[0]])}
    return {"all_classes": TaskSpec(classes=labels)}


def _classes(
    spec: TaskSpec, known: list[str], where: str
) -> tuple[tuple[str, ...], dict[str, int]]:
    pools = [[name] for name in spec.classes] or [spec.control, spec.case]
    if len(pools) > MAX_CLASSES:
        raise InputError(
            f"The label of {where} has {len(pools):,} classes ({listed(known)}), and the limit is "
            f"{MAX_CLASSES}. For a number, give a threshold: `label: {{column: X, above: 5}}`."
        )
    pools = [[match_name(name, known, "class", where) for name in pool] for pool in pools]
    class_of = {label: position for position, pool in enumerate(pools) for label in pool}
    if len(class_of) < sum(map(len, pools)):
        raise InputError(f"A class is named twice in {where}.")
    return tuple(" + ".join(pool) for pool in pools), class_of
