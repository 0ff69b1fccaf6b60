import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from mmray.stats.pca import block_contributions, hotelling_ellipse, pca, sum_pca


@given(st.integers(2, 20), st.integers(1, 20), st.integers(1, 6))
def test_pca_equals_scikit_learn_up_to_the_rank(rows, features, count):
    X = np.random.default_rng(rows).normal(size=(rows, features))
    ours, theirs = pca(X, count), PCA(min(count, rows - 1, features), svd_solver="full").fit(X)
    np.testing.assert_allclose(ours.scores, theirs.transform(X), atol=1e-8)
    np.testing.assert_allclose(ours.loadings, theirs.components_.T, atol=1e-8)
    np.testing.assert_allclose(ours.explained, theirs.explained_variance_ratio_)


def test_pca_reproduces_ropls(shared):
    X = pd.read_csv(shared / "cohorts/sacurine/sacurine_dataMatrix.tsv", sep="\t", index_col=0).T
    explained = pca(((X - X.mean()) / X.std()).to_numpy(), 3).explained
    np.testing.assert_allclose(explained, [0.1485, 0.1035, 0.0668], atol=5e-5)


def test_a_constant_table_has_no_component():
    assert pca(np.ones((4, 3)), 2).scores.shape == (4, 0)


def test_sum_pca_gives_blocks_equal_weight_whatever_their_size_and_units():
    X = np.random.default_rng(0).normal(size=(40, 12)) * np.repeat([1, 1000], [10, 2])
    blocks = np.repeat(["many", "loud"], [10, 2])
    fused = sum_pca(X, blocks, 12)
    shares = block_contributions(fused.loadings, blocks)
    np.testing.assert_allclose(shares["many"] + shares["loud"], 1)
    assert shares["loud"] @ fused.explained == pytest.approx(0.5)


def test_the_ellipse_holds_95_percent_of_new_rows_even_from_six():
    inside = []
    for *points, new in np.random.default_rng(0).normal(size=(2000, 7, 2)) @ [[2, 1], [0, 1]]:
        a, b = (hotelling_ellipse(np.array(points)) - new).T
        turns = a[:-1] * b[1:] - a[1:] * b[:-1]
        inside.append((turns > 0).all() or (turns < 0).all())
    assert np.mean(inside) == pytest.approx(0.95, abs=0.015)
    assert len(hotelling_ellipse(np.eye(2))) == 0
