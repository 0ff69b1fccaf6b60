import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from mmray.common.arrays import Columns
from mmray.stats.association import PermutedTargets, association_p, views
from mmray.stats.significance import against_null, fdr, permutation_p, pooled_p


def test_ties_and_undefined_nulls_count_against_the_observed():
    null = np.array([[0.1, 0.1, 0.1], [0.1 + 0.2, np.nan, 0.1], [0.2, 0.2, 0.1]])
    p = permutation_p(np.array([0.3 + 1e-15, 0.9, np.nan]), null)
    np.testing.assert_array_equal(p, [0.5, 0.5, np.nan])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_fdr_matches_scipy_and_passes_over_gaps(p):
    q = fdr(np.array([np.nan, *p]))
    np.testing.assert_allclose(q, [np.nan, *false_discovery_control(p)], atol=1e-11)


def test_features_with_unlike_nulls_are_each_set_against_their_own_other_rows():
    values = np.random.default_rng(0).normal([0, 100, 200, 300, 400], [1, 2, 3, 5, 9], (200, 5))
    for row, z in enumerate(against_null(values)):
        others = np.delete(values, [0, row], axis=0)
        own = (values[row] - others.mean(axis=0)) / others.std(axis=0, ddof=1)
        np.testing.assert_allclose(z, own, rtol=0.1, atol=0.02)


def test_features_with_like_nulls_share_one():
    values = np.random.default_rng(0).normal(size=(20, 2000))
    np.testing.assert_allclose(against_null(values), values, atol=0.15)


def test_nineteen_permutations_discover_among_hundreds_yet_rarely_in_noise():
    rng = np.random.default_rng(0)
    false = [(fdr(pooled_p(rng.exponential(size=(20, 50)))) <= 0.05).any() for _ in range(600)]
    assert 0.01 < np.mean(false) < 0.07
    values = abs(rng.normal(size=(20, 300)))
    values[0, :3] = 9
    assert np.flatnonzero(fdr(pooled_p(values)) <= 0.05).tolist() == [0, 1, 2]


def test_evidence_that_never_varies_is_no_evidence():
    assert pooled_p(np.zeros((20, 3))).tolist() == [1, 1, 1]


@pytest.mark.parametrize("classes", [2, 3])
def test_association_sees_level_spread_gaps_and_categories(classes):
    rng = np.random.default_rng(1)
    y = np.arange(150) % classes
    X, case = rng.normal(size=(150, 12)), y == 1
    X[:, 0] += case
    X[:, 1] *= 1 + 3 * case
    X[case & (rng.random(150) < 0.5), 2] = np.nan
    X[:, 3] = np.where(case & (rng.random(150) < 0.6), 1, rng.integers(0, 3, 150))
    X[:, 4], X[:, 5] = 7, np.nan
    levels = [("a", "b", "c") if j == 3 else None for j in range(12)]
    labels = PermutedTargets(np.eye(classes)[y], np.arange(150), np.zeros(150, int), 199, rng)
    p = association_p(*views(X, Columns.of(list("abcdefghijkl"), levels=levels)), 12, labels)
    assert np.flatnonzero(fdr(p) <= 0.01).tolist() == [0, 1, 2, 3]
    assert p[4] == p[5] == 1
