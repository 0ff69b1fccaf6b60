"""The metrics of a continuous outcome and of survival, against scikit-learn, SciPy and R."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import spearmanr
from sklearn import metrics

from mmray.outcomes.continuous import Continuous
from mmray.outcomes.curves import kaplan_meier
from mmray.outcomes.survival import Survival
from tests.simulated import tied_times

TIED = tied_times()
SURVIVAL = Survival("time", "event", 5.5)
Y = SURVIVAL.encoded(TIED["time"].to_numpy(), TIED["event"].to_numpy())
PREDICTED = np.column_stack([TIED["a"], np.exp(-0.7 * np.exp(0.8 * TIED["a"]))])


def scores(outcome, y, predicted, levels=None):
    return outcome.scores(y, predicted, predicted > 0, levels)


@given(st.integers(0, 999), st.sampled_from([1e-6, 1, 1e6]))
def test_continuous_metrics_are_the_libraries(seed, unit):
    y, p = unit * (100 + np.random.default_rng(seed).normal(size=(2, 30)).round(1))
    errors = [metrics.root_mean_squared_error(y, p), metrics.mean_absolute_error(y, p)]
    expected = [metrics.r2_score(y, p), *errors, spearmanr(y, p).statistic]
    assert_allclose(scores(Continuous("y"), y, p[:, None]), expected, atol=1e-12)


def test_survival_metrics_with_tied_times_are_those_of_r():
    # survival 3.5: concordance; the same with timewt = "n/G2"; and weights from rttright.
    assert_allclose(scores(SURVIVAL, Y, PREDICTED), [0.747162, 0.74328, 0.803055, 0.181055], 1e-5)
    by_site = scores(SURVIVAL, Y, PREDICTED, TIED["site"].to_numpy())
    assert by_site[0] == pytest.approx(0.73454158)
    assert_allclose(kaplan_meier(*Y.T[:2]).at(np.array([2, 5])), [0.7546875, 0.54140625])


@given(st.integers(0, 999), st.booleans())
def test_a_weight_counts_a_row_that_many_times(seed, survival):
    outcome, y = (SURVIVAL, Y) if survival else (Continuous("y"), Y[:, 0])
    counts = np.random.default_rng(seed).integers(3, size=len(y))
    rows = np.repeat(np.arange(len(y)), counts)
    weighted = outcome.measures(y, PREDICTED, PREDICTED > 0, 1.0 * counts[None])[0]
    assert_allclose(weighted, scores(outcome, y[rows], PREDICTED[rows]))


def test_a_model_that_knows_only_the_batch_earns_nothing_within_batches():
    batch = np.arange(60) % 3
    y = 10.0 * batch + np.random.default_rng(0).normal(size=60)
    knows_batch = 10.0 * batch[:, None]
    assert scores(Continuous("y"), y, knows_batch)[0] > 0.95
    assert scores(Continuous("y"), y, knows_batch, batch)[0] == pytest.approx(0)
