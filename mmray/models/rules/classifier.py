"""Bin, filter, mine, and regress on what was found."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mmray.common.arrays import Array, ArrayTable
from mmray.common.errors import InputError
from mmray.models.members.linear import Logistic
from mmray.models.rules.binning import Bins
from mmray.models.rules.categories import CategoryClassifier
from mmray.models.rules.found import Rules
from mmray.models.rules.miner import mine
from mmray.models.rules.penalty import brier_scores, halves
from mmray.models.rules.screening import chi_squared
from mmray.models.rules.settings import check_cut_points, check_settings
from mmray.models.rules.wording import named_rules, rule_tables
from mmray.outcomes.dataset import Dataset

MAX_VALUES = 100_000_000
"""Training rows times rules: the size of the regression's matrix."""


@dataclass(eq=False, repr=False)
class RuleClassifier(CategoryClassifier):
    """L2 logistic regression on every range of one or two features that is rich in one class.

    If no rule is kept, the model predicts the class shares. A DataFrame's text columns are
    categories. `print(model)` lists the best rules.

    Parameters
    ----------
    dimensions : int, default=2
        The most features in a rule. With 0 the regression reads the bin numbers themselves.
    bins : int, default=10
        The quantile bins that each feature is cut into.
    cut_points : dict, optional
        A list of cut points per feature name, in place of its quantiles.
    alpha : float, default=0.05
        The level, before Bonferroni's correction, of the chi-squared test that a feature must
        pass.
    filter_test : "calibrated" or "published", default="calibrated"
        The form of that test: one that keeps its level, or the paper's.
    min_size : int, default=10
        The fewest rows of its class that a rule covers.
    min_z : float, default=1.96
        The least z-score of a rule's enrichment.
    max_paired : int, default=30
        Pairs are formed among this many features, those that pass most clearly.
    Cs : sequence of float
        The regression's C is the best of these in ten runs of 2-fold cross-validation.
    random_state : int, optional
        The seed of every random draw.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the probabilities.
    rules_ : DataFrame
        The rules, in the features' own units.

    References
    ----------
    "Rule-Mining for the Early Prediction of Chronic Kidney Disease Based on Metabolomics and Multi-
    Source Data".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from mmray.models import RuleClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RuleClassifier(dimensions=1, random_state=0).fit(X, y)
    >>> model.predict_proba(X).shape
    (150, 3)
    """

    dimensions: int = 2
    _: KW_ONLY
    bins: int = 10
    cut_points: Mapping[str, Sequence[float]] | None = None
    alpha: float = 0.05
    filter_test: Literal["calibrated", "published"] = "calibrated"
    min_size: int = 10
    min_z: float = 1.96
    max_paired: int = 30
    Cs: Sequence[float] = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)
    random_state: int | None = None

    def learn(self, train: Dataset) -> Self:
        check_settings(self)
        bins = Bins.learn(train, self.bins, self.cut_points or {})
        codes, published = bins.codes(train.X), self.filter_test == "published"
        self.p_values_, table = chi_squared(
            codes, bins.ordered, train.y, train.n_classes, published
        )
        passed = (self.p_values_ <= self.alpha / len(table)).nonzero()[0]
        self.kept_ = kept = passed[np.lexsort((-table[passed], self.p_values_[passed]))]
        self.prior_ = np.bincount(train.y, minlength=train.n_classes) / len(train.y)
        self.names_, self.kept_columns_ = train.classes, train.columns.take(kept)
        self.bins_: tuple[Array, ...] = ()
        self.inputs_: tuple[Array, ...] = ()
        self.regression_: Logistic | None = None
        if not len(kept):
            return self
        given = np.array([name in (self.cut_points or {}) for name in self.kept_columns_.names])
        bins, codes = bins.take(kept).rounded(train.X.take(kept, 1), given), codes.take(kept, 1)
        rules = self._mined(codes, bins, train) if self.dimensions else Rules.plain(bins)
        self.bins_, self.inputs_ = tuple(bins), tuple(rules)
        if len(rules.label):
            inputs = replace(train, X=self._inputs(codes))
            Cs, rng = sorted(self.Cs), np.random.default_rng(self.random_state)
            errors = brier_scores(inputs, Cs, halves(train, rng)) if len(Cs) > 1 else np.zeros(1)
            self.regression_ = Logistic(Cs[errors.argmin()]).learn(inputs)
        return self

    def probabilities(self, X: Array) -> Array:
        if self.regression_ is None:
            return self.prior_[None].repeat(len(X), axis=0)
        codes = Bins(*self.bins_).codes(X.take(self.kept_, axis=1))
        return self.regression_.probabilities(self._inputs(codes))

    def importance(self) -> Array:
        """Each input's weight times its spread, shared between its features."""
        total = np.zeros(len(self.p_values_))
        if self.regression_ is not None:
            features = self.kept_[Rules(*self.inputs_).features]
            np.add.at(total, features, self.regression_.importance()[:, None] / 2)
        return total

    def evidence(self) -> Array:
        """The filter's -log p. Under permuted labels nearly every importance is zero."""
        return -np.log(np.maximum(self.p_values_, 1e-300))

    def details(self) -> dict[str, ArrayTable]:
        fitted = self.regression_
        fit = {
            "passed": len(self.kept_),
            "paired": self._paired,
            "complexity": len(self.inputs_[0]) if fitted else 0,
            "C": float(fitted.C) if fitted else np.nan,
        }
        tables = {
            "rule_fits": {name: np.array([value]) for name, value in fit.items()},
            "rule_filter": {
                "feature": self.kept_columns_.names.astype(str),
                "p_value": self.p_values_[self.kept_],
            },
        }
        if fitted and self.dimensions:
            rules, coef = Rules(*self.inputs_), fitted.coef_
            outputs = (self.prior_ > 0).cumsum()[rules.label] - 1
            own = coef[outputs % len(coef), np.arange(len(outputs))]
            weights = own * (2 * outputs - 1) if len(coef) == 1 else own
            bins = Bins(*self.bins_)
            tables |= rule_tables(rules, weights, bins, self.kept_columns_, self.names_)
        return tables

    def check_features(self, names: Array) -> None:
        """Refuse bad settings before any fit. `names` are all the features that there are."""
        check_settings(self)
        check_cut_points(self.cut_points, names)

    @property
    def rules_(self) -> pd.DataFrame:
        """Best z first: class, rule, feature_1, feature_2, size, share, z and weight, which is
        what meeting the rule adds to its class's log-odds."""
        tables = self.details()
        return named_rules(*(pd.DataFrame(tables.get(t)) for t in ("rule_list", "rule_conditions")))

    def __str__(self) -> str:
        if not hasattr(self, "kept_"):
            return repr(self)
        rules, passed = self.rules_, len(self.kept_)
        capped = f", the best {self._paired} were paired" if 0 < self._paired < passed else ""
        lines = [f"{passed} features passed the filter{capped}; {len(rules)} rules were kept."]
        lines += [
            f"{r['class']} if {r['rule']}  ({r['share']:.0%} of {r['size']} rows, z {r['z']:.2f})"
            for r in rules.head(20).to_dict("records")
        ]
        return "\n".join(lines + ["... and the rest in rules_"] * (len(rules) > 20))

    @property
    def _paired(self) -> int:
        return min(len(self.kept_), self.max_paired) if self.dimensions == 2 else 0

    def _mined(self, codes: Array, bins: Bins, train: Dataset) -> Rules:
        limits = self._paired, int(self.min_size), float(self.min_z)
        rules = mine(codes, bins.counts, bins.ordered, train.y, train.n_classes, *limits)
        if len(rules.label) * len(codes) > MAX_VALUES:
            raise InputError(
                f"{len(rules.label):,} rules on {len(codes):,} rows are more than "
                f"{MAX_VALUES:,} values. Lower max_paired or alpha."
            )
        return rules

    def _inputs(self, codes: Array) -> Array:
        rules = Rules(*self.inputs_)
        holds = rules.hold(codes)
        if self.dimensions:
            return holds
        return np.where(rules.masks[:, 0] == 0, codes.take(rules.features[:, 0], axis=1), holds)

    def _checked_training(self, X: ArrayLike, y: ArrayLike) -> Dataset:
        train = super()._checked_training(X, y)
        self.check_features(train.columns.names)
        return train
