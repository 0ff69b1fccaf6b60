"""A sweep on one task, as the runtime takes it and reports on it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from mmray.design.plan import Planner, Series
from mmray.design.task import Task
from mmray.study.recipe import Recipe


@dataclass(frozen=True)
class SweepPlan:
    """`plan(planner, values, splits)` gives a configuration's series, one for each seed.

    `recipes` is a sample of the models that it may fit, by name. `listed` holds the
    configurations of a grid or a random sweep.
    """

    task: Task
    plan: Callable[[Planner, Mapping[str, Any], int], list[Series]]
    splits: int
    seed: int
    metric: str
    recipes: list[tuple[str, Recipe]]
    listed: list[dict[str, Any]]

    @property
    def resources(self) -> dict[str, float]:
        """The CPUs and GPUs of a trial: those of its most demanding model."""
        cpus = max(recipe.cpus for _, recipe in self.recipes)
        gpus = max(recipe.gpus for _, recipe in self.recipes)
        return {"CPU": cpus} | ({"GPU": gpus} if gpus else {})


class Tried(NamedTuple):
    """A configuration, the splits that it was scored on, and why its trial failed, if it did."""

    values: dict[str, Any]
    splits: int
    failure: str = ""
