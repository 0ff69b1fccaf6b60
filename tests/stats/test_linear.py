import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from mmray.stats.arrays import indicators
from mmray.stats.linear import moderated
from mmray.stats.relabelling import relabelled_p, tails_mislead


def problem(seed, gaps=0.15):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(24, 6)) * rng.uniform(0.2, 3, 6)
    values[rng.random(values.shape) < gaps * (np.arange(6) % 2)] = np.nan
    return values, np.column_stack([rng.normal(size=(24, 2)), np.ones(24)]), np.eye(3)[:, :2]


@given(st.integers(0, 999))
def test_one_feature_gets_ordinary_least_squares(seed):
    values, design, contrasts = problem(seed)
    own, fit = (
        moderated(values[:, [1]], design, contrasts),
        sm.OLS(values[:, 1], design, "drop").fit(),
    )
    np.testing.assert_allclose(own.p_value[:, 0], fit.pvalues[:2])
    np.testing.assert_allclose(own.overall_p, fit.f_pvalue)


@given(st.integers(0, 999))
def test_blocks_equal_a_column_for_each(seed):
    values, design, contrasts = problem(seed)
    blocks = np.arange(24) // 3
    wide = np.hstack([design, indicators(blocks)]), np.pad(contrasts, ((0, 8), (0, 0)))
    both = zip(moderated(values, design, contrasts, blocks), moderated(values, *wide), strict=True)
    for absorbed, explicit in both:
        np.testing.assert_allclose(absorbed, explicit, atol=1e-9)


def test_a_confounded_contrast_and_a_constant_feature_are_not_estimated():
    values, design, _ = problem(0)
    values[:, 0] = 7
    fit = moderated(values, np.hstack([design, design[:, :1]]), np.eye(4)[:, :2])
    assert np.isnan(fit.estimate).tolist() == [[True] * 6, [True] + [False] * 5]


def test_a_rare_feature_gets_a_p_value_near_the_exact_one():
    """Four of its six detections are among 20 cases of 200; a t-test gives 1e-6."""
    is_case, found = np.arange(200) < 20, np.isin(np.arange(200), [0, 1, 2, 3, 50, 51])
    p = relabelled_p(1.0 * found[:, None], is_case, np.ones((200, 1)), None)[0]
    assert binom.sf(4, 6, 0.1) < p < binom.sf(3, 6, 0.1)


@pytest.mark.parametrize(
    ("draw", "cases", "misled"),
    [("normal", 10, False), ("lognormal", 50, False), ("lognormal", 10, True)],
)
def test_tails_mislead_only_with_skew_and_a_small_class(draw, cases, misled):
    values = getattr(np.random.default_rng(0), draw)(size=(100, 200))
    assert tails_mislead(values, np.arange(100) < cases, np.ones((100, 1)), None) == misled
