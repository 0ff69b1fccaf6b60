"""The multimodal paper's tests, which take splits to be independent. For comparison only."""

import numpy as np
from scipy import stats

from mmray.common.arrays import Array

_SHUFFLES = 200


def rank_shuffle_p(ranks: Array) -> Array:
    """A p-value per feature of (splits, features), from shuffling the ranks within each split."""
    rng, logs = np.random.default_rng(0), np.log(ranks)
    null = np.sort(sum(rng.choice(split, _SHUFFLES * max(len(split), 100)) for split in logs))
    return (null.searchsorted(logs.sum(axis=0) + 1e-9) + 1) / (len(null) + 1)


def wilcoxon_p(differences: Array) -> float:
    """The signed-rank test of one difference per split."""
    changed = differences[np.abs(differences) > 1e-12]
    method = "exact" if len(changed) <= 50 else "asymptotic"
    return float(stats.wilcoxon(changed, method=method).pvalue) if len(changed) else 1.0
