import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_auc_score

from mmray.report import curves


def predictions(seed, places, rows=60):
    rng = np.random.default_rng(seed)
    is_case = np.arange(rows) < rows // 3
    return is_case, np.round(1 / (1 + np.exp(-rng.normal(is_case - 0.5))), places)


cases = st.builds(predictions, st.integers(0, 999), st.sampled_from([0, 1, 8]))


@given(cases)
def test_the_area_under_the_roc_curve_is_the_auc(case):
    area = np.trapezoid(curves.roc(*case), curves.GRID)
    assert area == pytest.approx(roc_auc_score(*case), abs=0.005)


@given(cases)
def test_precision_is_scikit_learns_at_the_first_cut_off_with_that_recall(case):
    precision, recall, _ = precision_recall_curve(*case)
    reached = [np.flatnonzero(recall >= max(level - 1e-9, 1e-9))[-1] for level in curves.GRID]
    np.testing.assert_allclose(curves.precision(*case), precision[reached])


@given(cases)
def test_calibration_is_scikit_learns(case):
    observed, predicted = calibration_curve(*case, n_bins=4, strategy="quantile")
    found = curves.calibration(*case, bins=4)
    np.testing.assert_allclose(found[:2], [predicted, observed])
    assert found[2].sum() == 60


def test_net_benefit_at_a_prevalence_is_that_of_a_cohort_with_so_few_cases():
    is_case, p = predictions(0, 8)
    # Four copies of each control: a ninth are cases, and everyone's odds are a quarter.
    rows = np.repeat(np.arange(60), np.where(is_case, 1, 4))
    truth, risk = is_case[rows], (p / (p + 4 * (1 - p)))[rows]
    counted = [
        (np.sum(truth[risk >= t]) - np.sum(~truth[risk >= t]) * t / (1 - t)) / len(rows)
        for t in curves.THRESHOLDS
    ]
    np.testing.assert_allclose(curves.net_benefit(is_case, p, 1 / 9), counted, atol=1e-12)
