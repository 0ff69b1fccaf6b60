"""A first guess at the seconds of a cell, from the catalogue's cost and the table's size."""

from mmray.study.recipe import Recipe

_ROWS, _FEATURES = 130, 120
"""The table that a recipe's `cost` is for."""
_FEWEST_ROWS, _OVERHEAD_FEATURES = 65, 20
_GROUPED = 2.0
"""A member whose rows come in groups always needs its inner folds."""


def cell_seconds(recipe: Recipe, rows: int, features: int, grouped: bool) -> float:
    """Return the recipe's cost on a table of this size."""
    by_rows, by_features = recipe.growth
    taller = max(rows * recipe.train_share, _FEWEST_ROWS) / _ROWS
    wider = (features + _OVERHEAD_FEATURES) / (_FEATURES + _OVERHEAD_FEATURES)
    seconds = recipe.cost * taller**by_rows * (1 if recipe.select else wider**by_features)
    folded_anyway = recipe.select or recipe.smote or recipe.search.space
    return seconds * (_GROUPED if grouped and recipe.out_of_fold and not folded_anyway else 1)
