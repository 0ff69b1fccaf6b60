import shutil
import subprocess
from io import StringIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.calibration.replication import study
from mmray.stats.meta import hedges_g, in_two_cohorts, random_effects

METAFOR = """
if (!requireNamespace("metafor", quietly = TRUE)) quit(status = 3)
rows <- as.matrix(read.table(file("stdin")))
for (i in seq_len(nrow(rows))) {
  exact <- list(threshold = 1e-11, maxiter = 5000, stepadj = 0.5)
  m <- suppressWarnings(metafor::rma(rows[i, 1:5], sei = rows[i, 6:10], control = exact))
  cat(sprintf("%.12g", c(m$b, m$se, m$ci.lb, m$ci.ub, m$pval, m$tau2, m$I2 / 100, m$QEp)), "\\n")
}
"""


def test_pooling_agrees_with_metafor():
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.1, 0.4, (5, 40))
    effects = 0.3 + rng.normal(size=(5, 40)) * np.hypot(errors, rng.choice([0, 0.2, 1], 40))
    effects[np.arange(5)[:, None] >= rng.integers(2, 6, 40)] = np.nan
    text = "\n".join(" ".join(map(str, row)) for row in np.vstack([effects, errors]).T)
    done = subprocess.run(
        ["Rscript", "-e", METAFOR],
        input=text.replace("nan", "NA") + "\n",
        capture_output=True,
        text=True,
    )
    if done.returncode == 3:
        pytest.skip("metafor is not installed")
    found = np.transpose(random_effects(effects, errors))
    assert found == pytest.approx(np.loadtxt(StringIO(done.stdout)), abs=1e-7)


def test_stored_values_of_metafor():
    # metafor 3.8.1:
    # rma(c(0.2, 0.9, 0.4), sei = c(0.1, 0.2, 0.3), control = list(threshold = 1e-11))
    found = random_effects(np.array([[0.2], [0.9], [0.4]]), np.array([[0.1], [0.2], [0.3]]))
    assert [found.estimate[0], found.tau2[0], found.i2[0]] == pytest.approx(
        [0.4839526, 0.1139546, 0.7650291], abs=1e-6
    )
    # escalc("SMD", m1i = 3, m2i = 1, sd1i = 2.5, sd2i = 2.5, n1i = 8, n2i = 12)
    g, error = hedges_g(*np.array([2, 2.5 * (1 / 8 + 1 / 12) ** 0.5, 2.5, 20]))
    assert [g, error**2] == pytest.approx([0.7661171, 0.2230067], abs=1e-6)


def test_one_strong_cohort_or_opposite_signs_do_not_replicate():
    p = np.array([[1e-30, 1e-9, 1e-3, 1e-3], [0.6, 1e-9, 2e-3, np.nan], [0.5, 0.9, 0.7, 4e-3]])
    signs = np.array([[1, 1, -1, 1], [1, -1, -1, np.nan], [1, 1, 1, 1]])
    found = in_two_cohorts(p, signs)
    assert found.p_value == pytest.approx([1, 1, 4e-3, 4e-3])
    assert list(found.q_value <= 0.05) == [False, False, True, True]
    assert list(found.sign[2:]) == [-1, 1]


@given(st.integers(0, 1000))
def test_the_order_of_cohorts_and_the_sign_of_the_outcome_change_no_q_value(seed):
    rng = np.random.default_rng(seed)
    p, signs = rng.random((3, 20)) ** 4, rng.choice([-1, 1], (3, 20))
    found = in_two_cohorts(p, signs)
    assert found.q_value == pytest.approx(in_two_cohorts(p[::-1], -signs[::-1]).q_value)
    assert (np.diff(found.q_value[found.p_value.argsort()]) >= 0).all()


def test_shared_effects_are_found_and_those_of_one_cohort_are_not():
    false, found, *_ = np.mean([study((0.8, 0.8), seed) for seed in range(10)], axis=0)
    assert false <= 0.05 and found >= 0.7
    assert np.mean([study((1.5, 0), seed)[0] for seed in range(20)]) <= 0.1
