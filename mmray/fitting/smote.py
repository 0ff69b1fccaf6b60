"""Synthetic training rows by SMOTE (Chawla et al. 2002), as imbalanced-learn makes them."""

from dataclasses import dataclass

import numpy as np
from sklearn import config_context

from mmray.common.arrays import Array, ArrayTable
from mmray.models.members.simple import nearest_rows
from mmray.outcomes.dataset import Dataset
from mmray.study.recipe import Smote


@dataclass(frozen=True, slots=True)
class Oversampled(Dataset):
    """The first `real` rows were measured; each of the others is a group of its own."""

    real: int = 0
    neighbours: int = 0

    def table(self) -> ArrayTable:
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
        grow = _with_categories if train.columns.categorical.any() else _of_numbers
        X, y = grow(train, targets, neighbours, seed)
    if groups is not None:
        groups = np.concatenate([groups, groups.max() + 1 + np.arange(len(y) - len(groups))])
    X = np.ascontiguousarray(X, np.float64)
    return Oversampled(X, y, train.outcome, train.columns, groups, len(train.y), neighbours)


def _with_categories(
    train: Dataset, targets: dict[int, int], neighbours: int, seed: int
) -> tuple[Array, Array]:
    from imblearn.over_sampling import SMOTEN, SMOTENC

    settings = {"sampling_strategy": targets, "k_neighbors": neighbours, "random_state": seed}
    categorical = train.columns.categorical
    sampler = SMOTEN(**settings) if categorical.all() else SMOTENC(categorical.tolist(), **settings)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return sampler.fit_resample(train.X, train.y)


def _of_numbers(
    train: Dataset, targets: dict[int, int], neighbours: int, seed: int
) -> tuple[Array, Array]:
    """Return the rows of imbalanced-learn's `SMOTE`, whose checks cost more than a small fit."""
    rows, labels = [train.X], [train.y]
    for k, wanted in targets.items():
        own, rng = train.X[train.y == k], np.random.RandomState(seed)
        drawn = rng.randint(len(own) * neighbours, size=wanted - len(own))
        start, nth = np.divmod(drawn, neighbours)
        end = nearest_rows(own, own, neighbours + 1)[0][start, nth + 1]
        rows.append(own[start] + rng.uniform(size=(len(drawn), 1)) * (own[end] - own[start]))
        labels.append(np.full(len(drawn), k))
    return np.vstack(rows), np.concatenate(labels)
