"""The weights of a blend's members, for any likelihood."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls
from scipy.special import softmax

from mmray.common.arrays import Array
from mmray.outcomes.dataset import Dataset
from mmray.study.recipe import ON_BLOCK

# The weights add up to at least this, so that a blend of useless members still ranks rows.
LEAST_TOTAL = 0.05
TOTAL_SD = 1.0
NEWTON_STEPS = 25

Likelihood = Callable[[Array, Array], tuple[float, Array, Array]]
"""Weights and those members' opinions, to the log likelihood, its slope and minus its Hessian."""


def pooled_weights(
    train: Dataset, members: Array, opinions: Array, likelihood: Likelihood, spread: float
) -> Array:
    """Return the weights, none negative, that maximise the penalised likelihood.

    `opinions` has the named `members` on its first axis. The weights' total calibrates the blend,
    and `spread` is the prior standard deviation of a weight about the mean weight. That prior would
    lend weight to a useless block, so under late fusion the weights are averaged, by likelihood,
    with those of pools that leave blocks out.
    """
    # Rows of one group are not separate evidence.
    worth = 1.0 if train.groups is None else len(np.unique(train.groups)) / len(train.y)
    pools = _pools(members)
    weights, likelihoods = np.zeros(pools.shape), np.zeros(len(pools))
    for at, pool in enumerate(pools):
        weights[at, pool] = _best_weights(opinions[pool], likelihood, worth, spread)
        likelihoods[at] = worth * likelihood(weights[at, pool], opinions[pool])[0]
    return softmax(likelihoods) @ weights


def _best_weights(opinions: Array, likelihood: Likelihood, worth: float, spread: float) -> Array:
    count = len(opinions)
    mean = np.full((count, count), 1 / count)
    penalty = (np.eye(count) - mean) / spread**2 + count * mean / TOTAL_SD**2
    weights = least = np.full(count, LEAST_TOTAL / count)
    for _ in range(NEWTON_STEPS):
        _, slope, curve = likelihood(weights, opinions)
        slope, curve = worth * slope - penalty @ (weights - 1 / count), worth * curve + penalty
        previous, weights = weights, least + _bounded_newton(weights - least, slope, curve)
        if np.abs(weights - previous).max() < 1e-4:
            break
    return weights


def _pools(members: Array) -> Array:
    """Return (pools, members) booleans: all blocks, each alone, and all but each."""
    blocks = np.char.partition(members, ON_BLOCK)[:, 2]
    alone = np.unique(blocks)[:, None] == blocks
    pools = np.unique(np.vstack([alone.any(axis=0), alone, ~alone]), axis=0)
    return pools[pools.any(axis=1)]


def _bounded_newton(at: Array, slope: Array, curve: Array) -> Array:
    """Return the maximum, with no negative entry, of the parabola with this slope and curve."""
    root = np.linalg.cholesky(curve)
    return nnls(root.T, root.T @ at + solve_triangular(root, slope, lower=True))[0]
