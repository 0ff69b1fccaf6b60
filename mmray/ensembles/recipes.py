"""A recipe for a member or a meta-model that is named outside a study."""

from functools import cache
from pathlib import Path
from typing import Any

from mmray.errors import InputError, suggest
from mmray.study.recipe import Recipe
from mmray.study.text import read_yaml


@cache
def catalogue() -> dict[str, Any]:
    files = (Path(__file__).parents[1] / "models/catalogue").glob("*.yaml")
    return {k: v for file in files for k, v in read_yaml(file).items()}


def recipe_of(model: Any) -> Recipe:
    """`model` is a name in the catalogue, an import path or an estimator."""
    if not isinstance(model, str):
        return Recipe(estimator="mmray.models.foreign.Foreign", params={"estimator": model})
    if "." in model:
        return Recipe(estimator=model)
    if model not in catalogue():
        raise InputError(f"There is no model {model!r}. {suggest(model, catalogue())}")
    return Recipe(**catalogue()[model])
