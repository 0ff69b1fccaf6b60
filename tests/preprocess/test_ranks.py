import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import norm, rankdata

from mmray.preprocess.ranks import NormalScores, SoftClip

tied = arrays(float, st.tuples(st.integers(1, 20), st.just(3)), elements=st.integers(-4, 4))


@given(tied)
def test_training_scores_are_van_der_waerdens(X):
    expected = norm.ppf(rankdata(X, axis=0) / (len(X) + 1))
    np.testing.assert_allclose(NormalScores().fit_transform(X), expected, atol=1e-12)


@given(tied, tied)
def test_new_values_are_placed_among_the_training_values(X, new):
    new = new * 1.5
    twice = (X[None] < new[:, None]).sum(axis=1) + (X[None] <= new[:, None]).sum(axis=1)
    expected = norm.ppf((twice + 1) / (2 * len(X) + 2))
    np.testing.assert_allclose(NormalScores().fit(X).transform(new), expected, atol=1e-12)


def test_gaps_stay_gaps_and_do_not_shift_the_ranks():
    X = np.array([[1, np.nan], [np.nan, np.nan], [3, np.nan], [2, np.nan], [np.nan, np.nan]])
    step = NormalScores().fit(X)
    scores = step.transform(X)
    np.testing.assert_array_equal(np.isnan(scores), np.isnan(X))
    np.testing.assert_allclose(scores[[0, 3, 2], 0], norm.ppf([0.25, 0.5, 0.75]), atol=1e-12)
    assert np.isfinite(step.transform([[-9.0, 1.0], [9.0, 1.0]])).all()


def test_soft_clip_keeps_order_and_small_values():
    clipped = SoftClip().fit_transform([[-1e6], [-0.1], [0.3], [5.0]])[:, 0]
    np.testing.assert_allclose(clipped[:3], [-2.5, -0.1, 0.3], atol=0.002)
    assert 2 < clipped[3] < 2.5
