import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from mmray.models import PLSDA


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


class Watched(PLSDA):
    def learn(self, train):
        self.threads_ = threads()
        return super().learn(train)


def test_a_large_fit_takes_one_thread_and_leaves_the_users_setting():
    X = np.random.default_rng(0).normal(size=(200, 100))
    with threadpool_limits(2, "blas"):
        before = threads()
        assert Watched().fit(X, X[:, 0] > 0).threads_ == {1}
        assert threads() == before
