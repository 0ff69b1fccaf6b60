"""The tree estimators, which differ only in how a tree's rows and cuts are drawn."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from math import isqrt
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np

from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.models.base import Classifier, at_least_one
from mmray.models.trees.growing import Forest, Queries, add_votes, grow, ranked
from mmray.models.trees.state import Limits
from mmray.models.trees.walking import accuracy_lost, mean_shares, out_of_bag_shares
from mmray.outcomes.dataset import Dataset

ClassWeight = str | Mapping[Any, float] | None


@dataclass(eq=False, repr=False)
class RandomForest(Classifier):
    """A random forest that splits by Gini impurity.

    Parameters
    ----------
    n_estimators : int, default=500
        The number of trees.
    max_features : int, float, str or None, default="sqrt"
        The features tried at a split: a count, a fraction, "sqrt", "midpoint" (halfway from 2
        to all) or None (all).
    max_depth : int, optional
        The greatest depth of a tree.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf. A row counts as often as the bootstrap drew it.
    min_weight_fraction_leaf : float, default=0
        The smallest share of the rows' weight in a leaf.
    class_weight : "balanced" or dict, optional
        A weight per label.
    random_state : int, optional
        The seed of every random draw.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the probabilities.
    feature_importances_ : ndarray
        The mean fall in out-of-bag accuracy when a feature is permuted, the largest being 100.
        It is computed when first asked for, so the model keeps its training rows.

    References
    ----------
    Breiman (2001), Random forests.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from mmray.models import RandomForest
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RandomForest(n_estimators=20, random_state=0).fit(X, y)
    >>> model.predict_proba(X).shape
    (150, 3)
    """

    _bootstrap: ClassVar[bool] = True
    _random_cuts: ClassVar[bool] = False

    n_estimators: int = 500
    _: KW_ONLY
    max_features: float | str | None = "sqrt"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    class_weight: ClassWeight = None
    random_state: int | None = None

    def learn(self, train: Dataset) -> Self:
        self.key_ = self._key()
        trees = at_least_one("n_estimators", self.n_estimators)
        self.nodes_ = tuple(grow(ranked(train), self._limits(train), np.uint64(self.key_), trees))
        self.rows_ = (train.X.copy(), train.y.copy()) if self._bootstrap else None
        self.out_of_bag_: Array | None = None
        return self

    def probabilities(self, X: Array) -> Array:
        return mean_shares(Forest(*self.nodes_), np.require(X, np.float64, ["C", "W"]))

    def left_out(self) -> Array | None:
        if self.rows_ is None:
            return None
        votes = out_of_bag_shares(Forest(*self.nodes_), self.rows_[0], np.uint64(self.key_))
        trees = votes.sum(axis=1, keepdims=True)
        return votes / trees if trees.all() else None

    def try_candidates(
        self, train: Dataset, X: Array, candidates: Sequence[Mapping[str, Any]]
    ) -> Array:
        """Ranks once, grows only the branches that `X` reaches, and reads small forests off
        large ones. The result is what separate fits would give."""
        data, own_key = ranked(train), self._key()
        results = np.empty((len(candidates), len(X), train.n_classes))
        alike: dict[tuple[Any, ...], list[tuple[int, int, Limits]]] = defaultdict(list)
        for position, candidate in enumerate(candidates):
            model = self.varied(candidate)
            key = model._key() if "random_state" in candidate else own_key
            limits, trees = model._limits(train), at_least_one("n_estimators", model.n_estimators)
            alike[key, limits[:-1], *limits.class_weights].append((trees, position, limits))
        for (key, *_), forests in alike.items():
            queries, grown = Queries.of(X, train.n_classes), 0
            for trees, position, limits in sorted(forests):
                if trees > grown and len(X):
                    add_votes(data, limits, np.uint64(key), np.arange(grown, trees), queries)
                results[position], grown = queries.votes / trees, trees
        return results

    def evidence(self) -> Array:
        return self._out_of_bag()[0] if self._bootstrap else self.impurity_importance()

    def importance(self) -> Array:
        return _out_of_100(self.evidence())

    def class_importance(self) -> Array | None:
        return _out_of_100(self._out_of_bag()[1:]) if self._bootstrap else None

    def held_out_importance(self, X: Array, y: Array) -> Array:
        """(1 + classes, columns): permutation importance on other rows, overall and then per
        class, each scaled as `importance` is. `y` holds positions among the classes."""
        return _out_of_100(self._accuracy_lost(X, y, out_of_bag=False))

    def impurity_importance(self) -> Array:
        """Each column's mean fall in Gini impurity. It comes with the fit, at no further cost."""
        return Forest(*self.nodes_).gains

    def _out_of_bag(self) -> Array:
        if self.out_of_bag_ is None:
            assert self.rows_ is not None
            self.out_of_bag_ = self._accuracy_lost(*self.rows_, out_of_bag=True)
        return self.out_of_bag_

    def _accuracy_lost(self, X: Array, y: Array, out_of_bag: bool) -> Array:
        X, y = np.require(X, np.float64, ["C", "W"]), np.require(y, np.int64, ["C", "W"])
        return accuracy_lost(Forest(*self.nodes_), X, y, np.uint64(self.key_), out_of_bag)

    def _key(self) -> int:
        return int(np.random.default_rng(self.random_state).integers(2**63))

    def _limits(self, train: Dataset) -> Limits:
        if not 0 <= (share := self.min_weight_fraction_leaf) <= 0.5:
            raise InputError(f"min_weight_fraction_leaf must be from 0 to 0.5, not {share!r}.")
        return Limits(
            _features_per_split(self.max_features, train.X.shape[1]),
            len(train.y) if self.max_depth is None else at_least_one("max_depth", self.max_depth),
            at_least_one("min_samples_leaf", self.min_samples_leaf),
            float(share),
            self._bootstrap,
            self._random_cuts,
            _class_weights(self.class_weight, train),
        )


