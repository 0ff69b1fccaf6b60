"""One split of the rules paper's three models, as a plain scikit-learn script would do it."""

from itertools import combinations

import numpy as np
from scipy import stats
from sklearn.feature_selection import SelectFwe, chi2
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer

from mmray.common.arrays import Array

RANGES = np.array([(a, b) for a in range(10) for b in range(a, 10) if b - a < 9])
WITHIN = (RANGES[:, None, 0] >= RANGES[:, 0]) & (RANGES[:, None, 1] <= RANGES[:, 1])


def one_split(X: Array, y: Array, seed: int, published: bool) -> tuple[list[float], bool]:
    """Each model's F1, and whether any feature passed. The three share the bins and the filter."""
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=seed)
    bins = KBinsDiscretizer(10, encode="ordinal", quantile_method="inverted_cdf")
    front = make_pipeline(SimpleImputer(strategy="median"), bins)
    codes, test_codes = front.fit_transform(X), front.transform(X_test)
    kept = SelectFwe(chi2 if published else calibrated, alpha=0.05).fit(codes, y).get_support()
    if not kept.any():
        return [f1_score(y_test, np.full(len(y_test), np.bincount(y).argmax()))] * 3, False
    both, features = np.vstack([codes, test_codes])[:, kept], range(kept.sum())
    meets = (both.T[:, None] >= RANGES[:, :1]) & (both.T[:, None] <= RANGES[:, 1:])
    singles = [rule for j in features for rule in rules(meets[j], None, y)]
    pairs = [rule for a, b in combinations(features, 2) for rule in rules(meets[a], meets[b], y)]
    scores = []
    for inputs in (both, np.array(singles, float).T, np.array(singles + pairs, float).T):
        search = GridSearchCV(
            LogisticRegression(max_iter=1000),
            {"C": np.logspace(-3, 2, 6)},
            scoring="neg_brier_score",
            cv=RepeatedStratifiedKFold(n_splits=2, n_repeats=10, random_state=seed),
        )
        inputs = inputs if inputs.size else np.zeros((len(both), 1))
        scores.append(f1_score(y_test, search.fit(inputs[: len(y)], y).predict(inputs[len(y) :])))
    return scores, True


def calibrated(codes: Array, y: Array) -> tuple[Array, Array]:
    """mmray's default filter, for two classes and ten full bins."""
    counts = np.stack([(codes[y == k, :, None] == np.arange(10)).sum(axis=0) for k in (0, 1)])
    expected = counts.sum(axis=0) * np.bincount(y)[:, None, None] / len(y)
    table = ((counts - expected) ** 2 / expected).sum(axis=(0, 2))
    trend = (len(y) - 1) * (stats.zscore(y) @ stats.zscore(codes) / len(y)) ** 2
    return table, 2 * np.minimum(stats.chi2.sf(table, 9), stats.chi2.sf(trend, 1))


def rules(first: Array, second: Array | None, y: Array) -> list[Array]:
    """Which rows meet each minimised rule. `first` and `second` are (ranges, rows), training
    rows first."""
    other = np.ones((1, first.shape[1]), bool) if second is None else second
    one, two, found = first[:, : len(y)] * 1.0, other[:, : len(y)] * 1.0, []
    size = np.maximum(one @ two.T, 1)
    for label in (0, 1):
        hits, prior = (one * (y == label)) @ two.T, np.mean(y == label)
        z = np.sqrt(size) * (hits / size - prior) / np.sqrt(prior * (1 - prior))
        a, b = np.nonzero((hits >= 10) & (z >= 1.96))
        z = z[a, b]
        inside = WITHIN[np.ix_(a, a)] & WITHIN[np.ix_(b, b)] & ~np.eye(len(a), dtype=bool)
        left = ~(inside & (z >= z[:, None])).any(axis=1)
        left &= ~(inside & left[:, None] & (z[:, None] > z)).any(axis=0)
        found += list(first[a[left]] & other[b[left]])
    return found
