"""The plan: which series of cells a study needs, each under a key of all that decides it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from mmray.common.arrays import Array
from mmray.design.cost import cell_seconds
from mmray.design.splits import Sampler
from mmray.design.task import Task
from mmray.design.versions import cell_versions, foreign_modules, foreign_version
from mmray.study.recipe import ON_BLOCK, Recipe
from mmray.study.steps import ALL_BLOCKS


@dataclass(frozen=True)
class Series:
    """One model on one modality with one seed. Its cells are each of its first `splits` splits
    under the real labels and under each of `permutations` permutations.

    `purpose` is `main`, or names the analysis that asked for a variant of a model.
    """

    key: str
    task: tuple[str, str]
    modality: str
    model: str
    seed: int
    recipe: Recipe
    splits: int
    permutations: int
    members: dict[str, "Series"] = field(default_factory=dict)
    purpose: str = "main"

    @property
    def cells(self) -> int:
        return self.splits * (self.permutations + 1)

    def seed_of(self, split: int, permutation: int = 0) -> int:
        """Return a cell's seed. The model is no part of it, so that members share inner folds."""
        return int(
            np.random.SeedSequence([self.seed, split, permutation]).generate_state(1)[0] >> 1
        )


class Planner:
    """Makes the series of one task."""

    def __init__(self, task: Task, matrix: Array) -> None:
        self.task, self._matrix = task, matrix
        self.sampler = Sampler(task, matrix)
        self._foreign_version = cache(foreign_version)
        self._data_keys: dict[str | None, str] = {}

    def series(
        self,
        model: str,
        recipes: Mapping[str, Recipe],
        modality: str,
        seed: int,
        *,
        splits: int | None = None,
        permutations: int | None = None,
        purpose: str = "main",
    ) -> Series:
        """`recipes` holds the model and its members. By default all the task's splits, and the
        recipe's own number of permutations."""
        recipe = self._bound(recipes[model], modality)
        splits = splits or self.sampler.count
        permutations = recipe.permutations if permutations is None else permutations
        blocks = self.task.blocks(modality)
        late = len(blocks) > 1 and recipe.fusion == "late" and not self.task.scores_sets(modality)
        members = {
            name + ON_BLOCK + source if late else name: self.series(
                name,
                recipes,
                source,
                seed,
                splits=splits,
                permutations=permutations,
                purpose="member",
            )
            for source in (blocks if late else [modality])
            for name in recipe.members
        }
        member_keys = {name: member.key for name, member in members.items()}
        settings = recipe.decisive()
        code = [cell_versions(), *map(self._foreign_version, foreign_modules(settings))]
        key = _digest([code, self._data_key(modality), settings, seed, member_keys])
        identity = (key, self.task.key, modality, model, seed)
        return Series(*identity, recipe, splits, permutations, members, purpose)

    def _bound(self, recipe: Recipe, modality: str) -> Recipe:
        """The recipe with what the cohort says of its scales and size, and any adjustment."""
        steps, blocks = recipe.preprocess, self.task.blocks(modality)
        if len(self.task.adjusters):
            steps = steps | {ALL_BLOCKS: ["adjust", *steps.get(ALL_BLOCKS, [])]}
        if self.task.scores_sets(modality):  # Importances are the features', and a set is none.
            scores = {"set_scores": {"sets": self.task.set_members}}
            steps = steps | {ALL_BLOCKS: [*steps.get(ALL_BLOCKS, []), scores]}
            recipe = recipe.model_copy(update={"explain": False})
        logged = {b: is_logged for b, is_logged in self.task.logged.items() if b in blocks}
        size = len(self.task.y), len(self.task.modalities[modality])
        cost = cell_seconds(recipe, *size, grouped=self.task.groups is not None)
        bound = {"preprocess": steps, "logged": logged | recipe.logged}
        return recipe.model_copy(update=bound | {"cost": cost})

    def _data_key(self, modality: str | None) -> str:
        if modality not in self._data_keys:
            task, data = self.task, self.task.dataset(self._matrix, modality)
            design = task.splits.model_dump(exclude={"repeats"})
            if modality and task.splits.method == "kennard_stone":
                design["chosen_on"] = [self._data_key(None), task.preprocess, task.logged]
            described = [getattr(data.columns, name).tolist() for name in data.columns.__slots__]
            rows = [data.X, task.y, task.outcome, task.groups, task.batches]
            rows.append(task.levels())
            self._data_keys[modality] = _digest([rows, described, task.given or design])
        return self._data_keys[modality]


def with_members(series: Iterable[Series]) -> Iterator[Series]:
    """Every series that has to be evaluated, members before their ensemble."""
    for one in series:
        yield from one.members.values()
        yield one


def _digest(parts: list[Any]) -> str:
    def summarised(value: Any) -> str:
        if isinstance(value, np.ndarray):
            return hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return repr(value)

    return hashlib.sha256(json.dumps(parts, default=summarised).encode()).hexdigest()[:24]
