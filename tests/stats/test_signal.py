"""The signal test: exact under each design, and with power for each kind of signal."""

import numpy as np
import pytest

from mmray.design.permutations import Exchange
from mmray.stats import signal
from mmray.stats.arrays import indicators, standardised
from mmray.stats.association import PermutedTargets
from mmray.stats.significance import permutation_p

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ROWS = np.arange(120)


def permuted(y, groups=None, batches=None, count=199, seed=0):
    units = Exchange(y, groups, batches).units()
    return PermutedTargets(indicators(y), *units, count, np.random.default_rng(seed))


def p_value(X, *design, **options):
    evidence = signal.block_evidence(standardised(X), permuted(*design, **options))
    return permutation_p(evidence[0], evidence[1:])


def noise(design, rng):
    """Features that know the design, but nothing more of the label."""
    X, y, groups, batches = rng.normal(size=(120, 20)), ROWS % 2, None, None
    if design == "three classes":
        y = ROWS % 3
    if design == "repeated":
        y, groups = ROWS // 3 % 2, ROWS // 3
    if design == "cases sampled more often":
        y, groups = 1 * (ROWS < 80), np.where(ROWS < 80, ROWS // 4, ROWS)
    if design == "matched":
        groups = ROWS // 2
    if design == "confounded batches":
        batches = ROWS // 6
        y = 1 * (rng.random(120) < np.where(batches % 2, 0.85, 0.15))
    for shared in (groups, batches):
        if shared is not None:
            X += rng.normal(size=(120, 20))[shared]
    if batches is not None:
        X += 2 * (batches % 2)[:, None]
    return X, y, groups, batches


DESIGNS = [
    *("plain", "three classes", "repeated", "cases sampled more often"),
    *("matched", "confounded batches"),
]


@pytest.mark.parametrize("design", DESIGNS)
def test_noise_gives_even_p_values_and_a_marker_is_found(design):
    rng = np.random.default_rng(0)
    p = np.array([p_value(*noise(design, rng), count=39, seed=seed) for seed in range(100)])
    assert np.mean(p <= 0.05) <= 0.1
    assert 0.42 < p.mean() < 0.6
    X, y, *rest = noise(design, rng)
    X[:, 0] += 2 * (y == 1)
    assert p_value(X, y, *rest) == 0.005


@pytest.mark.parametrize("kind", ["sparse", "dense", "diluted", "spread", "interaction"])
def test_each_kind_of_signal_is_found(kind):
    rng, y = np.random.default_rng(1), ROWS % 2
    X = rng.normal(size=(120, 8 if kind == "interaction" else 500))
    if kind in ("sparse", "diluted"):
        X[:, 0] += 1.2 * y
    if kind == "dense":
        X[:, :250] += 0.2 * y[:, None]
    if kind == "diluted":
        X += 4 * rng.normal(size=(120, 1))
    if kind == "spread":
        X[:, :3] *= 1 + 3 * y[:, None]
    if kind == "interaction":
        y = 1 * (X[:, 0] * X[:, 1] > 0)
    assert p_value(X, y) <= 0.01


def test_the_real_targets_are_treated_as_any_permutation():
    Z, targets = standardised(np.random.default_rng(2).normal(size=(120, 9))), permuted(ROWS % 3)
    evidence = signal.block_evidence(Z, targets)
    targets.values = targets.values[::-1].copy()
    np.testing.assert_allclose(signal.block_evidence(Z, targets), evidence[::-1], atol=1e-7)


@pytest.mark.parametrize("width", [9, 150])
def test_the_quadratic_scores_match_their_definitions_in_any_chunks(monkeypatch, width):
    Z = standardised(np.random.default_rng(3).normal(size=(120, width)))
    targets = permuted(ROWS % 5 // 4, count=19)
    whole, t = signal._scores(Z, targets), targets.values[:, 0]
    kernel, values = Z @ Z.T, np.linalg.svd(Z, compute_uv=False)[:119] ** 2
    hat = kernel @ np.linalg.inv(kernel + np.median(values) * np.eye(120))
    cosines = kernel / np.sqrt(np.outer(*2 * [kernel.diagonal()]))
    for row, weights in ((2, 4 * hat), (6, cosines**2)):
        np.testing.assert_allclose(whole[row], np.vecdot(t @ np.tril(weights, -1), t), atol=1e-9)
    monkeypatch.setattr(signal, "COLUMNS_AT_ONCE", 4)
    monkeypatch.setattr(signal, "_ROWS_AT_ONCE", 50)
    np.testing.assert_allclose(signal._scores(Z, targets), whole, atol=1e-9)


def test_nothing_is_found_where_no_label_can_move_or_no_feature_varies():
    X = np.random.default_rng(4).normal(size=(120, 5)) + 3 * (ROWS % 2)[:, None]
    assert p_value(X, ROWS % 2, None, ROWS % 2) == 1
    assert p_value(np.ones((120, 2)), ROWS % 2) == 1
