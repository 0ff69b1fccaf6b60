"""The whole training loop as one TensorFlow graph. Importing this module loads TensorFlow."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import prod
from types import SimpleNamespace
from typing import Any

import numpy as np

from mmray.dataset import Array
from mmray.models.networks.architecture import HIDDEN_UNITS, Architecture
from mmray.models.networks.loading import load_tensorflow
from mmray.models.networks.passes import forward, weight_gradients
from mmray.models.networks.schedule import Schedule

tf = load_tensorflow()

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
    epochs, batches, batch_size = schedule.rows.shape
    capacity = max(128, 1 << (len(X) - 1).bit_length())
    slots = epochs * (capacity // batch_size + 2)
    step = np.arange(epochs)[:, None] * schedule.steps + np.arange(1, batches + 1)
    rates = learning_rate * np.sqrt(1 - BETA_2**step) / (1 - BETA_1**step)
    shares = schedule.real / schedule.real.sum(axis=2, keepdims=True)
    per_batch = (schedule.rows, schedule.kept, shares.astype(np.float32), rates.astype(np.float32))
    inputs = (
        np.concatenate([w.ravel() for w in weights]),
        *(_padded(a.astype(np.float32), capacity) for a in (X, np.eye(net.n_classes)[y])),
        *(_padded(a.reshape(-1, *a.shape[2:]), slots) for a in per_batch),
        *(np.array(n, np.int32) for n in (schedule.steps, batches, epochs * batches)),
    )
    signature = tuple(tf.TensorSpec(a.shape, a.dtype) for a in inputs)
    flat, logits = _loop(net, signature, epochs >= COMPILE_FROM_EPOCHS)(*map(tf.constant, inputs))
    parts = np.split(flat.numpy(), np.cumsum([w.size for w in weights])[:-1])
    trained = [part.reshape(w.shape) for part, w in zip(parts, weights, strict=True)]
    return trained, logits.numpy()[: epochs * batches].reshape(*schedule.rows.shape, -1)


def _padded(values: Array, length: int) -> Array:
    return np.pad(values, [(0, length - len(values))] + [(0, 0)] * (values.ndim - 1))


@lru_cache(maxsize=64)
def _loop(net: Architecture, signature: tuple[Any, ...], compiled: bool) -> Callable[..., Any]:
    def unflattened(flat: Any) -> list[Any]:
        parts = tf.split(flat, [prod(shape) for shape in net.shapes])
        return [tf.reshape(part, shape) for part, shape in zip(parts, net.shapes, strict=True)]

    def loop(initial: Any, X: Any, Y: Any, *plan: Any) -> tuple[Any, Any]:
        rows, kept, shares, rates, steps, batches, end = plan

        def step(at: Any, logits: Any, flat: Any, mean: Any, square: Any) -> tuple[Any, ...]:
            weights, batch = unflattened(flat), tf.gather(rows, at)
            keep = _dropout(tf.gather(kept, at), net.dropout) if net.dropout else None
            state = forward(_OPS, net, weights, tf.gather(X, batch), keep)
            error = tf.nn.softmax(state.logits) - tf.gather(Y, batch)
            slope = error * tf.expand_dims(tf.gather(shares, at), 1)
            parts = weight_gradients(_OPS, net, weights, state, slope, keep)
            gradient = tf.concat([tf.reshape(part, [-1]) for part in parts], 0)
            mean += (gradient - mean) * (1 - BETA_1)
            square += (gradient * gradient - square) * (1 - BETA_2)
            flat -= mean * tf.gather(rates, at) / (tf.sqrt(square) + EPSILON)
            return at + 1, _written(logits, at, state.logits), flat, mean, square

        def epoch(start: Any, *carried: Any) -> tuple[Any, ...]:
            at, logits, *adam = _until(start + steps, step, start, *carried)
            weights = unflattened(adam[0])

            def validate(at: Any, logits: Any) -> tuple[Any, Any]:
                state = forward(_OPS, net, weights, tf.gather(X, tf.gather(rows, at)))
                return at + 1, _written(logits, at, state.logits)

            return *_until(start + batches, validate, at, logits), *adam

        blank, zero = tf.zeros((*rows.shape, net.n_classes)), tf.zeros_like(initial)
        _, logits, flat, _, _ = _until(end, epoch, 0, blank, initial, zero, zero)
        return flat, logits

    return tf.function(loop, jit_compile=compiled, autograph=False).get_concrete_function(
        *signature
    )


def _until(stop: Any, body: Callable[..., Any], *carried: Any) -> Any:
    return tf.while_loop(lambda at, *_: at < stop, body, carried, parallel_iterations=1)


def _written(table: Any, at: Any, values: Any) -> Any:
    return tf.tensor_scatter_nd_update(table, tf.reshape(at, (1, 1)), tf.expand_dims(values, 0))


def _dropout(bits: Any, rate: float) -> Any:
    unit = np.int64(1) << np.arange(HIDDEN_UNITS)
    kept = tf.not_equal(tf.bitwise.bitwise_and(tf.expand_dims(bits, 1), unit), 0)
    return tf.cast(kept, tf.float32) * (1 / (1 - rate))
