import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from mmray.common.arrays import Columns
from mmray.preprocess.blocks import Preprocessing
from mmray.preprocess.detected import Detected

KINDS = ["metabolomics", "metabolomics", "clinical", "covariate", "batch"]
COLUMNS = Columns.of(["m1", "m2", "bmi", "age", "run"], KINDS, KINDS, [None] * 4 + [tuple("abcd")])


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(60, 4)), np.arange(60) % 3])
    X[:, :2] += 2 * X[:, [3]] + 5 * (X[:, [4]] == 1)
    return X


def adjustment(X):
    return Preprocessing({"all_blocks": ["adjust"]}, COLUMNS).learn(X)[0]


def test_new_rows_lose_what_the_training_regression_predicts(X):
    design = np.column_stack([X[:, 3], X[:, 4] == 1, X[:, 4] == 2])
    reference = LinearRegression().fit(design[:40], X[:40, :2])
    expected = X[40:, :2] - reference.predict(design[40:]) + X[:40, :2].mean(axis=0)
    adjusted = adjustment(X[:40]).apply(X[40:])
    np.testing.assert_allclose(adjusted, np.column_stack([expected, X[40:, 2]]))


def test_an_unseen_batch_and_a_missing_covariate_count_as_average(X):
    np.testing.assert_allclose(adjustment(X).apply(np.array([[1, 2, 3, np.nan, 3]])), [[1, 2, 3]])


def test_adjusting_for_nothing_changes_nothing(X):
    steps = Preprocessing({"all_blocks": ["adjust"]}, COLUMNS.take(np.arange(3)))
    np.testing.assert_array_equal(steps.learn(X[:, :3].copy())[1], X[:, :3])


def test_equal_blocks_have_the_same_total_variance(X):
    _, scaled = Preprocessing({"all_blocks": ["equal_blocks"]}, COLUMNS).learn(X)
    variances = scaled.var(axis=0)
    assert variances[:2].sum() == pytest.approx(variances[2])
    assert variances.sum() == pytest.approx(X[:, :3].var(axis=0).sum())


def test_only_features_that_come_and_go_get_a_detection_column():
    X = np.array([[1, 0, 0], [2, 5, 0], [3, np.nan, 0], [4, 7, 0]])
    step = Detected().fit(X)
    assert list(step.get_feature_names_out()) == ["x0", "x1", "x2", "x1 detected"]
    np.testing.assert_array_equal(step.transform(X)[:, 3], [0, 1, 0, 1])
