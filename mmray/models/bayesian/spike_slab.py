"""Bayesian variable selection (George and McCulloch, 1997; Scott and Berger, 2010)."""

from dataclasses import dataclass

import numpy as np

from mmray.common.arrays import Array
from mmray.models.bayesian.gibbs import sample_posterior
from mmray.models.bayesian.regression import IndicatorRegression


@dataclass(eq=False, repr=False)
class SpikeSlab(IndicatorRegression):
    """A linear model of a few columns, averaged over which ones and how many by Gibbs sampling.

    Each block has its own share of columns in use and its own size of effect, both learned. Only
    a block's `most_columns` columns that correlate best with a class can enter; the others still
    count against its share, so a long list of useless features earns no credit. Expects scaled
    columns. `inclusion_` is the posterior probability that each column is in use.
    """

    sweeps: int = 250
    most_columns: int = 256
    weigh_blocks: bool = True
    random_state: int | None = None

    def regress(self, X: Array, targets: Array, blocks: list[Array]) -> Array:
        self._require(self.sweeps >= 5, "sweeps", "5 or more")
        self._require(self.most_columns >= 1, "most_columns", "1 or more")
        self.centre_ = X.mean(axis=0)
        centred = X - self.centre_
        products = targets.T @ centred
        norms = np.sqrt(np.einsum("ij,ij->j", centred, centred))
        sizes = np.array([len(block) for block in blocks])
        starts = np.append(0, np.minimum(sizes, self.most_columns).cumsum())
        seed = int(np.random.default_rng(self.random_state).integers(2**31))
        self.coefficients_ = np.zeros((X.shape[1], targets.shape[1]))
        self.inclusion_ = np.zeros_like(self.coefficients_)
        noise = np.empty(targets.shape[1])
        for target, product in enumerate(products):
            ranked = [b[np.argsort(-np.abs(product[b]) / norms[b], kind="stable")] for b in blocks]
            used = np.concatenate([block[: self.most_columns] for block in ranked])
            chosen = centred.take(used, axis=1)
            self.coefficients_[used, target], self.inclusion_[used, target], noise[target] = (
                sample_posterior(
                    chosen.T @ chosen, product[used], len(X), starts, sizes, self.sweeps, seed
                )
            )
        residuals = targets - centred @ self.coefficients_
        return residuals * np.sqrt(noise / np.maximum((residuals**2).mean(axis=0), 1e-12))

    def attributions(self, X: Array, y: Array) -> Array:
        """Exact SHAP values of the standardised class indicator, the model being linear."""
        if self.blind_:
            return np.zeros(X.shape)
        present = np.flatnonzero(self.prior_)
        slopes = np.zeros((len(self.prior_), X.shape[1]))
        slopes[present] = self.coefficients_.T * ([[-1], [1]] if len(present) == 2 else 1)
        return (X - self.centre_) * slopes[y if len(slopes) > 2 else 1]

    def fitted(self, X: Array) -> Array:
        return (X - self.centre_) @ self.coefficients_

    def slopes(self) -> Array:
        return self.coefficients_
