"""SHAP values of trees, by shap's `TreeExplainer`: mmray's own, XGBoost's and a user's."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.explain.scores import Scores, ScoreScale, additive_scale
from mmray.models.foreign import Wrapper
from mmray.models.members.boosting import Boosted
from mmray.models.members.member import from_logits
from mmray.models.model import Model
from mmray.models.trees import RandomForest
from mmray.models.trees.growing import Forest
from mmray.models.trees.scoring import ScoringForest

_OBSERVED_AND_EXPECTED = np.array([[1.0, 0.0], [1.0, 1.0]])
"""From a leaf's slope and curvature. Unlike those, these give a valid risk in any mix of rows."""


class _Nodes(NamedTuple):
    """Trees in one list, each from its root up to the next. A leaf has `left` -1 and (scores)
    `values`. A row goes to `left`, or to the node after it if its `feature` is above `cut`."""

    roots: Array
    left: Array
    feature: Array
    cut: Array
    values: Array


def tree_scores(model: Model, X: Array, background: Array, plain: ScoreScale) -> Iterator[Scores]:
    """Yield the values of a model that is made of trees. A user's model does not say what its
    trees add up to, so its values come once with each link that they might have."""
    if isinstance(model, RandomForest):
        forest = Forest(*model.nodes_)
        left = np.where(forest.child > 0, forest.child.astype(np.int64), -1)
        shares = plain.scores(forest.shares / len(forest.roots))
        nodes = _Nodes(forest.roots, left, forest.feature, forest.threshold, shares)
        yield Scores(*_of_nodes(nodes, X, background), plain.link)
    elif isinstance(model, ScoringForest):
        roots, feature, cut, left, means, _ = model.trees_
        sums = means @ _OBSERVED_AND_EXPECTED / len(roots)
        nodes = _Nodes(roots, np.where(feature < 0, -1, left), feature, cut, sums)
        found = _of_nodes(nodes, X.astype(np.float32), background.astype(np.float32))
        mean = getattr(model, "mean_", 0.0)  # A regressor adds it to its scores.
        back = np.linalg.inv(_OBSERVED_AND_EXPECTED)
        yield Scores(*found, lambda own: plain.link(mean + model.from_means(own @ back)[:, None]))
    elif isinstance(model, Boosted):
        yield Scores(*_of_nodes(_heaps(model), X, background), model.from_sums)
    elif isinstance(model, Wrapper) or hasattr(model, "get_booster"):
        yield from _of_library(model, X, background, plain)


def _of_library(model: Any, X: Array, background: Array, plain: ScoreScale) -> Iterator[Scores]:
    own = getattr(model, "estimator_", None)
    if own is None and model.booster != "gblinear":
        own = model.get_booster()[: model.n_estimators]
    try:
        values, base = _explained(own, X, background)
    except Exception:  # shap raises several kinds for what is no tree that it knows.
        return
    if model.kind == "classes":
        predictions = model.predictions(background)  # shap misreads some boosters' intercepts.
        logits = additive_scale(model.kind, predictions.shape[1]).scores(predictions).mean(axis=0)
        if logits.shape == base.shape:
            yield Scores(values, logits, from_logits)
        yield Scores(values, base, lambda shares: shares.clip(0, 1))
    yield Scores(values, base, plain.link)


def _heaps(model: Boosted) -> _Nodes:
    """Return boosted trees, which are stored as (rounds, scores, nodes) binary heaps."""
    rounds, scores, size = model.features_.shape
    roots, feature = np.arange(rounds * scores) * size, model.features_.ravel()
    left = np.where(feature < 0, -1, (roots[:, None] + 2 * np.arange(size) + 1).ravel())
    values = (model.values_[..., None] * np.eye(scores)[:, None]).reshape(-1, scores)
    return _Nodes(roots, left, feature, np.nextafter(model.values_.ravel(), -np.inf), values)


def _of_nodes(nodes: _Nodes, X: Array, background: Array) -> tuple[Array, Array]:
    """shap rounds cuts to single precision, so it is given ranks among each feature's cuts."""
    splits, rows = np.flatnonzero(nodes.left >= 0), np.vstack([X, background])
    used, position = np.unique(nodes.feature[splits], return_inverse=True)
    feature, cut = np.full(len(nodes.left), -1), np.zeros(len(nodes.left))
    ranks, feature[splits] = np.zeros((len(rows), max(len(used), 1))), position
    for at, column in enumerate(used):
        own = splits[position == at]
        cuts, rank = np.unique(nodes.cut[own], return_inverse=True)
        ranks[:, at], cut[own] = cuts.searchsorted(rows[:, column]), rank + 0.5
    trees = []
    for root, end in zip(nodes.roots.tolist(), [*nodes.roots[1:], len(cut)], strict=True):
        own, leaf = slice(root, end), nodes.left[root:end] < 0
        left = np.where(leaf, -1, nodes.left[own] - root)
        trees.append(
            dict.fromkeys(("children_left", "children_default"), left)
            | {"children_right": np.where(leaf, -1, left + 1), "features": feature[own]}
            | {"thresholds": cut[own], "values": nodes.values[own].astype(np.float64)}
            | {"node_sample_weight": np.ones(len(left))}
        )
    found, base = _explained({"trees": trees}, ranks[: len(X)], ranks[len(X) :])
    values = np.zeros((*X.shape, len(base)))
    values[:, used] = found[:, : len(used)]
    return values, base


def _explained(trees: Any, X: Array, background: Array) -> tuple[Array, Array]:
    import shap

    explainer = shap.TreeExplainer(trees, background, feature_perturbation="interventional")
    values = explainer.shap_values(X, check_additivity=False)
    return np.reshape(values, (*X.shape, -1)), np.ravel(explainer.expected_value)
