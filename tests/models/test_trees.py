import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from mmray.common.arrays import Columns
from mmray.common.errors import InputError
from mmray.models.trees import DecisionTree, ExtraTrees, RandomForest
from mmray.models.trees.draws import SAMPLE
from mmray.models.trees.growing import Forest
from mmray.outcomes.classes import Classes
from mmray.outcomes.dataset import Dataset


def simulate(rows, features, classes=2, seed=0, decimals=6):
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % classes
    X = rng.normal(size=(rows, features))
    X[:, 0] += 1.5 * y
    names = [f"x{j}" for j in range(features)]
    return Dataset(
        X.round(decimals), y, Classes(tuple(map(str, range(classes)))), Columns.of(names)
    )


def derived(key, counter):
    z = (key + (counter + 6) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def bootstrap(model, tree, rows):
    key = derived(derived(model.key_, tree), SAMPLE)
    return np.array([(derived(key, draw) >> 32) * rows >> 32 for draw in range(rows)])


def gini(weighted):
    return weighted.sum(-1) - (weighted**2).sum(-1) / weighted.sum(-1)


def gains(column, weighted, leaf):
    """The fall in impurity at every threshold that leaves both sides `leaf` rows."""
    values = np.unique(column)
    cuts = values[:-1] / 2 + values[1:] / 2
    left = column <= cuts[:, None]
    allowed = np.minimum(left.sum(1), (~left).sum(1)) >= leaf
    falls = gini(weighted.sum(0)) - gini(left @ weighted) - gini(~left @ weighted)
    return dict(zip(cuts[allowed], falls[allowed], strict=True))


def leaf_of(forest, node, values):
    while forest.child[node]:
        node = forest.child[node] + (values[forest.feature[node]] > forest.threshold[node])
    return node


@given(
    rows=st.sampled_from([4, 9, 40, 260]),
    features=st.sampled_from([1, 3, 20]),
    classes=st.integers(2, 4),
    decimals=st.sampled_from([0, 6]),
    leaf=st.sampled_from([1, 4]),
    depth=st.sampled_from([None, 3]),
    weight=st.sampled_from([1, 2.5]),
    seed=st.integers(0, 99),
)
def test_every_node_takes_the_best_split_of_a_slow_search(
    rows, features, classes, decimals, leaf, depth, weight, seed
):
    data = simulate(rows, features, classes, seed, decimals)
    settings = {"max_depth": depth, "min_samples_leaf": leaf, "class_weight": {1: weight}}
    model = RandomForest(2, max_features=None, random_state=seed, **settings).learn(data)
    forest = Forest(*model.nodes_)
    weighted = np.eye(classes)[data.y] * np.where(data.y == 1, weight, 1)[:, None]
    pending = [(forest.roots[1], bootstrap(model, 1, rows), 0)]
    while pending:
        node, here, level = pending.pop()
        total = weighted[here].sum(0)
        options = [gains(column, weighted[here], leaf) for column in data.X[here].T]
        if not any(options) or level == depth or np.count_nonzero(total) == 1:
            assert forest.child[node] == 0
            np.testing.assert_allclose(forest.shares[node], total / total.sum(), atol=1e-6)
            continue
        feature, threshold, child = forest.feature[node], forest.threshold[node], forest.child[node]
        best = max(gain for option in options for gain in option.values())
        assert options[feature][threshold] == pytest.approx(best, rel=1e-4, abs=1e-6)
        right = data.X[here, feature] > threshold
        pending += [(child, here[~right], level + 1), (child + 1, here[right], level + 1)]


@pytest.mark.parametrize("classes", [2, 3])
def test_a_tree_equals_scikit_learns(classes):
    data, new = simulate(900, 5, classes), simulate(200, 5, classes, seed=1).X
    settings = {"max_depth": 5, "min_samples_leaf": 25, "class_weight": {0: 1.7}}
    settings["min_weight_fraction_leaf"] = 0.03
    ours = DecisionTree(**settings, random_state=0).fit(data.X, data.y)
    # Seeds differ in which of two equally good splits they take.
    trees = [DecisionTreeClassifier(**settings, random_state=seed) for seed in range(12)]
    gaps = [abs(t.fit(data.X, data.y).predict_proba(new) - ours.predict_proba(new)) for t in trees]
    nearest = np.max(gaps, axis=(1, 2)).argmin()
    assert gaps[nearest].max() < 1e-6
    expected = trees[nearest].tree_.compute_feature_importances(normalize=False)
    np.testing.assert_allclose(ours.evidence(), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(RandomForest, RandomForestClassifier), (ExtraTrees, ExtraTreesClassifier)]
)
def test_forests_agree_with_scikit_learns_within_their_sampling_error(ours, theirs):
    data, new = simulate(90, 20, 3), simulate(100, 20, 3, seed=1).X
    expected = theirs(400, random_state=0).fit(data.X, data.y).predict_proba(new)
    found = ours(4000, random_state=0).fit(data.X, data.y).predict_proba(new)
    errors = (found - expected) ** 2 / (found * (1 - found) * (1 / 400 + 1 / 4000))
    assert errors.mean() < 1.4


