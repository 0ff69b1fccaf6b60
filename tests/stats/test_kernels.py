import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import rbf_kernel

from mmray.stats.kernels import gaussian_kernel


@given(st.integers(1, 400), st.integers(1, 400), st.integers(1, 30))
def test_matches_scikit_learn(rows, others, width):
    A, B = np.split(np.random.default_rng(rows).normal(size=(rows + others, width)), [rows])
    np.testing.assert_allclose(gaussian_kernel(A, B, 0.3), rbf_kernel(A, B, gamma=0.3))
