"""Random numbers that depend on a key and a counter alone (SplitMix64's mixing function).

A node's key comes from its parent's, so leaving out a branch changes no other branch, and the
first trees of a forest are the same whatever its size.
"""

from typing import Any

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit

kernel = njit(cache=True, nogil=True, error_model="numpy")
_INLINED: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False, "forceinline": True}
step = njit(error_model="numpy", **_INLINED)
"""Compiles a part of a kernel, inlined. It may allocate nothing, as it counts no references."""

LEFT, RIGHT, SAMPLE, CUT, SHUFFLE = range(-5, 0)
"""Counters that derive one key from another. Those from 0 up number trees, rows or features."""


@step
def derive(key: np.uint64, counter: int) -> np.uint64:
    z = key + np.uint64(counter + 6) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@step
def below(key: np.uint64, counter: int, limit: int) -> np.uint32:
    return np.uint32((derive(key, counter) >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))


@step
def uniform(key: np.uint64, counter: int) -> float:
    return float(derive(key, counter) >> np.uint64(11)) * 2.0**-53


@step
def draw_rows(tree_key: np.uint64, times: Array) -> None:
    """Fill `times` with how often each row is in the tree's bootstrap sample."""
    key = derive(tree_key, SAMPLE)
    for row in range(len(times)):
        times[row] = 0
    for draw in range(len(times)):
        times[below(key, draw, len(times))] += 1
