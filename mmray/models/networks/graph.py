"""The whole training loop as one TensorFlow graph. Importing this module loads TensorFlow."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from math import prod
from types import SimpleNamespace
from typing import Any

import numpy as np

from mmray.common.arrays import Array
from mmray.models.networks.architecture import HIDDEN_UNITS, Architecture
from mmray.models.networks.loading import load_tensorflow, training_device
from mmray.models.networks.passes import forward, weight_gradients
from mmray.models.networks.schedule import Schedule

tf = load_tensorflow()
DEVICE = training_device(tf)

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7  # Keras' Adam.
COMPILE_FROM_EPOCHS = 50  # XLA trains 2-3 times faster, after a second of compiling per shape.
_OPS = SimpleNamespace(
    astype=tf.cast,
    concatenate=tf.concat,
    maximum=tf.maximum,
    reshape=tf.reshape,
    stack=tf.stack,
    sum=tf.reduce_sum,
    take=tf.gather,
    transpose=tf.transpose,
    unstack=tf.unstack,
    zeros_like=tf.zeros_like,
)


def train(
    net: Architecture,
    weights: Sequence[Array],
    X: Array,
    y: Array,
    schedule: Schedule,
    learning_rate: float,
) -> tuple[list[Array], Array]:
    """The weights after Adam has followed `schedule`, and the logits of every scheduled row.

    Inputs are padded to a power of two of rows, so that similar training sets share a graph.
    """
    epochs, parts, size = schedule.rows.shape
    capacity = max(128, 1 << (len(X) - 1).bit_length())
    steps, shares = schedule.steps()
    rates = learning_rate * np.sqrt(1 - BETA_2**steps) / (1 - BETA_1**steps)
    per_part = (schedule.rows, schedule.kept, shares.astype(np.float32), rates.astype(np.float32))
    inputs = (
        np.concatenate([w.ravel() for w in weights]),
        *(_padded(a.astype(np.float32), capacity) for a in (X, np.eye(net.n_classes)[y])),
        *(_padded(np.concatenate(a), epochs * (capacity // size + 2)) for a in per_part),
        *(np.array(n, np.int32) for n in (schedule.training, parts, epochs * parts)),
    )
    signature = tuple(tf.TensorSpec(a.shape, a.dtype) for a in inputs)
    compiled = epochs >= COMPILE_FROM_EPOCHS or "GPU" in DEVICE  # There each small step is costly.
    loop = _loop(net, signature, schedule.per_batch, compiled)
    with tf.device(DEVICE):
        flat, logits = (result.numpy() for result in loop(*map(tf.constant, inputs)))
    pieces = np.split(flat, np.cumsum([w.size for w in weights])[:-1])
    trained = [piece.reshape(w.shape) for piece, w in zip(pieces, weights, strict=True)]
    return trained, logits[: epochs * parts].reshape(*schedule.rows.shape, -1)


def _padded(values: Array, length: int) -> Array:
    return np.pad(values, [(0, length - len(values))] + [(0, 0)] * (values.ndim - 1))


@lru_cache(maxsize=64)
def _loop(
    net: Architecture, signature: tuple[Any, ...], per_batch: int, compiled: bool
) -> Callable[..., Any]:
    def loop(initial: Any, X: Any, Y: Any, *plan: Any) -> tuple[Any, Any]:
        """`at` counts the schedule's parts, and each part writes its row of `logits`."""
        rows, kept, shares, rates, training, parts, end = plan
        blank, zero = tf.zeros((*rows.shape, net.n_classes)), tf.zeros_like(initial)

        def accumulate(weights: list[Any], at: Any, logits: Any, total: Any) -> tuple[Any, ...]:
            part = tf.gather(rows, at)
            keep = _dropout(tf.gather(kept, at), net.dropout) if net.dropout else None
            state = forward(_OPS, net, weights, tf.gather(X, part), keep)
            error = tf.nn.softmax(state.logits) - tf.gather(Y, part)
            slope = error * tf.expand_dims(tf.gather(shares, at), 1)
            gradients = weight_gradients(_OPS, net, weights, state, slope, keep)
            total += tf.concat([tf.reshape(gradient, [-1]) for gradient in gradients], 0)
            return at + 1, _written(logits, at, state.logits), total

        def step(stop: Any, at: Any, logits: Any, flat: Any, mean: Any, square: Any) -> Any:
            batch, rate = partial(accumulate, _unflattened(net, flat)), tf.gather(rates, at)
            if per_batch > 1:
                batch = partial(_until, tf.minimum(at + per_batch, stop), batch)
            at, logits, gradient = batch(at, logits, zero)
            mean += (gradient - mean) * (1 - BETA_1)
            square += (gradient * gradient - square) * (1 - BETA_2)
            return at, logits, flat - mean * rate / (tf.sqrt(square) + EPSILON), mean, square

        def validate(weights: list[Any], at: Any, logits: Any) -> tuple[Any, Any]:
            state = forward(_OPS, net, weights, tf.gather(X, tf.gather(rows, at)))
            return at + 1, _written(logits, at, state.logits)

        def epoch(start: Any, *carried: Any) -> tuple[Any, ...]:
            stop = start + training
            at, logits, flat, *moments = _until(stop, partial(step, stop), start, *carried)
            check = partial(validate, _unflattened(net, flat))
            return *_until(start + parts, check, at, logits), flat, *moments

        _, logits, flat, _, _ = _until(end, epoch, 0, blank, initial, zero, zero)
        return flat, logits

    function = tf.function(loop, jit_compile=compiled, autograph=False)
    return function.get_concrete_function(*signature)


def _unflattened(net: Architecture, flat: Any) -> list[Any]:
    pieces = tf.split(flat, [prod(shape) for shape in net.shapes])
    return [tf.reshape(piece, shape) for piece, shape in zip(pieces, net.shapes, strict=True)]


def _until(stop: Any, body: Callable[..., Any], *carried: Any) -> Any:
    return tf.while_loop(lambda at, *_: at < stop, body, carried, parallel_iterations=1)


def _written(table: Any, at: Any, values: Any) -> Any:
    return tf.tensor_scatter_nd_update(table, tf.reshape(at, (1, 1)), tf.expand_dims(values, 0))


def _dropout(bits: Any, rate: float) -> Any:
    unit = np.int64(1) << np.arange(HIDDEN_UNITS)
    kept = tf.not_equal(tf.bitwise.bitwise_and(tf.expand_dims(bits, 1), unit), 0)
    return tf.cast(kept, tf.float32) * (1 / (1 - rate))