class ExtraTrees(RandomForest):
    """Extremely randomised trees (Geurts et al. 2006): every row, and one random cut a feature.

    No row is out of bag, so importance is the mean fall in Gini impurity.
    """

    _bootstrap = False
    _random_cuts = True


@dataclass(eq=False, repr=False, kw_only=True)
class DecisionTree(RandomForest):
    """One unpruned CART tree on every row. Importance is the fall in Gini impurity."""

    _bootstrap = False
    n_estimators: int = field(default=1, init=False)
    max_features: float | str | None = None


def _features_per_split(setting: Any, features: int) -> int:
    named = {None: features, "sqrt": isqrt(features), "midpoint": (2 + features) // 2}
    if isinstance(setting, Integral):
        return min(features, at_least_one("max_features", setting))
    if isinstance(setting, Real) and 0 < float(setting) <= 1:
        return min(features, max(1, int(float(setting) * features)))
    if setting in tuple(named):
        return min(features, named[setting])
    raise InputError(
        f"max_features must be a count, a fraction, 'sqrt', 'midpoint' or None, not {setting!r}."
    )


def _class_weights(setting: ClassWeight, train: Dataset) -> Array:
    """Scaled to a largest of 1, which keeps their products within float32."""
    if setting is None:
        return np.ones(train.n_classes, np.float32)
    if setting == "balanced":
        weights = 1 / np.bincount(train.y, minlength=train.n_classes).clip(1)
        return (weights / weights.max()).astype(np.float32)
    given = {str(k): w for k, w in setting.items()} if isinstance(setting, Mapping) else {}
    if not given or given.keys() - set(train.classes) or not all(w > 0 for w in given.values()):
        raise InputError(
            f"class_weight must be None, 'balanced' or a weight above 0 for some of the classes "
            f"{', '.join(train.classes)}, not {setting!r}."
        )
    weights = np.array([given.get(name, 1.0) for name in train.classes])
    return (weights / weights.max()).astype(np.float32)


def _out_of_100(values: Array) -> Array:
    largest = values.max(axis=-1, keepdims=True, initial=0)
    return values / np.where(largest > 0, largest, 1) * 100
