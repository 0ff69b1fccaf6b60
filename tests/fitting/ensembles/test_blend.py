import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit

from mmray.common.arrays import Columns
from mmray.fitting.ensembles.blend import Blend
from mmray.fitting.ensembles.pipeline import as_columns
from mmray.fitting.ensembles.pooling import LEAST_TOTAL
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset


def opinions(y, **log_odds):
    rows = Dataset(np.empty((len(y), 0)), y, Classes(("control", "case")), Columns.of([]))
    return as_columns(rows, {m: expit(np.outer(odds, [-1, 1])) for m, odds in log_odds.items()})


def truth(rows, seed=0):
    rng = np.random.default_rng(seed)
    odds = rng.normal(size=rows)
    return odds, (rng.random(rows) < expit(odds)).astype(int), rng


def test_weights_maximise_the_penalised_likelihood():
    odds, y, rng = truth(80)
    members = np.stack([odds, odds + rng.normal(size=80), -odds])

    def loss(w):
        pooled = logit(y.mean()) + w @ (members - logit(y.mean()))
        penalty = ((w - w.mean()) ** 2).sum() / 0.3**2 + (w.sum() - 1) ** 2
        return np.logaddexp(0, pooled).sum() - y @ pooled + penalty / 2

    expected = minimize(loss, np.ones(3), bounds=[(LEAST_TOTAL / 3, None)] * 3).x
    found = Blend().learn(opinions(y, **dict(zip("abc", members, strict=True)))).weights_
    np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize("exaggeration", [0.4, 2.0])
def test_timid_and_overconfident_members_are_calibrated(exaggeration):
    odds, y, rng = truth(5_000)
    train = opinions(y, good=exaggeration * odds, useless=rng.normal(size=5_000))
    assert np.abs(Blend().learn(train).probabilities(train.X)[:, 1] - expit(odds)).mean() < 0.02


def test_a_member_that_looks_wrong_is_muted_but_not_reversed():
    odds, y, _ = truth(300)
    train = opinions(y, wrong=-odds)
    case = Blend().learn(train).probabilities(train.X)[:, 1]
    np.testing.assert_array_equal(case.argsort(), (-odds).argsort())
    assert case.std() < 0.02


def test_the_cut_off_is_the_training_share_of_cases():
    y = (np.arange(50) < 10).astype(int)
    blend = Blend().learn(opinions(y, sure=2_000 * y - 1_000.0))
    assert list(blend.decide(np.array([[0.81, 0.19], [0.79, 0.21]]))) == [0, 1]


def test_a_useless_block_gets_less_say_than_useless_members_of_one_block():
    says = []
    for seed in range(20):
        odds, y, rng = truth(100, seed)
        noise = 0.3 * rng.normal(size=(2, 100))
        for blocks in ("aabb", "aaaa"):
            names = [f"m{n} on {block}" for n, block in enumerate(blocks)]
            members = dict(zip(names, [odds, odds, *noise], strict=True))
            says.append(Blend().learn(opinions(y, **members)).weights_[2:].sum())
    apart, together = np.reshape(says, (-1, 2)).mean(axis=0)
    assert apart < 0.7 * together
