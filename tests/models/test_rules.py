import json
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2, chi2_contingency, pearsonr
from sklearn import feature_selection
from sklearn.linear_model import LogisticRegression

from mmray.common.arrays import Columns
from mmray.common.errors import InputError
from mmray.models import RuleClassifier
from mmray.models.rules import classifier
from mmray.models.rules.binning import Bins
from mmray.models.rules.miner import mine
from mmray.models.rules.penalty import brier_scores, halves
from mmray.models.rules.screening import chi_squared
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset


def dataset(X, y, groups=None):
    names = [f"x{j}" for j in range(X.shape[1])]
    return Dataset(X, y, Classes(tuple(map(str, range(y.max() + 1)))), Columns.of(names), groups)


def brute_force(codes, counts, ordered, y, paired, min_size, min_z):
    """The method as it is worded, in sets and exact fractions."""

    def conditions(j):
        sets = (set(s) for n in range(1, counts[j]) for s in combinations(range(counts[j]), n))
        return [s for s in sets if not ordered[j] or max(s) - min(s) + 1 == len(s)]

    def inside(a, b):
        return a != b and all(x <= z for x, z in zip(a, b, strict=True))

    found = set()
    feature_sets = [(j,) for j in range(len(counts))] + list(combinations(range(paired), 2))
    for features, label in product(feature_sets, set(y.tolist())):
        p0, kept = Fraction(int((y == label).sum()), len(y)), []
        for rule in product(*map(conditions, features)):
            rows = np.all(
                [np.isin(codes[:, j], list(s)) for j, s in zip(features, rule, strict=True)], 0
            )
            n, hits = int(rows.sum()), int((y[rows] == label).sum())
            if hits >= min_size and (p := Fraction(hits, n)) > p0:
                z_squared = n * (p - p0) ** 2 / (p0 * (1 - p0))
                kept += [(rule, z_squared, n, hits)] * (z_squared >= min_z**2)
        left = [r for r in kept if not any(inside(r[0], o[0]) and o[1] >= r[1] for o in kept)]
        for rule, z_squared, n, hits in left:
            if not any(inside(other, rule) and z > z_squared for other, z, *_ in left):
                masks = [sum(1 << b for b in s) for s in rule]
                ends = (features[0], features[-1], masks[0], masks[-1])
                found.add((label, *ends, n, hits, round(float(z_squared) ** 0.5, 7)))
    return found


def mined(codes, counts, ordered, y, *limits):
    rules = mine(codes, np.array(counts), np.array(ordered), y, 3, *limits)
    assert (np.diff(rules.z) <= 0).all()
    np.testing.assert_array_equal(rules.hold(codes).sum(axis=0), rules.size)
    rows = np.column_stack(rules[:-1]).tolist()
    return sorted((*row, round(z, 7)) for row, z in zip(rows, rules.z.tolist(), strict=True))


@settings(max_examples=60)
@given(
    features=st.lists(st.tuples(st.integers(1, 5), st.booleans()), min_size=1, max_size=3),
    rows=st.sampled_from([12, 36, 120]),
    classes=st.integers(2, 3),
    min_size=st.sampled_from([1, 4, 10]),
    min_z=st.sampled_from([0.5, 1.96]),
    unpaired=st.integers(0, 1),
    seed=st.integers(0, 999),
)
def test_the_miner_equals_brute_force(features, rows, classes, min_size, min_z, unpaired, seed):
    rng = np.random.default_rng(seed)
    counts, ordered = zip(*features, strict=True)
    codes = rng.integers(counts, size=(rows, len(counts)), dtype=np.uint8)
    y = np.where(rng.random(rows) < 0.5, codes.sum(1) // 2 % classes, np.arange(rows) % classes)
    arguments = codes, counts, ordered, y.astype(int), len(counts) - unpaired, min_size, min_z
    assert mined(*arguments) == sorted(brute_force(*arguments))


@pytest.mark.parametrize(("counts", "ordered"), [((10, 10), (True, True)), ((8, 3), (False, True))])
def test_the_miner_equals_brute_force_at_full_size(counts, ordered):
    rng = np.random.default_rng(0)
    codes = rng.integers(counts, size=(88, 2), dtype=np.uint8)
    y = (codes.sum(1) + rng.normal(0, 3, 88) > 6).astype(int)
    expected = brute_force(codes, counts, ordered, y, 2, 10, 1.96)
    assert len(expected) > 4
    assert mined(codes, counts, ordered, y, 2, 10, 1.96) == sorted(expected)


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(size=(400, 30))).add_prefix("noise ")
    return table.assign(
        citrate=rng.permutation(np.arange(400) % 100 + 3) / 100,
        age=rng.permutation(np.arange(400) % 40 + 42),
        site=rng.choice(["north", "south", "east", "west"], 400),
    )


