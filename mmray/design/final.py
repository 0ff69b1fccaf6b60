"""The final model's series, where that is a panel or a model that the study does not list."""

import numpy as np

from mmray.common.errors import InputError
from mmray.common.names import listed, match_name
from mmray.design.plan import Planner, Series
from mmray.design.task import Task
from mmray.study.catalogue import catalogue, protocol
from mmray.study.extras import Panels
from mmray.study.recipe import PanelSpec, Recipe, Search, Select
from mmray.study.schema import Study

FINAL = "final"
_TEST_PARTS = 3
# The logistic model's `C`. Chosen members' effects lean high, so they are shrunk a little.
_NAMED_C, _CHOSEN_C = 25.0, 1.0


def final_series(planner: Planner, study: Study, modalities: list[str]) -> Series | None:
    """Return the series that estimates the final model, or None if a main series does that.

    `modalities` are those that are run, the widest last. Refuses settings that cannot be met.
    """
    if (final := study.final) is None:
        return None
    task = planner.task
    if final.aim and (task.outcome.kind != "classes" or len(task.outcome.outputs) != 2):
        raise InputError(
            f"`final.{final.aim[0]}` sets a cut-off between two classes, which the task "
            f"{task.name!r} does not have. Remove it, or name a `case`."
        )
    if final.modality:
        modalities = [match_name(final.modality, modalities, "modality", "the study")]
    own = {member for model in study.models for member in [model, *study.recipes[model].members]}
    if final.model is None or (final.model in own and not final.is_panel):
        return None
    recipe, modality = study.recipes[final.model], modalities[-1]
    if recipe.members:
        raise InputError(
            f"`final.model` is the ensemble {final.model!r}. Name a single model for a panel, or "
            "else add the ensemble to `models`."
        )
    if final.features:
        names, modality = _named_features(final.features, task, modalities)
        recipe = _panel(recipe, Select(top=len(names), features=names), [len(names)], study, task)
    elif final.panel:
        usual = protocol("standard", task.outcome.kind).get("panels") or {}
        panels, width = study.panels or Panels(**usual), len(task.modalities[modality])
        sizes = [final.panel] if isinstance(final.panel, int) else panels.sizes
        select = panels.recipe(recipe, 1).select
        assert select
        recipe = _panel(recipe, select, sorted({min(size, width) for size in sizes}), study, task)
    recipes = {final.model: recipe.model_copy(update={"explain": False, "out_of_fold": 0})}
    return planner.series(
        final.model, recipes, modality, study.seeds[0], permutations=0, purpose=FINAL
    )


def _panel(recipe: Recipe, select: Select, sizes: list[int], study: Study, task: Task) -> Recipe:
    # Rows that the study sets apart, such as another site's, are never trained on.
    drawn = not task.given and task.splits.method == "holdout"
    tolerance = (study.panels or Panels()).tolerance
    panel = PanelSpec(sizes=sizes, tolerance=tolerance, test_parts=_TEST_PARTS if drawn else 1)
    changes: dict[str, object] = {"select": select, "panel": panel}
    logistic = catalogue()["logistic"]
    if (recipe.estimator, recipe.search.space) == (
        logistic["estimator"],
        logistic["search"]["space"],
    ):
        # A search by rank would leave the probabilities on another scale in every split.
        changes |= {"search": Search(), "params": {"C": _NAMED_C if select.features else _CHOSEN_C}}
    return recipe.model_copy(update=changes)


def _named_features(typed: list[str], task: Task, modalities: list[str]) -> tuple[list[str], str]:
    """Return the features as the cohort spells them, and the narrowest modality that has all."""
    known, where = task.columns.names[task.features], f"cohort {task.cohort!r}"
    names = list(dict.fromkeys(match_name(name, known, "feature", where) for name in typed))
    for modality in sorted(modalities, key=lambda name: len(task.modalities[name])):
        if np.isin(names, task.columns.names[task.modalities[modality]]).all():
            return names, modality
    raise InputError(
        f"`final.features` ({listed(names)}) are not all in one of the modalities "
        f"{listed(modalities)}. Name fewer, or run a wider modality."
    )
