"""Cox's model with tied times, against coxph and cox.zph of R's survival 3.5."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mmray.stats.cox import RiskSets, cox
from tests.simulated import tied_times

time, event, a, b, site, pair = tied_times().to_numpy().T
X = np.column_stack([a, b])[:, None]


def numbers(fit):
    return np.append(fit.coefficients[0], np.sqrt(np.diag(fit.covariance[0])))


def test_estimates_errors_and_the_test_of_proportional_hazards():
    fit = cox(X, RiskSets(time, event))
    assert_allclose(numbers(fit), [1.21009249, -0.35806381, 0.23080828, 0.31094157], 1e-5)
    assert fit.drift[0] == pytest.approx(0.09118058, abs=1e-5)


def test_strata_and_clusters():
    fit = cox(X, RiskSets(time, event, site.astype(int)), groups=pair.astype(int))
    assert_allclose(numbers(fit), [1.12812104, -0.30848829, 0.27859935, 0.2794562], 1e-5)