@pytest.mark.parametrize(
    ("region", "rule"),
    [
        ("citrate <= 0.42 and age > 61", None),
        ("0.22 < citrate <= 0.82 and 49 < age <= 73", None),
        ("age <= 61 and site in ['east', 'north']", "age <= 61 and site is east or north"),
    ],
)
def test_a_planted_region_is_the_top_rule(patients, region, rule):
    inside = patients.eval(region)
    labels = np.where(inside ^ (np.random.default_rng(1).random(400) < 0.05), "ill", "well")
    model = RuleClassifier(random_state=0).fit(patients, labels)
    top = model.rules_.iloc[0]
    assert (top["class"], top["rule"], top["size"]) == ("ill", rule or region, inside.sum())
    assert f"ill if {rule or region}" in str(model)
    assert ((model.predict(patients) == "ill") == inside).mean() > 0.97
    assert set(patients.columns[model.feature_importances_ > 0]) == {top.feature_1, top.feature_2}


def test_printed_rules_and_weights_are_the_model(patients):
    table = patients.iloc[:200, :3].set_axis(list("abc"), axis=1) * [1e-5, 1, -1e6]
    labels = np.log(table.abs()).sum(axis=1) > np.log(10)
    model = RuleClassifier(random_state=0).fit(table, labels)
    new = patients.iloc[200:, :3].set_axis(list("abc"), axis=1) * [1e-5, 1, -1e6]
    odds = model.regression_.intercept_[0]
    for rule in model.rules_.to_dict("records"):
        inside = labels[table.eval(rule["rule"])].astype(str)
        assert (len(inside), (inside == rule["class"]).mean()) == (rule["size"], rule["share"])
        odds += new.eval(rule["rule"]) * rule["weight"] * (1 if rule["class"] == "True" else -1)
    np.testing.assert_allclose(model.predict_proba(new)[:, 1], 1 / (1 + np.exp(-odds)))


def test_given_cut_points_are_used_as_they_are(patients):
    model = RuleClassifier(1, cut_points={"age": [65, 10, 50.25]}, random_state=0)
    rules = model.fit(patients, patients.age > 65).rules_
    assert rules.rule.tolist() == ["age > 65", "age <= 65"]
    assert model.details()["rule_conditions"]["covers"].tolist() == ["[1, 2, 3]", "[4]"]
    with pytest.raises(InputError, match="Did you mean 'age'"):
        RuleClassifier(cut_points={"Age": [65]}).fit(patients, patients.age > 65)
    with pytest.raises(InputError, match="not a category"):
        RuleClassifier(cut_points={"site": [1]}).fit(patients, patients.age > 65)


def test_rare_levels_share_a_bin_and_a_new_level_meets_no_rule():
    levels = np.repeat(list("abcdefghijk"), [30] * 7 + [5] * 4)
    table, labels = pd.DataFrame({"ward": levels}), levels > "f"
    model = RuleClassifier(random_state=0).fit(table, labels)
    assert model.rules_.rule[0] == "ward is g or h or i or j or k"
    known, new, other = model.predict_proba(pd.DataFrame({"ward": ["a", "z", "k"]}))[:, 1]
    assert known < new < other
    assert RuleClassifier(0, random_state=0).fit(table, labels).score(table, labels) == 1


