import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from mmray.design.kennard_stone import kennard_stone, kennard_stone_split
from mmray.stats.pca import sum_pca

BLOCKS = np.repeat(["a", "b"], [6, 2])


def test_it_reproduces_prospectr(shared):
    points = pd.read_csv(shared / "reference/prospectr/nirsoil_scores.csv").to_numpy()
    chosen = (kennard_stone(points, 20) + 1).tolist()
    assert set(chosen[:2]) == {687, 377}
    expected = "410 619 87 618 611 283 317 666 789 635 147 822 285 313 737 803 819 383"
    assert chosen[2:] == [int(row) for row in expected.split()]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=15))
def test_it_equals_the_obvious_loop_with_ties_and_repeats(rows):
    distances = cdist(rows, rows, "sqeuclidean")
    chosen = [int(distances.max(axis=1).argmax())]
    while left := [i for i in range(len(rows)) if i not in chosen]:
        chosen.append(max(left, key=lambda i: distances[i, chosen].min()))
    assert kennard_stone(np.array(rows, float), len(rows)).tolist() == chosen


def test_each_class_is_spanned_on_its_own_super_scores():
    X, y = np.random.default_rng(0).normal(size=(50, 8)), np.repeat([0, 1], [30, 20])
    train = kennard_stone_split(X, BLOCKS, y, None, 0.3).train
    first = kennard_stone(sum_pca(X[:30], BLOCKS, 5).scores, 21)
    second = kennard_stone(sum_pca(X[30:], BLOCKS, 5).scores, 14) + 30
    assert train.tolist() == sorted([*first, *second])


def test_pairs_stay_together_and_an_outlier_in_either_class_trains():
    X, y, groups = (
        np.random.default_rng(0).normal(size=(40, 8)),
        np.arange(40) % 2,
        np.arange(40) // 2,
    )
    X[[6, 15]] += 20
    train, test = kennard_stone_split(X, BLOCKS, y, groups, 0.3)
    assert not set(groups[train]) & set(groups[test])
    assert np.bincount(y[test]).tolist() == [6, 6]
    assert {3, 7} <= set(groups[train])


def test_tiny_classes_keep_a_training_row():
    y = np.array([0, 1, 1, 2, 2, 2])
    train, test = kennard_stone_split(np.eye(8)[:6], BLOCKS, y, None, 0.3)
    assert (y[train].tolist(), y[test].tolist()) == ([0, 1, 2, 2], [1, 2])
