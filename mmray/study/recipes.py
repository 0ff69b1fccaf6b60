"""From layers of settings to each model's recipe."""

from collections.abc import Mapping, Sequence
from typing import Any

from mmray.common.errors import InputError, suggest
from mmray.common.names import listed
from mmray.outcomes.metrics import HEADLINE, SEARCHED
from mmray.study.catalogue import CLASSES, catalogue, overlaid
from mmray.study.recipe import Recipe
from mmray.study.validation import validated

_FOR_EVERY_MODEL = ("preprocess", "permutations")
_FORESTS = {"continuous": "extra_trees", "survival": "survival_forest"}


class RecipeBook:
    """Lays each of `layers` (the protocol, then the study) over the catalogue: first what the
    layer says of every model, then what its `model_settings` say of this one."""

    def __init__(self, layers: Sequence[Mapping[str, Any]], kind: str = CLASSES) -> None:
        self.layers, self.kind = layers, kind

    def settings(self, name: str) -> dict[str, Any]:
        lineage = [name]
        while (like := self._own(lineage[0]).get("like")) and like not in lineage:
            lineage.insert(0, like)
        found = [self._entry(lineage[0])]
        if len(lineage) > 1:
            found.append({"title": name})
        for layer in self.layers:
            found.append({k: layer[k] for k in _FOR_EVERY_MODEL if layer.get(k) is not None})
            for ancestor in lineage:
                own = dict(layer.get("model_settings", {}).get(ancestor, {}))
                if ancestor != name:
                    own.pop("title", None)
                found.append(own)
                found.append(_unsearched(overlaid(*found), own))
        return {key: value for key, value in overlaid(*found).items() if key != "like"}

    def recipes(self, name: str, changes: Mapping[str, Any] | None = None) -> dict[str, Recipe]:
        """The model's members, if it has any, and then the model with `changes` laid over it."""
        recipe = self._recipe(name, changes or {})
        members = {}
        for member in recipe.members:
            own = self._recipe(member, recipe.member_settings)
            if own.members:
                raise InputError(
                    f"{member!r} is an ensemble, so {name!r} cannot have it as member."
                )
            title = f"{own.title} ({recipe.member_suffix.strip('_').replace('_', ' ')})"
            members[member + recipe.member_suffix] = own.model_copy(
                update={
                    "out_of_fold": max(recipe.out_of_fold, 2),
                    "title": title if recipe.member_suffix else own.title,
                }
            )
        return members | {name: recipe.model_copy(update={"members": list(members)})}

    def _recipe(self, name: str, changes: Mapping[str, Any]) -> Recipe:
        settings = overlaid(self.settings(name), changes)
        settings = overlaid(settings, _unsearched(settings, changes))
        metrics = SEARCHED[self.kind]
        settings = overlaid({"search": {"metric": metrics[HEADLINE]}}, settings)
        recipe = validated(Recipe, settings, f"model_settings.{name}")
        if recipe.search.metric not in metrics:
            raise InputError(
                f"The study's `model_settings.{name}.search.metric` is {recipe.search.metric!r}, "
                f"but must be one of {listed(metrics)}."
            )
        return recipe if self.kind == CLASSES else self._without_classes(name, recipe)

    def _without_classes(self, name: str, recipe: Recipe) -> Recipe:
        """Return the recipe with this kind's own ranker, or refuse a step that needs classes."""
        if recipe.smote:
            raise InputError(f"SMOTE is only for classes: remove `model_settings.{name}.smote`.")
        if recipe.select is None:
            return recipe
        # A study that names no ranker gets this kind's forest.
        by = recipe.select.by if "by" in recipe.select.model_fields_set else _FORESTS[self.kind]
        by = self._entry(by)["estimator"]
        return recipe.model_copy(update={"select": recipe.select.model_copy(update={"by": by})})

    def _own(self, name: str) -> dict[str, Any]:
        return overlaid(*(layer.get("model_settings", {}).get(name, {}) for layer in self.layers))

    def _entry(self, name: str) -> dict[str, Any]:
        known = catalogue(self.kind)
        if name in known:
            return known[name]
        if "estimator" in self._own(name):
            return {"title": name}
        if "." in name:
            return {"estimator": name, "title": name.rpartition(".")[2]}
        if name in catalogue():
            raise InputError(
                f"The model {name!r} is only for classes. For a {self.kind} outcome there are "
                f"{listed(known, len(known))}."
            )
        defined = [
            other
            for layer in self.layers
            for other, own in layer.get("model_settings", {}).items()
            if "like" in own or "estimator" in own
        ]
        raise InputError(f"There is no model {name!r}. {suggest(name, [*known, *defined])}")


def _unsearched(settings: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    """A parameter that a layer fixes leaves the search space that the layer inherited."""
    search, own, fixed = settings.get("search"), layer.get("search", {}), layer.get("params")
    if not all(isinstance(part, dict) for part in (search, own, fixed)) or "space" in own:
        return {}
    space = search.get("space", {})  # type: ignore[union-attr]
    return {"search": {"space": {k: v for k, v in space.items() if k not in fixed}}}  # type: ignore[operator]
