import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from mmray.stats.arrays import ranks
from mmray.stats.descriptive import (
    chi_z,
    column_aucs,
    rank_z,
    sides,
    stratified_test,
    t_test,
    two_sided,
)

ROWS = np.arange(60)
IS_CASE = ROWS % 2 == 1


def values(seed):
    rng = np.random.default_rng(seed)
    X = np.round(rng.normal(size=(60, 3)) * 2 + IS_CASE[:, None])
    return np.where(rng.random(X.shape) < 0.1, np.nan, X)


@given(st.integers(0, 999))
def test_two_samples_match_scipy(seed):
    X = values(seed)
    two, options = sides(X, IS_CASE, ROWS), {"nan_policy": "omit"}
    welch = stats.ttest_ind(X[IS_CASE], X[~IS_CASE], equal_var=False, **options)
    np.testing.assert_allclose(t_test(two)[1:], [*welch.confidence_interval(), welch.pvalue])
    u = stats.mannwhitneyu(X[IS_CASE], X[~IS_CASE], False, method="asymptotic", **options)
    np.testing.assert_allclose(two_sided(rank_z(two)), u.pvalue)
    pairs = np.sum(~np.isnan(X[IS_CASE]), axis=0) * np.sum(~np.isnan(X[~IS_CASE]), axis=0)
    np.testing.assert_allclose(column_aucs(X, IS_CASE), u.statistic / pairs)


def test_pairs_match_scipy():
    X = values(0)
    two, options = sides(X, IS_CASE, ROWS // 2), {"nan_policy": "omit"}
    np.testing.assert_allclose(
        t_test(two).p_value, stats.ttest_rel(X[1::2], X[::2], **options).pvalue
    )
    signed = stats.wilcoxon(X[1::2], X[::2], method="asymptotic", **options)
    np.testing.assert_allclose(two_sided(rank_z(two)), signed.pvalue)


def test_chi_squared_and_mcnemar():
    X = (values(1)[:, :1] > 0).astype(float)
    pearson = stats.chi2_contingency(stats.contingency.crosstab(X[:, 0], IS_CASE).count, False)
    assert two_sided(chi_z(sides(X, IS_CASE, ROWS))) == pytest.approx(pearson.pvalue)
    paired = mcnemar(stats.contingency.crosstab(X[1::2, 0], X[::2, 0]).count, False, False)
    assert two_sided(chi_z(sides(X, IS_CASE, ROWS // 2))) == pytest.approx(paired.pvalue)


def test_repeated_samples_count_once():
    X, rows = values(2), np.repeat(ROWS, 3)
    np.testing.assert_allclose(
        t_test(sides(X[rows], IS_CASE[rows], rows)), t_test(sides(X, IS_CASE, ROWS))
    )


@pytest.mark.filterwarnings("error")
def test_constant_and_empty_columns_are_not_tested():
    two = sides(np.full((60, 2), [0.1, np.nan]), IS_CASE, ROWS)
    assert np.isnan([t_test(two).p_value, rank_z(two)]).all()


@given(st.integers(0, 999), st.sampled_from([(1, 1), (9, 4), (700, 150)]))
def test_ranks_match_scipy_with_ties_gaps_and_infinities(seed, shape):
    rng = np.random.default_rng(seed)
    odd = rng.choice([0.0, 1.0, np.nan, np.inf, -np.inf], shape)
    X = np.where(rng.random(shape) < seed % 3 / 3, odd, rng.normal(size=shape))
    np.testing.assert_array_equal(ranks(X), stats.rankdata(X, axis=0, nan_policy="omit"))


def test_the_stratified_test_is_least_squares_with_a_mean_for_each_level():
    rng = np.random.default_rng(0)
    levels, is_case = rng.integers(3, size=40), rng.random(40) < 0.4
    X = rng.normal(size=(40, 1)) + (levels + is_case)[:, None]
    X[5] = np.nan
    known = ~np.isnan(X[:, 0])
    terms = np.column_stack([is_case, np.eye(3)[levels]])[known]
    slopes, squares = np.linalg.lstsq(terms, X[known, 0])[:2]
    error = np.sqrt(squares[0] / 35 * np.linalg.inv(terms.T @ terms)[0, 0])
    found = stratified_test(X, is_case, np.arange(40), levels)
    assert found.difference[0] == pytest.approx(slopes[0])
    assert found.p_value[0] == pytest.approx(2 * stats.t.sf(abs(slopes[0]) / error, 35))
