"""Synthetic training rows by SMOTE (Chawla et al. 2002), from imbalanced-learn."""

from dataclasses import dataclass

import numpy as np
from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC
from sklearn import config_context

from mmray.common.arrays import Table
from mmray.outcomes.dataset import Dataset
from mmray.study.recipe import Smote


@dataclass(frozen=True, slots=True)
class Oversampled(Dataset):
    """The first `real` rows were measured; each of the others is a group of its own."""

    real: int = 0
    neighbours: int = 0

    def table(self) -> Table:
        counts = {"rows": self.real, "synthetic": len(self.y) - self.real}
        return {k: np.array([v]) for k, v in (counts | {"neighbours": self.neighbours}).items()}


def oversample(train: Dataset, smote: Smote, seed: int) -> Oversampled:
    """Neighbours are reduced to what the smallest class allows; a class of one row is left."""
    sizes = np.bincount(train.y)
    wanted = max(sizes.max(), -(-smote.rows // np.count_nonzero(sizes)))
    targets = {k: int(wanted) for k, size in enumerate(sizes) if 1 < size < wanted}
    X, y, groups, neighbours = train.X, train.y, train.groups, 0
    if targets and np.count_nonzero(sizes) > 1:
        neighbours = int(min(smote.neighbours, sizes[list(targets)].min() - 1))
        settings = {"sampling_strategy": targets, "k_neighbors": neighbours, "random_state": seed}
        categorical = train.columns.categorical
        if categorical.all():
            sampler = SMOTEN(**settings)
        elif categorical.any():
            sampler = SMOTENC(categorical.tolist(), **settings)
        else:
            sampler = SMOTE(**settings)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            X, y = sampler.fit_resample(X, y)
    if groups is not None:
        groups = np.concatenate([groups, groups.max() + 1 + np.arange(len(y) - len(groups))])
    X = np.ascontiguousarray(X, np.float64)
    return Oversampled(X, y, train.outcome, train.columns, groups, len(train.y), neighbours)
