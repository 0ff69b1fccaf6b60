"""Attributions for many rows at once. Each is (rows, features), towards the class in `targets`."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from mmray.common.arrays import Array
from mmray.models.networks.architecture import Architecture
from mmray.models.networks.passes import forward, gather, head_gradients, input_gradients

GOLDEN = (5**0.5 - 1) / 2


def expected_gradients(
    net: Architecture,
    weights: Sequence[Array],
    X: Array,
    targets: Array,
    background: Array,
    draws: int,
    rng: np.random.Generator,
) -> Array:
    """SHAP values of the probability by expected gradients (Erion et al. 2021).

    A draw is a background row and a point on the line from it to the explained row. Each row's
    draws lie on its own randomly shifted lattice, which is unbiased like independent draws and
    needs fewer for the same error, above all when similar background rows are neighbours.
    """
    X, background = X.astype(np.float32), background.astype(np.float32)
    shifts, lattice = rng.random((len(X), 2)), np.arange(draws)
    starts = ((lattice + shifts[:, :1]) * (len(background) / draws)).astype(int).ravel()
    along = ((lattice * GOLDEN + shifts[:, 1:]) % 1).astype(np.float32).reshape(-1, 1)
    owners = np.repeat(np.arange(len(X)), draws)
    wanted = np.eye(net.n_classes, dtype=np.float32)[targets]
    total = np.zeros(X.shape)
    for chunk in net.chunks(len(owners)):
        rows, start = owners[chunk], background[starts[chunk]]
        path = X[rows] - start
        state = forward(np, net, weights, start + along[chunk] * path)
        probabilities = softmax(state.logits, axis=1)
        share = (probabilities * wanted[rows]).sum(axis=1, keepdims=True)
        gradient = input_gradients(np, net, weights, state, share * (wanted[rows] - probabilities))
        first = np.flatnonzero(np.diff(rows, prepend=-1))
        total[rows[first]] += np.add.reduceat(gradient * path, first)
    return total / draws


def grad_cam(net: Architecture, weights: Sequence[Array], X: Array, targets: Array) -> Array:
    """Grad-CAM (Selvaraju et al. 2017) on the last convolution, resized to the input's square.

    The score is the class's logit less the mean of the others', since a softmax is blind to what
    all logits share. Maps are not rescaled, so their size says how much the score rests on them.
    """
    X, last, n_classes = X.astype(np.float32), net.stages[-1], net.n_classes
    contrasts = (np.eye(n_classes, dtype=np.float32) * n_classes - 1) / (n_classes - 1)
    resize = _bilinear(last.grid[0], net.stages[0].grid[0])
    maps = []
    for chunk in net.chunks(len(X)):
        state = forward(np, net, weights, X[chunk])
        # Pooling hands a filter's gradient to some of its cells and leaves its sum as it is.
        strengths = head_gradients(np, weights, state, contrasts[targets[chunk]])[1]
        below = state.traces[-2].output if len(net.stages) > 1 else X[chunk]
        patches = gather(np, below, last.reads, last.inputs, last.channels)
        cells = patches.reshape(len(below), len(last.reads), -1) @ weights[-6] + weights[-5]
        heat = np.maximum(np.maximum(cells, 0) @ strengths[..., None] / len(last.reads), 0)
        maps.append((resize @ heat.reshape(-1, *last.grid) @ resize.T).reshape(len(below), -1))
    return np.concatenate(maps)[:, : X.shape[1]]


def _bilinear(old: int, new: int) -> Array:
    """(new, old) weights that resize one axis, with pixel centres aligned as in `tf.image`."""
    centres = np.clip((np.arange(new) + 0.5) * old / new - 0.5, 0, old - 1)
    return np.maximum(1 - np.abs(centres[:, None] - np.arange(old)), 0)
