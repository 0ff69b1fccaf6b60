import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from mmray.common.arrays import Columns
from mmray.preprocess.blocks import Preprocessing
from mmray.preprocess.logs import Log
from mmray.preprocess.missing import DropMissing, FifthMinimum, Impute
from mmray.preprocess.normalise import ProbabilisticQuotient, Ratio, TotalSum
from mmray.preprocess.profile import Profile
from mmray.preprocess.scale import Scale
from mmray.study.steps import STEPS

NAN = np.nan
AWKWARD = st.sampled_from([NAN, 0.0, 0.0, 1.0, 2.0, 7.0, -3.0, 1e9, 1e-9])


@pytest.fixture
def amounts():
    return np.random.default_rng(0).lognormal(3, 1, (30, 6))


@pytest.mark.parametrize(
    "step",
    [DropMissing(), Impute(), FifthMinimum(), TotalSum(), ProbabilisticQuotient(), Log(), Scale()],
    ids=repr,
)
def test_steps_are_scikit_learn_transformers(step):
    check_estimator(step, on_skip=None)


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_imputation_matches_scikit_learn(amounts, statistic):
    amounts[np.random.default_rng(1).random(amounts.shape) < 0.2] = NAN
    ours, theirs = Impute(statistic), SimpleImputer(strategy=statistic)
    assert_allclose(*(step.fit(amounts[:20]).transform(amounts[20:]) for step in (ours, theirs)))


def test_scaling_uses_the_sample_standard_deviation(amounts):
    expected = StandardScaler().fit_transform(amounts) * np.sqrt(29 / 30)
    assert_allclose(Scale().fit_transform(amounts), expected)
    assert_allclose(Scale(0.5).fit_transform(amounts), expected * amounts.std(0, ddof=1) ** 0.5)


def test_a_feature_missing_in_exactly_the_share_is_dropped():
    X = np.ones((10, 2))
    X[:3, 0], X[:2, 1] = NAN, NAN
    assert DropMissing(0.3).fit(X).get_feature_names_out().tolist() == ["x1"]


def test_zeros_and_gaps_become_a_fifth_of_the_training_minimum():
    step = FifthMinimum().fit([[0, -2], [10, 0], [20, 4]])
    assert_array_equal(step.transform([[0, 0], [NAN, NAN], [1, 1]]), [[2, 0], [2, -2], [1, 1]])


@pytest.mark.parametrize("step", [TotalSum(), ProbabilisticQuotient()], ids=repr)
def test_normalising_removes_dilution(amounts, step):
    diluted = amounts * np.linspace(0.1, 5, 30)[:, None]
    assert_allclose(step.fit(amounts).transform(diluted), step.transform(amounts))


def test_one_large_feature_does_not_move_the_quotient():
    step = ProbabilisticQuotient().fit([[1, 2, 3]] * 3)
    assert_allclose(step.transform([[2, 4, 600]]), [[1, 2, 300]])


def test_ratios_replace_the_reference():
    ratio = Ratio("Trp").fit(table := pd.DataFrame({"Kyn": [2.0, 9], "Trp": [4.0, 3]}))
    assert_allclose(ratio.transform(table), [[0.5], [3]])
    assert ratio.get_feature_names_out().tolist() == ["Kyn"]


def test_logarithms_keep_the_order_of_zeros_and_negatives():
    logs = Log(2).fit_transform([[0, -5], [1, 0], [2, 5]])
    assert_allclose(logs[:, 0], np.log2([0.2, 1, 2]))
    assert (np.diff(logs[:, 1]) > 0).all()


@given(
    arrays(float, (12, 4), elements=AWKWARD),
    st.lists(
        st.sampled_from(["drop_missing", "median", "fifth_minimum", "quotient", "log2", "pareto"]),
        unique=True,
    ),
)
def test_any_steps_give_finite_values_and_treat_rows_apart(X, steps):
    X[:, 0] = np.arange(1, 13) ** 2
    X[:, 1] = np.arange(13, 1, -1)
    preprocessing = Preprocessing({"metabolomics": steps}, Columns.of("abcd"), {"features": False})
    fitted, train = preprocessing.learn(X[:8])
    assert np.isfinite(fitted.apply(X)).all()
    assert_allclose(fitted.apply(X)[:8], train)


def test_categories_become_indicators_in_place_and_survive_a_new_level():
    columns = Columns.of(["site", "age"], "c", "clinical", [("a", "b", "c", "d"), None])
    fitted, _ = Preprocessing({}, columns).learn(np.array([[0, 1], [1, 2], [1, 3], [3, 4.0]]))
    assert fitted.columns.names.tolist() == ["site = a", "site = b", "site = d", "age"]
    assert_array_equal(fitted.apply(np.array([[2, 5], [3, NAN]])), [[0, 1, 0, 5], [0, 0, 1, 2.5]])


@pytest.mark.parametrize("name", STEPS)
def test_narrowed_to_some_features_every_step_gives_them_the_same_values(name):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((40, 8)) < 0.15, NAN, rng.lognormal(size=(40, 8)))
    X[:, 0] = np.arange(40) % 3
    kinds = ["clinical"] * 2 + ["metabolomics"] * 5 + ["covariate"]
    columns = Columns.of(list("abcdefgh"), kinds, kinds, [("x", "y", "z")] + [None] * 7)
    settings = {"ratio": {"reference": "g"}, "internal_standards": {"others": "g"}}
    where = "all_blocks" if name in ("adjust", "equal_blocks") else "metabolomics"
    whole, features = Preprocessing({where: [{name: settings.get(name)}]}, columns), [0, 3, 5]

    def chosen(preprocessing):
        fitted = preprocessing.learn(X[:30])[0]
        return fitted.apply(X)[:, np.isin(fitted.columns.sources, features)]

    assert_allclose(chosen(whole.narrowed(np.array(features))), chosen(whole), 1e-12)


@given(st.integers(0, 999), st.sampled_from([0, 1e9]))
def test_the_profile_matches_numpy_far_from_zero_too(seed, offset):
    rng = np.random.default_rng(seed)
    X = np.where(rng.random((30, 4)) < 0.3, NAN, rng.normal(size=(30, 4)) + offset)
    X[:, 3] = np.where(np.isnan(X[:, 3]), NAN, 0.1 + offset)
    seen = Profile(X)
    assert_allclose(seen.mean, np.nanmean(X, axis=0), atol=1e-12)
    assert_allclose(seen.sd[:3], np.nanstd(X - offset, axis=0, ddof=1)[:3])
    assert_array_equal(seen.gaps, np.isnan(X).sum(axis=0))
    assert seen.sd[3] == 0
