"""The compiled sampler behind `SpikeSlab`."""

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit

# Priors. A block's share of columns in use is Beta(1, UNUSED). The variances of the noise and of
# a block's effects are scaled inverse chi-squared: (degrees of freedom, sum of squares).
UNUSED = 10.0
NOISE_PRIOR = (2.0, 1.0)
EFFECT_PRIOR = (3.0, 0.1)


@njit(cache=True)
def sample_posterior(
    gram: Array, products: Array, rows: int, starts: Array, sizes: Array, sweeps: int, seed: int
) -> tuple[Array, Array, float]:
    """Posterior means of the coefficients, of their being in use, and of the noise variance.

    `gram` is X'X and `products` X'y, for centred columns and a y of mean 0 and variance 1. Block b
    has the columns `starts[b]:starts[b + 1]`, out of `sizes[b]` that were measured. The first
    fifth of the sweeps is discarded.
    """
    np.random.seed(seed)
    width = len(products)
    draw, means, inclusion = np.zeros(width), np.zeros(width), np.zeros(width)
    unexplained = products.copy()  # X'(y - X draw)
    noise, noise_mean = 1.0, 0.0
    shares, effects = 1 / (sizes + 1.0), np.full(len(sizes), 0.05)
    for sweep in range(sweeps):
        weight = 0.0 if sweep < sweeps // 5 else 1 / (sweeps - sweeps // 5)
        for block in range(len(sizes)):
            used, squares = 0, 0.0
            against = (1 - shares[block]) / shares[block]
            for j in range(starts[block], starts[block + 1]):
                variance = 1 / (gram[j, j] / noise + 1 / effects[block])
                mean = variance * (unexplained[j] + gram[j, j] * draw[j]) / noise
                odds = against * np.sqrt(effects[block] / variance)
                chance = 1 / (1 + odds * np.exp(-0.5 * mean * mean / variance))
                means[j] += weight * chance * mean
                inclusion[j] += weight * chance
                value = 0.0
                if np.random.random() < chance:
                    value = mean + np.sqrt(variance) * np.random.standard_normal()
                    used, squares = used + 1, squares + value * value
                change, draw[j] = value - draw[j], value
                if change != 0:
                    for other in range(width):
                        unexplained[other] -= gram[j, other] * change
            shares[block] = np.random.beta(1.0 + used, UNUSED + sizes[block] - used)
            effects[block] = _variance(EFFECT_PRIOR, used, squares)
        misfit = float(rows)
        for j in range(width):
            misfit -= draw[j] * (products[j] + unexplained[j])
        noise = _variance(NOISE_PRIOR, rows - 1, max(misfit, 0.0))
        noise_mean += weight * noise
    return means, inclusion, noise_mean


@njit(cache=True)
def _variance(prior: tuple[float, float], count: int, squares: float) -> float:
    return (prior[1] + squares) / np.random.chisquare(prior[0] + count)
