"""Bin, filter, mine, and regress on what was found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mmray.dataset import Array, Columns, Dataset, Table
from mmray.errors import InputError, suggest
from mmray.models.base import Classifier
from mmray.models.members.linear import Logistic
from mmray.models.rules.binning import MAX_BINS, Bins
from mmray.models.rules.miner import Rules, mine
from mmray.models.rules.penalty import brier_scores, halves
from mmray.models.rules.screening import chi_squared
from mmray.models.rules.wording import named_rules, rule_tables

MAX_PAIRED = 300
MAX_VALUES = 100_000_000
"""Training rows times rules: the size of the regression's matrix."""


class RuleClassifier(Classifier):
    """L2 logistic regression on every range of one or two features that is rich in one class.

    Features are cut into `bins` quantile bins, or at `cut_points` (a list per feature name), and
    kept if a chi-squared test passes at `alpha` with Bonferroni's correction. A rule needs
    `min_size` rows of its class and a z of `min_z`. `dimensions` is the most features in a rule;
    with 0 the regression reads the bin numbers themselves. Pairs are formed among the
    `max_paired` features that pass most clearly. C is the one of `Cs` that does best in ten runs
    of 2-fold cross-validation. If nothing is kept, the model predicts the class shares.

    A DataFrame's text columns are categories. Once fitted, `rules_` is a table of the rules, and
    `print(model)` lists the best.
    """

    reads_categories: ClassVar[bool] = True

    def __init__(
        self,
        dimensions: int = 2,
        *,
        bins: int = 10,
        cut_points: Mapping[str, Sequence[float]] | None = None,
        alpha: float = 0.05,
        filter_test: Literal["calibrated", "published"] = "calibrated",
        min_size: int = 10,
        min_z: float = 1.96,
        max_paired: int = 30,
        Cs: Sequence[float] = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0),
        random_state: int | None = None,
    ) -> None:
        self.dimensions = dimensions
        self.bins = bins
        self.cut_points = cut_points
        self.alpha = alpha
        self.filter_test = filter_test
        self.min_size = min_size
        self.min_z = min_z
        self.max_paired = max_paired
        self.Cs = Cs
        self.random_state = random_state

    def learn(self, train: Dataset) -> Self:
        self._check_settings()
        bins = Bins.learn(train, self.bins, self.cut_points or {})
        codes, published = bins.codes(train.X), self.filter_test == "published"
        self.p_values_, table = chi_squared(
            codes, bins.ordered, train.y, train.n_classes, published
        )
        passed = np.flatnonzero(self.p_values_ * len(table) <= self.alpha)
        self.kept_ = kept = passed[np.lexsort((-table[passed], self.p_values_[passed]))]
        self.prior_ = np.bincount(train.y, minlength=train.n_classes) / len(train.y)
        self.names_, self.kept_columns_ = train.classes, train.columns.take(kept)
        self.bins_ = self.inputs_ = self.regression_ = None
        if not len(kept):
            return self
        given = np.array([name in (self.cut_points or {}) for name in self.kept_columns_.names])
        bins, codes = bins.take(kept).rounded(train.X.take(kept, 1), given), codes.take(kept, 1)
        rules = self._mined(codes, bins, train) if self.dimensions else _plain_inputs(bins)
        self.bins_, self.inputs_ = tuple(bins), tuple(rules)
        if len(rules.label):
            inputs = replace(train, X=self._inputs(codes))
            Cs, rng = sorted(self.Cs), np.random.default_rng(self.random_state)
            errors = brier_scores(inputs, Cs, halves(train, rng)) if len(Cs) > 1 else np.zeros(1)
            self.regression_ = Logistic(Cs[errors.argmin()]).learn(inputs)
        return self

    def probabilities(self, X: Array) -> Array:
        if self.regression_ is None:
            return np.tile(self.prior_, (len(X), 1))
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

    def details(self) -> dict[str, Table]:
        fitted = self.regression_ is not None
        fit = {
            "passed": len(self.kept_),
            "paired": self._paired,
            "complexity": len(self.inputs_[0]) if fitted else 0,
            "C": float(self.regression_.C) if fitted else np.nan,
        }
        tables = {
            "rule_fits": {name: np.array([value]) for name, value in fit.items()},
            "rule_filter": {
                "feature": self.kept_columns_.names.astype(str),
                "p_value": self.p_values_[self.kept_],
            },
        }
        if fitted and self.dimensions:
            rules, coef = Rules(*self.inputs_), self.regression_.coef_
            outputs = (self.prior_ > 0).cumsum()[rules.label] - 1
            own = coef[outputs % len(coef), np.arange(len(outputs))]
            weights = own * (2 * outputs - 1) if len(coef) == 1 else own
            bins = Bins(*self.bins_)
            tables |= rule_tables(rules, weights, bins, self.kept_columns_, self.names_)
        return tables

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

    def _check_settings(self) -> None:
        for name, holds, rule in _SETTINGS:
            if not holds(value := getattr(self, name)):
                raise InputError(f"RuleClassifier: {name} must be {rule}, not {value!r}.")

    def _checked_training(self, X: ArrayLike, y: ArrayLike) -> Dataset:
        text = X.select_dtypes(exclude=["number", "bool"]) if isinstance(X, pd.DataFrame) else {}
        self.levels_ = {name: tuple(sorted(set(map(str, text[name].dropna())))) for name in text}
        train = super()._checked_training(self._numbered(X), y)
        names = train.columns.names
        for name in (self.cut_points or {}).keys() - set(names):
            raise InputError(f"cut_points names no feature {name!r}. {suggest(name, names)}")
        levels = [self.levels_.get(name) for name in X] if self.levels_ else None  # type: ignore[union-attr]
        return replace(train, columns=Columns.of(list(names), levels=levels))

    def _checked(self, X: ArrayLike) -> Array:
        return super()._checked(self._numbered(X))

    def _numbered(self, X: Any) -> ArrayLike:
        """Categories as positions among their training levels; -1 for any other level."""
        if not getattr(self, "levels_", None):
            return X
        if not isinstance(X, pd.DataFrame):
            raise InputError("The model was fitted with categories, so X must be a DataFrame.")
        X = X.copy()
        for name in self.levels_.keys() & set(X):
            codes = pd.Index(self.levels_[name]).get_indexer(X[name].astype(str))
            X[name] = np.where(X[name].isna(), np.nan, codes)
        return X


