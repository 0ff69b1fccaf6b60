from itertools import combinations

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import jaccard_score

from mmray.stats.published import rank_shuffle_p, wilcoxon_p
from mmray.stats.stability import feature_ranks, jaccard, nogueira, spearman, top_features

IMPORTANCES = np.random.default_rng(0).random((8, 20)) + np.linspace(0, 1, 20)


def test_indices_match_their_pairwise_definitions():
    selected = top_features(IMPORTANCES, 5)
    pairs = list(combinations(selected, 2))
    assert jaccard(selected) == pytest.approx(np.mean([jaccard_score(a, b) for a, b in pairs]))
    # For sets of one size, Nogueira's index is Kuncheva's.
    kuncheva = [(np.sum(a & b) * 20 - 25) / (5 * 15) for a, b in pairs]
    assert nogueira(selected) == pytest.approx(np.mean(kuncheva))
    assert spearman(*IMPORTANCES[:2]) == pytest.approx(spearmanr(*IMPORTANCES[:2]).statistic)


def test_ties_do_not_make_a_ranking_look_stable():
    assert top_features(np.array([[3.0, 0, 0, 0]]), 2).tolist() == [[True, False, False, False]]
    assert jaccard(top_features(np.ones((4, 9)), 3)) == 0
    assert feature_ranks(np.array([[3.0, 0, 0, 5]])).tolist() == [[2, 3.5, 3.5, 1]]


def test_the_published_tests_give_their_exact_values():
    ranks = np.tile([1.0, 2, 3], (2, 1))
    np.testing.assert_allclose(rank_shuffle_p(ranks), [1 / 9, 6 / 9, 1], atol=0.01)
    assert wilcoxon_p(np.arange(1.0, 11)) == pytest.approx(2 / 1024)
    assert wilcoxon_p(np.zeros(10)) == 1
