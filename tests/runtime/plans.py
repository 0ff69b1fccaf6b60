"""Series that are never evaluated."""

from mmray.design.plan import Series
from mmray.study.recipe import Recipe


def series(key, splits, permutations, members=None, cost=0.001, **resources):
    recipe = Recipe(estimator="none", cost=cost, **resources)
    return Series(key, ("c", "t"), "all", key, 0, recipe, splits, permutations, members or {})


def nothing_stored(key):
    return []


def listed(pack):
    return [(one.key, *cell) for one, cells in pack.parts for cell in cells.tolist()]
