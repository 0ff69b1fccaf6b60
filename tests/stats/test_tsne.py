import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import TSNE, trustworthiness
from sklearn.manifold._t_sne import _joint_probabilities

from mmray.stats.tsne import affinities, tsne


def clustered(rows):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, 8)) + 4 * rng.normal(size=(3, 8))[np.arange(rows) % 3]


def test_the_affinities_are_scikit_learns():
    X = clustered(60)
    expected = _joint_probabilities(squareform(pdist(X, "sqeuclidean")), 10, False)
    np.testing.assert_allclose(affinities(X, 10), squareform(expected), atol=2e-6)


@pytest.mark.parametrize(("rows", "perplexity"), [(12, 3), (120, 30)])
def test_the_map_keeps_neighbours_as_well_as_scikit_learns(rows, perplexity):
    X = clustered(rows)
    start = 1e-4 * X[:, :2] / X[:, 0].std()
    theirs = TSNE(perplexity=perplexity, init=start, max_iter=400, angle=0.8).fit_transform(X)
    assert trustworthiness(X, tsne(X, start, perplexity)) > trustworthiness(X, theirs) - 0.03


def test_copies_of_a_few_rows_get_a_finite_map():
    X = np.repeat(clustered(3), 10, axis=0)
    assert np.isfinite(tsne(X, 1e-4 * X[:, :2], 7)).all()
