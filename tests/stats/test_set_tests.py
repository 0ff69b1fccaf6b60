import numpy as np
import pytest
import statsmodels.api as sm

from experiments.calibration.sets import BLOCKS, PLANTED, shifted, trial
from mmray.design.permutations import Exchange
from mmray.stats.association import PermutedTargets
from mmray.stats.set_tests import set_tests


def test_scores_and_p_values_agree_with_a_plain_loop():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    age = rng.normal(size=40) + y
    values = rng.normal(size=(40, 12)) + age[:, None] + 0.3 * np.outer(y, np.arange(12) < 4)
    covariates, targets = sm.add_constant(age), 1.0 * y[:, None]
    permuted = PermutedTargets(targets, *Exchange(y, None, None).units(), 199, rng)
    found = set_tests(values, targets, covariates, permuted, [np.arange(4)])

    def left(of):
        return sm.OLS(of, covariates).fit().resid

    features = np.array([left(column) for column in values.T])
    z = [np.corrcoef(left(left(y)[order]), features)[0, 1:] * 38**0.5 for order in permuted.orders]
    assert found.z[0] == pytest.approx(z[0], abs=1e-4)
    own = np.array(z)[:, :4]
    sums = [np.sort(part, axis=1)[:, :-1].sum(axis=1) for part in (own**2, own, -own)]
    sums[0] = np.cbrt(sums[0])
    best = np.max([(part - part.mean()) / part.std() for part in sums], axis=0)
    assert found.moves[0] == pytest.approx(np.mean(best >= best[0]))


def test_correlated_noise_gives_false_sets_only_to_the_usual_test():
    designs = ("two classes", "repeats", "confounded batch", "confounded age", "survival")
    false = np.mean([trial(design, seed).any(axis=1) for design in designs for seed in range(8)], 0)
    assert false[0] <= 0.1 and false[2] >= 0.3


def test_planted_sets_stand_out_and_one_member_carries_no_set():
    members = np.concatenate([BLOCKS[at] for at in PLANTED])
    moves, stands_out, _ = trial("two classes", 0, shifted(members, 1.0))
    assert moves[list(PLANTED)].all() and set(np.flatnonzero(stands_out)) == set(PLANTED)
    assert not trial("two classes", 0, shifted(BLOCKS[2][:1], 3.0))[0, 2]


def test_where_everything_moves_no_set_stands_out():
    moves, stands_out, _ = trial("two classes", 0, 1.0)
    assert moves.all() and not stands_out.any()
