"""A recipe for a member or a meta-model that is named outside a study."""

from typing import Any

from mmray.study.recipe import Recipe
from mmray.study.recipes import RecipeBook


def recipe_of(model: Any) -> Recipe:
    """`model` is a name in the catalogue, an import path or an estimator."""
    if isinstance(model, str):
        return RecipeBook([]).recipes(model)[model]
    return Recipe(estimator="mmray.models.foreign.Foreign", params={"estimator": model})
