"""The candidates of a grid or random search, and the choice among them."""

from itertools import product
from typing import Any

import numpy as np

from mmray.common.arrays import Array
from mmray.study.recipe import Search


def draw_candidates(search: Search, rng: np.random.Generator) -> list[dict[str, Any]]:
    """Return the candidates in the order of the space, which lists the simplest values first."""
    if search.method == "none":
        return [{}]
    grid = list(product(*search.space.values()))
    if search.method == "random" and search.budget < len(grid):
        grid = [grid[i] for i in np.sort(rng.choice(len(grid), search.budget, replace=False))]
    return [dict(zip(search.space, values, strict=True)) for values in grid]


def best(merits: Array) -> int:
    """The first of the best; rounding error does not break a tie."""
    return int((merits >= merits.max() - 1e-12).argmax())
