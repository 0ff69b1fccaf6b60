"""Refusing a design that cannot work before any work is done."""

from collections.abc import Iterable, Iterator
from inspect import signature

import numpy as np

from mmray.cohorts.columns.classes import FEWEST_PER_CLASS
from mmray.common.arrays import Array
from mmray.common.errors import InputError, suggest
from mmray.common.findings import Finding
from mmray.common.imports import resolve
from mmray.common.names import counted
from mmray.design.splits import Sampler
from mmray.design.task import Task
from mmray.stats.folds import most_folds
from mmray.study.recipe import Recipe
from mmray.study.steps import ALL_BLOCKS

FEWEST_SUBJECTS = 12


def check_splits(sampler: Sampler, recipes: Iterable[Recipe]) -> Iterator[Finding]:
    """Raises for splits that cannot be scored, and yields what had to be reduced."""
    task = sampler.task
    where = f"task {task.name!r} of cohort {task.cohort!r}"
    units = np.arange(len(task.y)) if task.groups is None else task.groups
    _check_sizes(task, units, where)
    inner = len(task.y)
    for number, (train, test) in enumerate(sampler.splits()):
        split = repr(list(task.given)[number]) if task.given else number + 1
        if np.isin(test, train).any():
            raise InputError(f"Split {split} of {where} has a sample on both sides.")
        trained = zip(task.outcome.labels, task.outcome.members(task.y[train]), strict=False)
        if absent := [name for name, rows in trained if not rows.any()]:
            raise InputError(f"Split {split} of {where} has no {absent[0]!r} to train on.")
        if lacking := task.outcome.lacks(task.y[test]):
            raise InputError(
                f"Split {split} of {where} tests {lacking}, so it has no {task.outcome.title}. Use "
                "other splits."
            )
        inner = min(
            inner, most_folds(task.strata[train], None if task.groups is None else units[train])
        )
    asked = [r.search.folds for r in recipes if r.search.space and isinstance(r.search.folds, int)]
    outer = task.splits.folds if task.splits.method == "kfold" and not task.given else 0
    for kind, wanted, used in (
        ("", outer, sampler.folds),
        ("inner ", max(asked, default=0), inner),
    ):
        if used < wanted:
            message = f"The rarest class allows {used} {kind}folds, so those replace the {wanted}."
            yield Finding("folds_reduced", task.name, message)


def _check_sizes(task: Task, units: Array, where: str) -> None:
    unit, classes = "sample" if task.groups is None else "group", task.outcome.members(task.y)
    for name, rows in zip(task.outcome.labels, classes, strict=False):
        if (count := len(set(units[rows]))) < FEWEST_PER_CLASS:
            raise InputError(
                f"Class {name!r} has {counted(count, unit)} "
                f"in {where}, and {FEWEST_PER_CLASS} are the fewest that can be split. Check its "
                "spelling, or leave it out by naming the classes under `tasks`."
            )
    if not len(classes) and (count := len(set(units))) < FEWEST_SUBJECTS:
        raise InputError(
            f"The {where} has {counted(count, unit)}, and {FEWEST_SUBJECTS} are the fewest that "
            f"a {task.outcome.kind} outcome can be split with."
        )


def check_block_names(recipes: Iterable[Recipe], blocks: Iterable[str]) -> None:
    known = list(dict.fromkeys([*blocks, "clinical", "metabolomics", ALL_BLOCKS]))
    for key in {key for recipe in recipes for key in recipe.preprocess}.difference(known):
        raise InputError(f"`preprocess` names no block or kind {key!r}. {suggest(key, known)}")


def check_recipe(name: str, recipe: Recipe, task: Task, matrix: np.ndarray) -> None:
    """Build a model that the user has changed, and fit its preprocessing. This loads
    scikit-learn, so the catalogue's own recipes are spared it."""
    from mmray.fitting.trainer import Trainer, build_model
    from mmray.preprocess.blocks import Preprocessing

    try:
        estimator = resolve(recipe.estimator)
        known = estimator(**_required(estimator, recipe.params)).get_params()
        for parameter in {*recipe.params, *recipe.search.space}.difference(known):
            raise InputError(f"It has no parameter {parameter!r}. {suggest(parameter, known)}")
        model = build_model(recipe)
        if model.kind != task.outcome.kind:
            raise InputError(f"Its kind of outcome is {model.kind}, not {task.outcome.kind}.")
        if hasattr(model, "check"):
            model.check(np.bincount(task.strata[Sampler(task, matrix).split(0).train]))
        data = task.dataset(matrix)
        if hasattr(model, "check_features"):
            model.check_features(data.columns.names)
        if recipe.select:  # Builds the model that ranks the features.
            Trainer(recipe, data.columns)
        Preprocessing(recipe.preprocess, data.columns, task.logged).learn(data.X)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"The model {name!r} cannot be set up. {error}") from None


def _required(estimator: type, params: dict[str, object]) -> dict[str, object]:
    return {key: value for key, value in params.items() if key in signature(estimator).parameters}
