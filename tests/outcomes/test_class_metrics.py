import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from mmray.outcomes.class_metrics import (
    METRICS,
    class_measures,
    class_scores,
    measures,
    merits,
)
from mmray.outcomes.classes import Classes

scores = Classes(()).scores


@given(st.integers(0, 999), st.integers(2, 4), st.booleans())
def test_weights_act_as_repeated_rows(seed, classes, lose_a_class):
    rng = np.random.default_rng(seed)
    y = np.arange(30) % classes
    counts = rng.integers(1, 4, (30, classes)) + np.eye(classes)[y]
    probabilities = counts / counts.sum(axis=1, keepdims=True)
    verdicts = probabilities > 1 / classes
    weights = rng.integers(0, 4, (1, 30)) * ((y > 0) | (not lose_a_class))
    rows = np.repeat(np.arange(30), weights[0])
    for weighted, plain in ((measures, scores), (class_measures, class_scores)):
        np.testing.assert_allclose(
            weighted(y, probabilities, verdicts, weights.astype(float))[0],
            plain(y[rows], probabilities[rows], verdicts[rows]),
            atol=1e-12,
        )


@given(st.integers(0, 999), st.integers(2, 4))
def test_metrics_match_scikit_learn(seed, classes):
    rng = np.random.default_rng(seed)
    y = np.arange(40) % classes
    counts = rng.integers(1, 4, (40, classes)) + np.eye(classes)[y]
    probabilities = counts / counts.sum(axis=1, keepdims=True)
    called = probabilities.argmax(axis=1)

    def against_the_rest(k):
        truth, claim = y == k, called == k
        return {
            "auc": metrics.roc_auc_score(truth, probabilities[:, k]),
            "sensitivity": metrics.recall_score(truth, claim),
            "specificity": metrics.recall_score(~truth, ~claim),
            "precision": metrics.precision_score(truth, claim, zero_division=0),
            "f1": metrics.f1_score(truth, claim),
            "mcc": metrics.matthews_corrcoef(truth, claim),
            "brier": metrics.brier_score_loss(truth, probabilities[:, k]),
        }

    expected = pd.DataFrame(map(against_the_rest, range(classes == 2, classes))).mean()
    expected["accuracy"] = metrics.accuracy_score(y, called)
    expected["balanced_accuracy"] = metrics.balanced_accuracy_score(y, called)
    found = scores(y, probabilities, np.eye(classes, dtype=bool)[called])
    np.testing.assert_allclose(found, expected[list(METRICS)], atol=1e-12)
    for metric in ("auc", "accuracy", "balanced_accuracy"):
        np.testing.assert_allclose(merits(metric, y, probabilities[None]), expected[metric])
