"""The forward and backward passes, written once for NumPy arrays and TensorFlow tensors.

`xp` is NumPy or a namespace with the same functions. Derivatives are spelt out because automatic
ones take longer to trace and compile than a small network takes to train.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from mmray.models.networks.architecture import Architecture, Stage


class Trace(NamedTuple):
    """One stage's values, kept for the backward pass."""

    patches: Any
    window: list[Any]
    peak: Any
    output: Any


class Forward(NamedTuple):
    traces: list[Trace]
    average: Any
    hidden: Any
    logits: Any


def forward(
    xp: Any, net: Architecture, weights: Sequence[Any], X: Any, keep: Any = None
) -> Forward:
    """`X` is (rows, features); `keep` is dropout's factor for each row and hidden unit."""
    traces = []
    for stage, matrix, bias in zip(net.stages, weights[::2], weights[1::2], strict=False):
        patches = gather(xp, X, stage.taps, stage.inputs, stage.channels)
        patches = xp.reshape(patches, (-1, matrix.shape[0]))
        size, pooled, _ = stage.taps.shape
        window = xp.unstack(xp.reshape(patches @ matrix, (-1, size, pooled, stage.filters)), axis=1)
        # Pooling first gives the same result as pooling last, from fewer values.
        peak = reduce(xp.maximum, window)
        X = xp.maximum(peak + bias, 0.0)
        traces.append(Trace(patches, window, peak, X))
    average = xp.sum(X, axis=1) * (1 / pooled)
    hidden = xp.maximum(average @ weights[-4] + weights[-3], 0.0)
    if keep is not None:
        hidden = hidden * keep
    return Forward(traces, average, hidden, hidden @ weights[-2] + weights[-1])


def weight_gradients(
    xp: Any, net: Architecture, weights: Sequence[Any], state: Forward, slope: Any, keep: Any = None
) -> list[Any]:
    """From `slope`, the gradient at the logits, to the gradient of each weight."""
    at_hidden, at_average = head_gradients(xp, weights, state, slope, keep)
    layers = [(state.average, at_hidden, at_hidden), (state.hidden, slope, slope)]
    at_output = _spread(xp, net, at_average)
    for depth in reversed(range(len(net.stages))):
        stage, trace = net.stages[depth], state.traces[depth]
        at_peak, at_cells = _unpool(xp, stage, trace, at_output)
        layers.insert(0, (trace.patches, at_cells, xp.reshape(at_peak, (-1, stage.filters))))
        if depth:
            at_output = _unconvolve(xp, stage, weights[2 * depth], at_cells)
    return [g for x, dx, db in layers for g in (xp.transpose(x) @ dx, xp.sum(db, axis=0))]


def input_gradients(
    xp: Any, net: Architecture, weights: Sequence[Any], state: Forward, slope: Any
) -> Any:
    """From the gradient at the logits to the gradient at the input, (rows, features)."""
    gradient = _spread(xp, net, head_gradients(xp, weights, state, slope)[1])
    for depth in reversed(range(len(net.stages))):
        _, at_cells = _unpool(xp, net.stages[depth], state.traces[depth], gradient)
        gradient = _unconvolve(xp, net.stages[depth], weights[2 * depth], at_cells)
    return gradient[..., 0]


def head_gradients(
    xp: Any, weights: Sequence[Any], state: Forward, slope: Any, keep: Any = None
) -> tuple[Any, Any]:
    """The gradients before the hidden layer's ReLU and at the global average."""
    at_hidden = _only(xp, state.hidden > 0, slope @ xp.transpose(weights[-2]))
    if keep is not None:
        at_hidden = at_hidden * keep
    return at_hidden, at_hidden @ xp.transpose(weights[-4])


def gather(xp: Any, values: Any, index: Any, places: int, channels: int) -> Any:
    """Each row's `places` in the order of `index`, where the index `places` reads zeros."""
    values = xp.reshape(values, (-1, places, channels))
    padded = xp.concatenate([values, xp.zeros_like(values[:, :1])], axis=1)
    return xp.take(padded, index.ravel(), axis=1)


def _spread(xp: Any, net: Architecture, at_average: Any) -> Any:
    last = net.stages[-1]
    return xp.reshape(at_average, (-1, 1, last.filters)) * (1 / last.pooled)


def _unpool(xp: Any, stage: Stage, trace: Trace, at_output: Any) -> tuple[Any, Any]:
    """Pass the gradient back through the pooling. Of tied maxima, the first takes it."""
    at_peak = left = _only(xp, trace.output > 0, at_output)
    shares = []
    for cell in trace.window[:-1]:
        shares.append(_only(xp, cell >= trace.peak, left))
        left = left - shares[-1]
    return at_peak, xp.reshape(xp.stack([*shares, left], axis=1), (-1, stage.filters))


def _unconvolve(xp: Any, stage: Stage, matrix: Any, at_cells: Any) -> Any:
    at_patches = at_cells @ xp.transpose(matrix)
    read = gather(xp, at_patches, stage.readers, stage.taps.size, stage.channels)
    return xp.sum(xp.reshape(read, (-1, *stage.readers.shape, stage.channels)), axis=1)


def _only(xp: Any, condition: Any, values: Any) -> Any:
    return xp.astype(condition, values.dtype) * values
