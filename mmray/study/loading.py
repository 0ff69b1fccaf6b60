"""A study file or dictionary in, a checked study out."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from mmray.common.errors import InputError
from mmray.common.names import fold, listed
from mmray.study.catalogue import CLASSES, catalogue, overlaid, protocol
from mmray.study.cohort import CohortSpec
from mmray.study.extras import PANEL_MODELS
from mmray.study.recipe import Recipe
from mmray.study.recipes import RecipeBook
from mmray.study.schema import Study
from mmray.study.text import read_yaml
from mmray.study.validation import validated

StudySource: TypeAlias = str | Path | Mapping[str, Any]


@dataclass(frozen=True)
class LoadedStudy:
    """`folder` is what paths are relative to, and `given` is what the user wrote."""

    study: Study
    folder: Path
    book: RecipeBook
    given: Mapping[str, Any]


def load_study(source: StudySource) -> LoadedStudy:
    if isinstance(source, Mapping):
        given, folder = _spelt_out(source), Path.cwd()
    else:
        given, folder = _spelt_out(read_yaml(Path(source))), Path(source).absolute().parent
    if "recipes" in given:
        raise InputError("`recipes` is written by mmray. Put a model's own under `model_settings`.")
    name = str(given.get("protocol", "standard")).strip().lower()
    kind = _kind(given.get("cohorts"))
    preset = protocol(name, kind)
    if "permutations" in given:  # They take the signal test's place, and 0 means no test at all.
        preset = {**preset, "signal_permutations": 0}
    study = validated(Study, overlaid(preset, given, {"protocol": name}))
    _check_lists(study)
    book = RecipeBook([preset, given], kind)
    for model in study.model_settings:
        book.settings(model)
    recipes: dict[str, Recipe] = {}
    needed = {model: book.recipes(model) for model in study.models}
    members = {key: own[key] for model, own in needed.items() for key in own[model].members}
    for model, own in needed.items():
        # A model that is listed beside an ensemble that has it is that ensemble's member.
        for key, recipe in (own | {model: members.get(model, own[model])}).items():
            recipes[key] = _reconciled(key, recipes.get(key, recipe), recipe)
    study = _with_final_model(study.model_copy(update={"recipes": recipes}), book)
    return LoadedStudy(study, folder, book, given)


def _with_final_model(study: Study, book: RecipeBook) -> Study:
    """Return the study with the final model named as the recipes name it, and with its recipe."""
    if study.final is None or not (study.final.model or study.final.is_panel):
        return study
    typed = fold(name := study.final.model or PANEL_MODELS[book.kind])
    name = next((m for m in [*study.recipes, *catalogue(book.kind)] if fold(m) == typed), name)
    recipes = study.recipes | ({} if name in study.recipes else {name: book.recipes(name)[name]})
    final = study.final.model_copy(update={"model": name})
    return study.model_copy(update={"final": final, "recipes": recipes})


def _kind(cohorts: Any) -> str:
    """Return the cohorts' kind of outcome, which decides the protocol's models."""
    kinds = {
        validated(CohortSpec, cohort, f"cohorts.{name}").kind
        for name, cohort in (cohorts.items() if isinstance(cohorts, Mapping) else ())
    }
    if len(kinds) > 1:
        raise InputError(
            f"The cohorts have different kinds of outcome ({listed(sorted(kinds))}). Give each "
            "kind a study of its own."
        )
    return kinds.pop() if kinds else CLASSES


def _spelt_out(given: Mapping[str, Any]) -> dict[str, Any]:
    """Expand the shorthand: one value for a list, `true` and `false` for a section, and the split
    method that its settings imply."""
    given = {key: value for key, value in given.items() if value is not None}
    for key in ("models", "seeds", "analyses"):
        if isinstance(given.get(key), str | int):
            given[key] = [given[key]]
    for key in ("panels", "learning_curve", "final", "sets", "replication"):
        if isinstance(given.get(key), bool):
            given[key] = {} if given[key] else None
    splits = given.get("splits")
    if isinstance(splits, Mapping):
        if "folds" in splits or splits.get("method") == "kfold":
            given["splits"] = {"method": "kfold", "repeats": 1, **splits}
        elif "test_batches" in splits:
            given["splits"] = {"method": "by_batch", **splits}
    return given


def _check_lists(study: Study) -> None:
    for key, values in (("models", study.models), ("seeds", study.seeds)):
        if len(set(values)) < len(values):
            raise InputError(f"The study's `{key}` lists one entry twice: {values}.")
    for name, own in study.model_settings.items():
        if not isinstance(own.get("like", ""), str):
            raise InputError(f"The study's `model_settings.{name}.like` must name one model.")


def _reconciled(name: str, first: Recipe, second: Recipe) -> Recipe:
    """One fit serves a model's own row and every ensemble that has it as a member."""
    folds = {"out_of_fold": max(first.out_of_fold, second.out_of_fold)}
    first, second = first.model_copy(update=folds), second.model_copy(update=folds)
    if first.decisive() != second.decisive():
        raise InputError(
            f"The model {name!r} is used with two different settings. Give the ensemble that has "
            "`member_settings` a `member_suffix`, so that its members get names of their own."
        )
    return first