@pytest.mark.parametrize("kind", [RandomForest, ExtraTrees])
def test_candidates_equal_separate_fits(kind):
    data, new = simulate(70, 25, 3), simulate(9, 25, seed=1).X
    data.X.flags.writeable = new.flags.writeable = False
    candidates = [
        {"n_estimators": 30},
        {"n_estimators": 7},
        {"max_features": 5},
        {"max_features": 99},
        {"max_features": None},
        {"max_features": "midpoint", "max_depth": 2, "class_weight": "balanced"},
        {"random_state": 4},
    ]
    model = kind(30, random_state=3)
    separate = [model.varied(c).learn(data).probabilities(new) for c in candidates]
    np.testing.assert_array_equal(model.try_candidates(data, new, candidates), separate)
    assert not hasattr(model, "nodes_")


def test_permutation_importance_matches_its_expectation_over_all_permutations():
    data, new, trees = simulate(30, 3, 2), simulate(16, 3, 2, seed=1), 800
    model = RandomForest(trees, random_state=0).learn(data)
    forest = Forest(*model.nodes_)

    def expected_loss(root, X, y):
        swapped = np.broadcast_to(X, (3, len(X), *X.shape)).copy()
        for feature in range(3):
            swapped[feature, :, :, feature] = X[:, feature, None]
        rows = np.concatenate([X, swapped.reshape(-1, 3)])
        nodes = np.full(len(rows), root)
        while (inner := forest.child[nodes] > 0).any():
            right = rows[np.arange(len(rows)), forest.feature[nodes]] > forest.threshold[nodes]
            nodes = np.where(inner, forest.child[nodes] + right, nodes)
        correct = forest.shares[nodes].argmax(1).reshape(-1, len(X)) == y
        loss = correct[0] * 1.0 - correct[1:].reshape(3, len(X), -1).mean(1)
        parts = [y >= 0, y == 0, y == 1]
        return [loss[:, part].mean(1) if part.any() else [np.nan] * 3 for part in parts]

    out_of_bag, held_out = [], []
    for tree, root in enumerate(forest.roots):
        left_out = np.setdiff1d(np.arange(30), bootstrap(model, tree, 30))
        out_of_bag.append(expected_loss(root, data.X[left_out], data.y[left_out]))
        held_out.append(expected_loss(root, new.X, new.y))
    out_of_bag, held_out = np.nanmean(out_of_bag, 0), np.mean(held_out, 0)
    np.testing.assert_allclose(model.evidence(), out_of_bag[0], atol=0.015)
    for found, expected in [
        (np.vstack([model.importance(), model.class_importance()]), out_of_bag),
        (model.held_out_importance(new.X, new.y), held_out),
    ]:
        np.testing.assert_allclose(found, 100 * expected / expected.max(1)[:, None], atol=12)
        assert (found.max(1) == 100).all()


def test_probabilities_are_the_mean_of_each_rows_leaves():
    data = simulate(60, 4, 3, decimals=0)
    model = RandomForest(5, min_samples_leaf=3, random_state=0).learn(data)
    forest = Forest(*model.nodes_)
    leaves = [[leaf_of(forest, root, values) for root in forest.roots] for values in data.X]
    np.testing.assert_allclose(model.probabilities(data.X), forest.shares[leaves].mean(1))


def test_equal_features_share_importance_whatever_their_position():
    data = simulate(40, 1).select(np.zeros(40, int))
    gains = RandomForest(3000, max_features=None, random_state=0).learn(data).impurity_importance()
    assert gains.max() < 2 * gains.min()


def test_constant_features_and_an_empty_class_do_no_harm():
    X = np.zeros((8, 40))
    data = Dataset(X, np.repeat([0, 2], 4), Classes(("a", "b", "c")), Columns.of(["x"] * 40))
    np.testing.assert_array_equal(DecisionTree().learn(data).probabilities(X[:1]), [[0.5, 0, 0.5]])
    X[4:, 37] = 5e-324
    for kind in (RandomForest, ExtraTrees):
        model = kind(50, max_features=1, class_weight="balanced", random_state=0).learn(data)
        np.testing.assert_array_equal(model.probabilities(X).argmax(1), data.y)
        np.testing.assert_array_equal(np.flatnonzero(model.importance()), [37])


@pytest.mark.parametrize(
    "setting",
    [
        {"max_features": "most"},
        {"max_features": 1.5},
        {"max_features": 0},
        {"max_depth": 0},
        {"n_estimators": 2.5},
        {"min_samples_leaf": -1},
        {"class_weight": {"absent": 2}},
        {"class_weight": {0: 0}},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        RandomForest(**setting).learn(simulate(10, 2))


def test_too_many_rows_are_refused():
    with pytest.raises(InputError, match="65,535"):
        DecisionTree().learn(simulate(65_536, 1))


def test_a_row_left_out_gets_the_votes_of_the_trees_that_did_not_draw_it():
    data = simulate(30, 4, classes=3)
    model = RandomForest(25, min_samples_leaf=2, random_state=0).learn(data)
    forest, votes = Forest(*model.nodes_), np.zeros((30, 3))
    for tree in range(25):
        alone = model.varied({"nodes_": forest._replace(roots=forest.roots[tree : tree + 1])})
        unseen = np.setdiff1d(np.arange(30), bootstrap(model, tree, 30))
        votes[unseen] += alone.probabilities(data.X[unseen])
    np.testing.assert_allclose(model.left_out(), votes / votes.sum(axis=1)[:, None], atol=1e-6)
    assert RandomForest(1, random_state=0).learn(data).left_out() is None
    assert ExtraTrees(25).learn(data).left_out() is None
