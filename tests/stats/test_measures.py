import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from mmray.stats.measures import METRICS, class_measures, measures


def scored(seed, classes):
    rng = np.random.default_rng(seed)
    y = np.arange(30) % classes
    counts = rng.integers(1, 4, (30, classes)) + np.eye(classes)[y]
    probabilities = counts / counts.sum(axis=1, keepdims=True)
    verdicts = np.eye(classes, dtype=bool)[probabilities.argmax(axis=1)]
    return y, probabilities, verdicts, rng.integers(1, 4, (1, 30)).astype(float)


def reference(truth, score, call, weights):
    w = {"sample_weight": weights}
    return [
        sk.roc_auc_score(truth, score, **w),
        sk.accuracy_score(truth, call, **w),
        sk.balanced_accuracy_score(truth, call, **w),
        sk.recall_score(truth, call, **w),
        sk.recall_score(~truth, ~call, **w),
        sk.precision_score(truth, call, zero_division=0, **w),
        sk.f1_score(truth, call, **w),
        sk.matthews_corrcoef(truth, call, **w),
        sk.brier_score_loss(truth, score, **w),
    ]


@given(st.integers(0, 999))
def test_two_classes_match_scikit_learn(seed):
    y, probabilities, verdicts, weights = scored(seed, 2)
    expected = reference(y == 1, probabilities[:, 1], verdicts[:, 1], weights[0])
    np.testing.assert_allclose(measures(y, probabilities, verdicts, weights)[0], expected)


def test_more_classes_are_each_set_against_the_rest():
    y, probabilities, verdicts, weights = scored(0, 3)
    each = [reference(y == k, probabilities[:, k], verdicts[:, k], weights[0]) for k in range(3)]
    np.testing.assert_allclose(class_measures(y, probabilities, verdicts, weights)[0], each)
    expected, calls = np.mean(each, axis=0), verdicts.argmax(axis=1)
    expected[1] = sk.accuracy_score(y, calls, sample_weight=weights[0])
    expected[2] = sk.balanced_accuracy_score(y, calls, sample_weight=weights[0])
    np.testing.assert_allclose(measures(y, probabilities, verdicts, weights)[0], expected)


def test_what_needs_an_absent_class_is_undefined():
    y, probabilities, verdicts, _ = scored(0, 2)
    values = measures(y, probabilities, verdicts, (y == 0)[None].astype(float))[0]
    undefined = {name for name, value in zip(METRICS, values, strict=True) if np.isnan(value)}
    assert undefined == {"auc", "balanced_accuracy", "sensitivity", "mcc"}


@pytest.mark.parametrize("metric", ["precision", "f1", "mcc"])
def test_calling_no_case_scores_zero(metric):
    y, probabilities, *_ = scored(0, 2)
    verdicts = np.tile([True, False], (30, 1))
    assert measures(y, probabilities, verdicts)[0, METRICS.index(metric)] == 0
