"""From a point of a sweep's space to the recipes of its model and members."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import isfinite, isnan
from typing import Any

from mmray.common.errors import InputError, suggest
from mmray.common.imports import is_rays
from mmray.design.plan import Planner, Series
from mmray.study.loading import LoadedStudy
from mmray.study.recipe import Recipe
from mmray.study.recipes import RecipeBook
from mmray.study.sweep import Range, Sweep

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
_BULKY = ("cohorts", "sweep")
"""Keys of a study that no recipe reads, and that may hold tables or Tune's objects."""


@dataclass
class Configuration:
    """`merit`, higher being better, is over the first `splits` splits; NaN if one failed."""

    number: int
    values: dict[str, Any]
    splits: int
    merit: float = float("nan")

    def standing(self) -> tuple[bool, int, float, int]:
        """Sorts the best first. Ties go to the earliest."""
        failed = isnan(self.merit)
        return failed, -self.splits, 0.0 if failed else -round(self.merit, 12), self.number


def listed_configurations(sweep: Sweep, seed: int) -> list[dict[str, Any]]:
    """Return the configurations of a grid or a random sweep, and none of any other."""
    if sweep.method == "random":
        from mmray.runtime.searchers import drawn

        return drawn(sweep, seed)
    grid = product(*sweep.space.values()) if sweep.method == "grid" else ()
    return [dict(zip(sweep.space, values, strict=True)) for values in grid]


class Configurer:
    """Turns configurations into recipes and series. It is sent to a sweep's trials."""

    def __init__(self, loaded: LoadedStudy, model: str, modality: str) -> None:
        self._layers = [
            {k: v for k, v in own.items() if k not in _BULKY} for own in loaded.book.layers
        ]
        self._kind, self._seeds = loaded.book.kind, loaded.study.seeds
        self._model, self._modality = model, modality
        self._members = loaded.book.settings(model).get("members", [])

    def settings(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The `model_settings` that a study needs to run this configuration."""
        settings: dict[str, Any] = {self._model: {}}
        own = settings[self._model]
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
        book = RecipeBook([*self._layers, {"model_settings": self.settings(values)}], self._kind)
        recipes = book.recipes(self._model).items()
        return {name: recipe.model_copy(update={"explain": False}) for name, recipe in recipes}

    def series(self, planner: Planner, values: Mapping[str, Any], splits: int) -> list[Series]:
        """Return a configuration's series on its first `splits` splits, one for each seed."""
        where = self._model, self.recipes(values), self._modality
        return [planner.series(*where, seed, splits=splits, permutations=0) for seed in self._seeds]

    def samples(self, space: Mapping[str, Any]) -> Iterator[tuple[str, Recipe]]:
        """Yield each distinct recipe that one value of the space, or one end of a range, gives."""
        choices = {key: known for key, values in space.items() if (known := _known(values))}
        lineups: list[Any] = choices.get("members", [self._members])
        if "members" in choices and not all(
            self._members and m and type(m) is list for m in lineups
        ):
            raise InputError("The sweep's `members` needs an ensemble, and lists of model names.")
        known = [self._model, *(member for lineup in lineups for member in lineup)]
        for key in space:
            if "." in key and (member := key.rpartition(".")[0]) not in known:
                raise InputError(f"The sweep's `{key}` names no member. {suggest(member, known)}")
        seen = set()
        points = [{key: value} for key, values in choices.items() for value in values]
        for lineup, point in product(lineups, points or [{}]):
            for name, recipe in self.recipes(
                ({"members": lineup} if lineup else {}) | point
            ).items():
                if repr(recipe) not in seen:
                    seen.add(repr(recipe))
                    yield name, recipe


def _known(values: Any) -> list[Any]:
    """Return values that a list, a range or a domain of Tune is sure to hold."""
    if isinstance(values, list):
        return values
    if isinstance(values, Range):
        return [values.low, values.high]
    if is_rays(values, "Categorical"):
        return list(values.categories)
    if not is_rays(values, "Integer", "Float"):
        return []
    last = values.upper - is_rays(values, "Integer")
    return [end for end in (values.lower, last) if isfinite(end)]
