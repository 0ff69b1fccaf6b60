"""From a point of a sweep's space to the recipes of its model and members."""

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any

from mmray.common.errors import InputError, suggest
from mmray.study.loading import LoadedStudy
from mmray.study.recipe import Recipe
from mmray.study.recipes import RecipeBook
from mmray.study.sweep import Sweep

_FOR_MEMBERS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "features": lambda top: {"select": {"top": top} if top else False},
    "budget": lambda budget: {"genetic": {"budget": budget} if budget else False},
    "smote": lambda rows: {"smote": rows if isinstance(rows, bool) else {"rows": rows}},
    "preprocess": lambda steps: {"preprocess": {"metabolomics": steps}},
    "search": lambda budget: {
        "search": {"method": "grid" if budget else "none"}
        if isinstance(budget, bool) or not budget
        else {"method": "random", "budget": budget}
    },
}
"""Keys of the space that set up every member, or the model itself if it has none."""


class Configurer:
    def __init__(self, loaded: LoadedStudy, sweep: Sweep) -> None:
        self._layers, self._sweep = loaded.book.layers, sweep
        self._members = loaded.book.settings(sweep.model).get("members", [])

    def settings(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The `model_settings` that a study needs to run this configuration."""
        settings: dict[str, Any] = {self._sweep.model: {}}
        own = settings[self._sweep.model]
        for key, value in values.items():
            member, _, parameter = key.rpartition(".")
            if key == "members":
                own[key] = value
            elif key in _FOR_MEMBERS:
                target = own.setdefault("member_settings", {}) if self._members else own
                target |= _FOR_MEMBERS[key](value)
            else:
                target = settings.setdefault(member, {}) if member else own
                target.setdefault("params", {})[parameter] = value
        return settings

    def recipes(self, values: Mapping[str, Any]) -> dict[str, Recipe]:
        book = RecipeBook([*self._layers, {"model_settings": self.settings(values)}])
        recipes = book.recipes(self._sweep.model).items()
        return {name: recipe.model_copy(update={"explain": False}) for name, recipe in recipes}

    def samples(self) -> Iterator[tuple[str, Recipe]]:
        """Each distinct recipe that one value of the space, or one end of a range, gives."""
        space = self._sweep.space
        choices = {k: v if isinstance(v, list) else [v.low, v.high] for k, v in space.items()}
        lineups: list[Any] = choices.get("members", [self._members])
        if "members" in space and not all(self._members and m and type(m) is list for m in lineups):
            raise InputError("The sweep's `members` needs an ensemble, and lists of model names.")
        known = [self._sweep.model, *(member for lineup in lineups for member in lineup)]
        for key in space:
            if "." in key and (member := key.rpartition(".")[0]) not in known:
                raise InputError(f"The sweep's `{key}` names no member. {suggest(member, known)}")
        seen = set()
        for lineup, (key, values) in product(lineups, choices.items()):
            for value in values:
                point = ({"members": lineup} if lineup else {}) | {key: value}
                for name, recipe in self.recipes(point).items():
                    if repr(recipe) not in seen:
                        seen.add(repr(recipe))
                        yield name, recipe
