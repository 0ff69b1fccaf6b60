"""The shape of a network, as index tables that turn each convolution into a matrix product."""

from dataclasses import dataclass
from functools import lru_cache
from math import isqrt, prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mmray.common.arrays import Array, slices

HIDDEN_UNITS = 64
_CACHED_VALUES = 2**17


@dataclass(frozen=True)
class Stage:
    """A same-padded convolution with ReLU and 2-wide max pooling, over a flattened grid.

    `reads`, (cells, kernel), are the inputs that each cell of the grid reads. `taps`, (window,
    pooled, kernel), are the same by pooling window, and `readers`, (kernel, inputs), the flat
    places in `taps` that read each input. In all three, the index past the end stands for zero.
    """

    grid: tuple[int, int]
    channels: int
    filters: int
    reads: Array
    taps: Array
    readers: Array

    @property
    def inputs(self) -> int:
        return self.readers.shape[1]

    @property
    def pooled(self) -> int:
        return self.taps.shape[1]


@dataclass(frozen=True, eq=False)
class Architecture:
    """Stages, global average pooling, a hidden layer with dropout, and a softmax."""

    stages: tuple[Stage, ...]
    kernel: tuple[int, int]
    n_classes: int
    dropout: float

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """The shapes of each layer's matrix and bias, in Keras' order."""
        matrices = [(prod(self.kernel) * s.channels, s.filters) for s in self.stages]
        matrices += [(self.stages[-1].filters, HIDDEN_UNITS), (HIDDEN_UNITS, self.n_classes)]
        return [shape for matrix in matrices for shape in (matrix, matrix[1:])]

    @property
    def chunk_size(self) -> int:
        """The number of rows whose widest layer fits in a core's cache."""
        return 1 + _CACHED_VALUES // max(len(s.reads) * s.filters for s in self.stages)

    def chunks(self, rows: int, share: float = 1) -> list[slice]:
        return slices(rows, max(int(share * self.chunk_size), 1))

    def initial_weights(self, rng: np.random.Generator) -> list[Array]:
        """Keras' defaults: Glorot-uniform matrices and zero biases."""
        weights = []
        for layer, (fan_in, units) in enumerate(self.shapes[::2]):
            fan_out = units * (prod(self.kernel) if layer < len(self.stages) else 1)
            limit = np.sqrt(6 / (fan_in + fan_out))
            weights += [rng.uniform(-limit, limit, (fan_in, units)), np.zeros(units)]
        return [w.astype(np.float32) for w in weights]


@lru_cache(maxsize=64)
def line(n_features: int, n_classes: int) -> Architecture:
    """The 1D network: the features in a row."""
    return Architecture(
        _stages(n_features, (1, n_features), (1, 2), (32, 64)), (1, 2), n_classes, 0.2
    )


@lru_cache(maxsize=64)
def square(n_features: int, n_classes: int) -> Architecture:
    """The 2D network: the features fill a square row by row."""
    side = isqrt(n_features - 1) + 1
    filters = (16, 32) if side > 3 else (16,)
    return Architecture(_stages(n_features, (side, side), (3, 3), filters), (3, 3), n_classes, 0.0)


def _stages(
    inputs: int, grid: tuple[int, int], kernel: tuple[int, int], filters: tuple[int, ...]
) -> tuple[Stage, ...]:
    stages = []
    for channels, count in zip((1, *filters), filters, strict=False):
        reads = _reads(grid, kernel, inputs)
        taps = reads[_windows(grid)]
        readers = np.full((prod(kernel), inputs + 1), taps.size)
        readers[np.arange(prod(kernel)), taps] = np.arange(taps.size).reshape(taps.shape)
        stages.append(Stage(grid, channels, count, reads, taps, readers[:, :-1]))
        grid, inputs = (max(grid[0] // 2, 1), max(grid[1] // 2, 1)), stages[-1].pooled
    return tuple(stages)


def _windows(grid: tuple[int, int]) -> Array:
    """An odd last row or column is left out, as in Keras; an axis of one cell is not pooled."""
    window = (min(grid[0], 2), min(grid[1], 2))
    views = sliding_window_view(np.arange(prod(grid)).reshape(grid), window)
    return views[::2, ::2].reshape(-1, prod(window)).T


def _reads(grid: tuple[int, int], kernel: tuple[int, int], inputs: int) -> Array:
    index = np.minimum(np.arange(prod(grid)), inputs).reshape(grid)
    padded = np.pad(index, [((k - 1) // 2, k // 2) for k in kernel], constant_values=inputs)
    return sliding_window_view(padded, kernel).reshape(-1, prod(kernel))
