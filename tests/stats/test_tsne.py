import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import pdist, squareform
from scipy.stats import entropy
from sklearn.manifold import TSNE

from mmray.stats.pca import pca
from mmray.stats.tsne import affinities, tsne

rng = np.random.default_rng(0)
X = pca(rng.normal(size=(60, 8)) + 3 * rng.normal(size=(3, 8)).repeat(20, axis=0), 8).scores


def divergence(points, target):
    return entropy(squareform(target, checks=False), 1 / (1 + pdist(points, "sqeuclidean")))


def test_affinities_equal_a_root_search_for_each_row():
    given = np.zeros((60, 60))
    for row, distances in enumerate(squareform(pdist(X, "sqeuclidean"))):
        others = np.arange(60) != row
        sharp = brentq(lambda b, d=distances[others]: entropy(np.exp(-b * d)) - np.log(10), 0, 9)
        given[row, others] = np.exp(-sharp * distances[others])
    given /= given.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(affinities(X, 10), (given + given.T) / 120, atol=1e-6)


def test_the_map_fits_as_well_as_scikit_learns():
    theirs, target = TSNE(perplexity=10, method="exact").fit_transform(X), affinities(X, 10)
    assert divergence(tsne(X, 10), target) < 1.15 * divergence(theirs, target)


def test_equal_rows_get_a_place():
    assert np.isfinite(tsne(X[:3].repeat(8, axis=0), 5)).all()
