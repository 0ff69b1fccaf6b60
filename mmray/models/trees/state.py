"""The records that the tree-growing kernels pass to each other."""

from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.models.trees.lanes import WIDTH


class Ranked(NamedTuple):
    """Training rows. `values` and `ranks` are (features, rows); equal values share a rank."""

    values: Array
    ranks: Array
    y: Array
    by_class: Array


class Limits(NamedTuple):
    features: int
    depth: int
    leaf: int
    leaf_share: float
    bootstrap: bool
    random_cuts: bool
    class_weights: Array


class Scratch(NamedTuple):
    """Work space. `times`, `labels`, `ends` and `totals` describe the node in hand: each row's
    draws and class, and each class's last row and draws. `order` is 0, 1, ... between nodes."""

    times: Array
    labels: Array
    ends: Array
    totals: Array
    order: Array
    tile: Array
    tried: Array
    counts: Array
    gains: Array
    cuts: Array
    thresholds: Array
    present: Array
    renumbered: Array

    @classmethod
    def of(cls, features: int, rows: int, classes: int) -> "Scratch":
        return cls(
            np.zeros(rows, np.uint16),
            np.zeros(rows, np.uint16),
            np.zeros(classes, np.uint16),
            np.zeros(classes, np.float32),
            np.arange(features, dtype=np.uint32),
            np.zeros((rows, WIDTH), np.uint16),
            np.zeros((rows + 3, WIDTH), np.uint16),
            np.zeros(((rows + 3) * classes, WIDTH), np.uint16),
            np.zeros((1, WIDTH), np.float32),
            np.zeros((1, WIDTH), np.uint16),
            np.zeros(WIDTH),
            np.zeros(rows // 64 + 1, np.uint64),
            np.zeros(rows, np.uint16),
        )
