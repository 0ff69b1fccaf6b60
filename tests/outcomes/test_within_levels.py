import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mmray.outcomes.classes import Classes
from mmray.outcomes.within_levels import within_aucs

TWO = Classes(("control", "case"))


def scores_of(y, p, levels):
    both = np.column_stack([1 - p, p])
    return dict(zip(TWO.metrics, TWO.scores(y, both, both > 0.5, levels), strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_the_auc_is_van_elterens_mean_of_the_levels_own(seed):
    rng = np.random.default_rng(seed)
    y, levels = rng.integers(3, size=90), rng.integers(3, size=90) * 2
    p, weights = rng.random((90, 3)).round(1), rng.integers(3, size=(4, 90)).astype(float)
    found = within_aucs(y, p, weights, levels)
    for (draw, k), value in np.ndenumerate(found):
        own = [(y[at] == k, p[at, k], weights[draw, at]) for at in levels == np.c_[[0, 2, 4]]]
        aucs = [roc_auc_score(case, score, sample_weight=w) for case, score, w in own]
        says = [(w @ case) * (w @ ~case) / w.sum() for case, _, w in own]
        assert value == pytest.approx(np.average(aucs, weights=says))


def test_a_model_that_only_knows_the_site_scores_as_chance():
    y, site = np.repeat([0, 1, 0, 1], [18, 2, 3, 27]), np.repeat([0, 1], [20, 30])
    found = scores_of(y, 0.1 + 0.8 * site, site)
    assert [found[m] for m in ("auc", "balanced_accuracy", "mcc")] == pytest.approx([0.5, 0.5, 0])
    assert scores_of(y, 0.1 + 0.8 * site, None)["auc"] == pytest.approx((18 / 21 + 27 / 29) / 2)
    assert scores_of(y, 0.1 + 0.8 * y, site)["accuracy"] == pytest.approx(1)


def test_one_level_changes_nothing_and_levels_of_one_class_give_no_score():
    y, p = np.arange(30) % 3 // 2, np.random.default_rng(0).random(30)
    assert scores_of(y, p, np.zeros(30, int)) == pytest.approx(scores_of(y, p, None))
    assert np.isnan(list(scores_of(y, p, y).values())).all()
