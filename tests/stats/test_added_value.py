import numpy as np
import pytest
from scipy.special import expit

from mmray.outcomes.classes import Classes
from mmray.stats.added_value import added_value_p
from mmray.stats.arrays import normal_scores, standardised

SHAPES = {
    "linear": lambda C: C[:, 0] + C[:, 1],
    "curved": lambda C: C[:, 0] ** 2 - 1,
    "interaction": lambda C: 1.5 * C[:, 0] * C[:, 1],
    "threshold": lambda C: np.sign(C[:, 0] - 0.3),
}


def p_value(seed, shape="linear", slope=1.0, effect=0.0, copies=1, rows=120):
    rng = np.random.default_rng(seed)
    C = rng.normal(size=(rows, 3))
    driver = SHAPES[shape](C)
    y = (rng.random(rows) < expit(slope * driver)).astype(int)
    X = rng.normal(size=(rows, 30))
    X[:, 10:20] += driver[:, None]
    X[:, :5] += effect * y[:, None]
    groups = np.repeat(np.arange(rows), copies)
    Z, linear = (standardised(normal_scores(values[groups])) for values in (X, C))
    return added_value_p(
        Classes(tuple(map(str, np.unique(y)))).targets(y[groups]),
        Z,
        linear,
        C[groups],
        groups,
        flips=99,
    )


@pytest.mark.parametrize(
    "setting", [*({"shape": shape} for shape in SHAPES), {"slope": 8}, {"copies": 3}]
)
def test_stays_quiet_when_the_block_only_follows_the_baseline(setting):
    assert sum(p_value(seed, **setting) <= 0.05 for seed in range(40)) <= 5


def test_finds_what_the_baseline_lacks():
    assert all(p_value(seed, effect=1) <= 0.05 for seed in range(10))


def test_too_few_subjects_are_not_tested():
    assert np.isnan(p_value(0, slope=0, rows=8))