@given(rows=st.integers(2, 60), bins=st.integers(2, 20), decimals=st.integers(-1, 3))
def test_bins_are_numpys_quantiles(rows, bins, decimals):
    X = np.random.default_rng(rows).normal(0, 4, (rows, 3)).round(decimals)
    train = dataset(X, np.arange(rows) % 2)
    learned = Bins.learn(train, bins, {})
    codes = learned.codes(X)
    np.testing.assert_array_equal(learned.rounded(X, np.zeros(3, bool)).codes(X), codes)
    for j, column in enumerate(X.T):
        edges = np.quantile(column, np.arange(1, bins) / bins - 1e-12, method="inverted_cdf")
        below_top = column[column < column.max()]
        edges = np.unique(edges.clip(max=below_top.max())) if len(below_top) else []
        np.testing.assert_array_equal(codes[:, j], np.digitize(column, edges, right=True))
        covers = [learned.describe(train.columns, j, 1 << b)[1] for b in range(learned.counts[j])]
        assert [mark for text in covers for mark in json.loads(text)] == list(range(1, bins + 1))


def test_the_filter_equals_scipy_and_scikit_learn():
    rng = np.random.default_rng(0)
    y = np.arange(90) % 2
    codes = (rng.integers(8, size=(90, 6)) + y[:, None] * [0, 0, 1, 1, 2, 2]).astype(np.uint8)
    table = [chi2_contingency(pd.crosstab(c, y), correction=False).pvalue for c in codes.T]
    trend = [chi2.sf(89 * pearsonr(c.astype(float), y)[0] ** 2, 1) for c in codes.T]
    ordered = np.arange(6) % 2 == 0
    for published, expected in (
        (False, np.minimum(2 * np.minimum(table, trend), 1)),
        (True, feature_selection.chi2(codes, y)[1]),
    ):
        found = chi_squared(codes, ordered, y, 3, published)[0]
        np.testing.assert_allclose(found, np.where(ordered, expected, table))


def test_noise_seldom_passes_the_filter_and_then_the_prior_is_predicted():
    rng, y = np.random.default_rng(0), (np.arange(88) < 66).astype(int)
    cohorts = [dataset(rng.normal(size=(88, 184)), y) for _ in range(200)]
    empty = [m for c in cohorts if not len((m := RuleClassifier().learn(c)).kept_)]
    assert len(empty) >= 190
    np.testing.assert_array_equal(empty[0].probabilities(cohorts[0].X[:1]), [[0.25, 0.75]])
    assert empty[0].rules_.empty
    assert not empty[0].importance().any()


@pytest.mark.parametrize(("inputs", "classes"), [(5, 2), (70, 2), (5, 3), (70, 3)])
def test_the_scores_behind_c_equal_scikit_learns(inputs, classes):
    rng = np.random.default_rng(0)
    y, groups = np.arange(60) // 2 % classes, np.arange(60) // 2
    train = dataset((rng.random((60, inputs)) < 0.3 + 0.1 * y[:, None]) * 1.0, y, groups)
    splits, Cs = halves(train, rng), [0.01, 1, 100]
    assert len(splits) == 20
    assert not any(set(groups[s.train]) & set(groups[s.test]) for s in splits)

    def error(C, fitted, held):
        model = LogisticRegression(C=C, tol=1e-8, max_iter=2000).fit(train.X[fitted], y[fitted])
        return ((model.predict_proba(train.X[held]) - np.eye(classes)[y[held]]) ** 2).sum()

    expected = [sum(error(C, *split) for split in splits[:3]) for C in Cs]
    np.testing.assert_allclose(
        brier_scores(train, Cs, splits[:3]) * (1 + (classes == 2)), expected, rtol=2e-3
    )


def test_pairs_are_capped_and_too_many_rules_are_refused(monkeypatch):
    y = np.arange(60) % 2
    train = dataset(np.random.default_rng(0).normal(size=(60, 40)) + 3 * y[:, None], y)
    model = RuleClassifier(max_paired=5, random_state=0).learn(train)
    pairs = model.rules_.query("feature_2 != ''")
    paired = [int(name[1:]) for name in {*pairs.feature_1, *pairs.feature_2}]
    assert sorted(model.p_values_[paired]) == sorted(model.p_values_)[:5]
    assert model.rules_.feature_1.nunique() == 40
    assert "40 features passed the filter, the best 5 were paired" in str(model)
    monkeypatch.setattr(classifier, "MAX_VALUES", 1000)
    with pytest.raises(InputError, match="Lower max_paired"):
        model.learn(train)


@pytest.mark.parametrize(
    "setting",
    [{"dimensions": 3}, {"bins": 21}, {"filter_test": "t"}, {"max_paired": 999}, {"Cs": 1}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        RuleClassifier(**setting).fit(np.eye(4), [0, 0, 1, 1])
