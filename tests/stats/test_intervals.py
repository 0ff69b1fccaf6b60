import numpy as np
import pytest
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

from mmray.outcomes.class_metrics import METRICS
from mmray.outcomes.classes import Classes
from mmray.stats.intervals import difference, interval
from mmray.stats.jackknife import Resampling, Scored, jackknife
from mmray.stats.selection import best_corrected

TWO, AUC = Classes(("control", "case")), METRICS.index("auc")
Y = np.arange(160) % 2
EVERYONE = np.arange(160)
FOLDS = [
    (np.flatnonzero(k != EVERYONE // 40), np.flatnonzero(k == EVERYONE // 40)) for k in range(4)
]


def score(shift, seed=0):
    return np.random.default_rng(seed).normal(size=160) + shift * (Y - 0.5)


def fits(scores, splits):
    probabilities = expit(np.column_stack([-scores, scores]))
    return [
        Scored(k, test, probabilities[test], probabilities[test] > 0.5)
        for k, (_, test) in enumerate(splits)
    ]


def estimated(scores, splits=FOLDS[:1], groups=None, by_batch=False, y=Y):
    design = Resampling.of(TWO, y, groups, splits, by_batch)
    return jackknife(fits(scores, splits), design), design


def width(*arguments, **options):
    result = interval(*estimated(*arguments, **options))
    return (result.high - result.low)[AUC]


def test_reciprocity_is_none_for_one_split_and_full_for_folds():
    assert [Resampling.of(TWO, Y, None, s).reciprocity for s in (FOLDS[:1], FOLDS)] == [0, 1]


def test_one_split_has_delongs_variance_and_wilsons_interval():
    scores, split = score(1), [(EVERYONE[:2], EVERYONE[2:])]
    estimate, design = estimated(scores, split)
    wins = scores[3::2, None] > scores[2::2]
    delong = (wins.mean(axis=0).var(ddof=1) + wins.mean(axis=1).var(ddof=1)) / 79
    assert np.sum(estimate.influences[0, :, AUC] ** 2) == pytest.approx(delong, rel=0.01)
    _, low, high = np.array(interval(estimate, design))[:, METRICS.index("sensitivity")]
    wilson = proportion_confint(np.sum(scores[3::2] > 0), 79, method="wilson")
    assert (low, high) == pytest.approx(wilson, abs=0.004)


def test_a_perfect_score_keeps_some_width_inside_the_range():
    result = interval(*estimated(score(40)))
    assert result.mean[AUC] == result.high[AUC] == 1
    assert (result.high - result.low > 0.02)[:-1].all()
    assert (result.low >= 0).all()


def test_repeating_a_split_or_a_seed_adds_no_certainty():
    assert width(score(1), FOLDS[:1] * 30) == pytest.approx(width(score(1)))
    estimate, design = estimated(score(1))
    twice = jackknife(fits(score(1), FOLDS[:1]) * 2, design)
    np.testing.assert_allclose(interval(twice, design), interval(estimate, design))


def test_copies_of_a_subject_count_once():
    rows = np.repeat(np.arange(40), 4)
    copied = width(score(1)[rows], [(EVERYONE[:1], EVERYONE)], groups=rows, y=Y[rows])
    assert copied == pytest.approx(width(score(1)), rel=0.1)


def test_batches_that_differ_widen_the_interval():
    scores = np.where(EVERYONE < 80, score(4), score(-1))
    by_batch, by_fold = width(scores, FOLDS, by_batch=True), width(scores, FOLDS)
    assert by_batch > by_fold > 2 * width(score(1), FOLDS, by_batch=True)


def test_a_single_case_per_test_set_is_not_taken_for_certainty():
    y = (EVERYONE % 40 == 0).astype(int)
    assert width(score(0) + 2.5 * y, FOLDS, y=y) > 0.3


def test_a_difference_is_paired_over_the_splits_that_both_have():
    good, design = estimated(score(2), FOLDS)
    useless = jackknife(fits(score(0, 1), FOLDS[:3]), design)
    gain, p = difference(good, useless, design)
    assert gain.mean[AUC] == pytest.approx((good.values - useless.values)[:3, AUC].mean())
    assert gain.low[AUC] > 0
    assert p[AUC] < 0.001
    none, p = difference(good, good, design)
    assert (p == 1).all()
    assert (none.high > 0).all()


def test_the_best_of_many_useless_models_is_brought_back_to_chance():
    design = Resampling.of(TWO, Y, None, FOLDS)
    cohorts = [[fits(score(0, 30 * c + k), FOLDS) for k in range(30)] for c in range(6)]
    best = [best_corrected(candidates, design, "auc", draws=60) for candidates in cohorts]
    assert np.mean([b.observed for b in best]) > 0.56
    assert np.mean([b.corrected for b in best]) == pytest.approx(0.5, abs=0.04)
    clear = best_corrected([*cohorts[0][:3], fits(score(3), FOLDS)], design, "brier")
    assert (clear.position, clear.corrected, clear.chosen_share) == (3, clear.observed, 1)
