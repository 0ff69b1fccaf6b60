import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from mmray.stats.anova import Term, anova


def test_unbalanced_factors_and_a_covariate_with_gaps_equal_statsmodels():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.integers(3, size=50), "b": rng.integers(2, size=50)}) * 1.0
    table["age"] = np.where(np.arange(50) < 3, np.nan, rng.normal(size=50) + table.a)
    table["x"] = rng.normal(size=50) + table.a
    terms = [Term(table[name].to_numpy(), name != "age") for name in ("a", "b", "age")]
    effects = anova(table[["x"]].to_numpy(), terms)
    expected = anova_lm(ols("x ~ C(a) + C(b) + age", table).fit(), typ=2)[:3]
    np.testing.assert_allclose([e.f[0] for e in effects], expected["F"])
    np.testing.assert_allclose([e.p_value[0] for e in effects], expected["PR(>F)"])


def test_pairs_are_tested_within_subjects_and_their_age_between():
    rng = np.random.default_rng(0)
    X, age = rng.normal(size=(24, 5)), rng.normal(size=12)
    subjects, tissue = np.tile(np.arange(12), 2), np.repeat([0.0, 1.0], 12)
    within, between = anova(X, [Term(tissue, True), Term(age[subjects], False)], subjects)
    np.testing.assert_allclose(within.p_value, stats.ttest_rel(X[:12], X[12:]).pvalue)
    expected = stats.pearsonr(X[:12] + X[12:], age[:, None])
    np.testing.assert_allclose(between.correlation, expected.statistic)
    np.testing.assert_allclose(between.p_value, expected.pvalue)


def test_repeating_a_subjects_rows_adds_no_evidence():
    X, subjects = np.random.default_rng(0).normal(size=(24, 5)), np.arange(24) // 2
    for values in (np.arange(24.0) % 2, subjects % 2.0):
        (once,) = anova(X, [Term(values, True)], subjects)
        (twice,) = anova(np.vstack([X, X]), [Term(np.tile(values, 2), True)], np.tile(subjects, 2))
        np.testing.assert_allclose(once.p_value, twice.p_value)


def test_what_cannot_be_tested_has_no_p_value():
    X, label = np.column_stack([np.arange(10.0) ** 2, np.ones(10)]), np.arange(10.0) % 2
    assert np.isnan(anova(X, [Term(label, True)])[0].p_value).tolist() == [False, True]
    for other in (Term(1 - label, True), Term(np.full(10, np.nan), False)):
        assert np.isnan(anova(X, [Term(label, True), other])[0].p_value).all()
