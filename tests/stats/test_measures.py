import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mmray.measures import class_scores, scores
from mmray.stats.measures import class_measures, measures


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