def _plain_inputs(bins: Bins) -> Rules:
    """In the form of rules: a number's bin (mask 0), and an indicator for each level's bin."""
    inputs = [
        (j, mask)
        for j, (count, ordered) in enumerate(zip(bins.counts, bins.ordered, strict=True))
        for mask in ([0] if ordered else 1 << np.arange(count == 2, count))
    ]
    features, masks = np.array(inputs).T[:, :, None].repeat(2, axis=2)
    nothing = np.zeros(len(inputs), int)
    return Rules(nothing, features, masks, nothing, nothing, nothing)


def _whole(low: int, high: float) -> Any:
    return lambda value: isinstance(value, Integral) and low <= int(value) <= high


def _positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf


_SETTINGS = (
    ("dimensions", _whole(0, 2), "0, 1 or 2"),
    ("bins", _whole(2, MAX_BINS), f"from 2 to {MAX_BINS}"),
    ("cut_points", lambda v: v is None or isinstance(v, Mapping), "a list for each feature name"),
    ("alpha", _positive, "above 0"),
    ("filter_test", ("calibrated", "published").__contains__, "'calibrated' or 'published'"),
    ("min_size", _whole(1, np.inf), "a whole number, 1 or more"),
    ("min_z", _positive, "above 0"),
    ("max_paired", _whole(2, MAX_PAIRED), f"from 2 to {MAX_PAIRED}"),
    ("Cs", lambda v: np.iterable(v) and len(v) and all(map(_positive, v)), "numbers above 0"),
)
