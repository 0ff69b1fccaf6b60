"""One score per sample for each set of features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.preprocess.profile import Profile
from mmray.preprocess.step import Step


class SetScores(Step):
    """Replace the features by each set's first principal component, with a variance of 1.

    `sets` gives each set's members by name. They are standardised first, a gap counts as the
    training mean, and the score rises with most of them.
    """

    mixes_columns = True

    def __init__(self, sets: Mapping[str, Sequence[str]] | None = None) -> None:
        self.sets = sets

    def learn(self, train: Profile, columns: Columns) -> Columns:
        self.centre_, self.spread_ = train.mean, np.where(train.sd > 0, train.sd, np.inf)
        Z, place = self._standard(train.X), {name: at for at, name in enumerate(columns.names)}
        varies, members, weights = np.count_nonzero(Z, axis=0), {}, []
        for name, features in (self.sets or {"all": columns.names.tolist()}).items():
            if own := [place[one] for one in features if one in place and varies[place[one]]]:
                _, lengths, axes = np.linalg.svd(Z[:, own], full_matrices=False)
                members[name] = own
                weights.append(axes[0] * np.copysign(len(Z) ** 0.5, axes[0].sum()) / lengths[0])
        if not members:
            raise ValueError("No member of any set varies in the training rows.")
        self.members_ = np.concatenate(list(members.values()))
        self.weights_ = np.concatenate(weights)
        self.starts_ = np.cumsum([0, *map(len, weights[:-1])])
        firsts = columns.take(self.members_[self.starts_])
        return replace(firsts, names=np.array(list(members), object))

    def apply(self, X: Array) -> Array:
        weighted = self._standard(X).take(self.members_, axis=1) * self.weights_
        return np.add.reduceat(weighted, self.starts_, axis=1)

    def _standard(self, X: Array) -> Array:
        return np.nan_to_num((X - self.centre_) / self.spread_)
