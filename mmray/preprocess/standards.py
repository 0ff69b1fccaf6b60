"""Normalisation by internal standards, one for each class of compound."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.common.errors import InputError, suggest
from mmray.preprocess.profile import Profile, medians
from mmray.preprocess.step import Step


@dataclass(eq=False, repr=False)
class InternalStandards(Step):
    """Divide each feature by its class's standard, and drop the standards.

    `standards` maps a class to its standard's column. A feature is in the longest class that its
    name starts with, where no letter follows: `PC(34:1)` is in `PC` and `PCA` is not. A feature in
    no class is divided by `others`. Where a sample lacks a standard, its training median stands in.
    """

    mixes_columns = True

    standards: Mapping[str, str] | None = None
    others: str | None = None
    logged: bool = False

    def learn(self, train: Profile, columns: Columns) -> Columns:
        if not isinstance(by_class := self.standards or {}, Mapping):
            raise InputError(f"standards must be written {{class: column}}, not {by_class!r}.")
        names = [*dict.fromkeys([*by_class.values(), *([self.others] if self.others else [])])]
        self.positions_ = np.array([_position(name, columns) for name in names], int)
        self.kept_ = np.delete(np.arange(len(columns)), self.positions_)
        features = columns.names[self.kept_].astype(str)
        self.divisors_ = np.full(len(features), names.index(self.others) if self.others else -1)
        for compounds in sorted(by_class, key=len):
            members = [
                j
                for j in np.flatnonzero(np.strings.startswith(features, compounds))
                if not features[j].removeprefix(compounds)[:1].isalpha()
            ]
            if not members:
                raise InputError(f"No feature's name starts with the class {compounds!r}.")
            self.divisors_[members] = names.index(by_class[compounds])
        if len(lacking := features[self.divisors_ < 0].tolist()):
            raise InputError(
                f"{lacking[0]!r} and {len(lacking) - 1} more have no internal standard. "
                "Add their classes to `standards`, or name a standard for all `others`."
            )
        measured = self._measured(train.X)
        if (unseen := np.isnan(measured).all(axis=0)).any():
            raise InputError(f"The standard {names[unseen.argmax()]!r} has no training value.")
        self.typical_ = medians(measured)
        return columns.take(self.kept_)

    def apply(self, X: Array) -> Array:
        measured, features = self._measured(X), X.take(self.kept_, axis=1)
        divisors = np.where(np.isnan(measured), self.typical_, measured)[:, self.divisors_]
        return features - divisors if self.logged else features / divisors

    def for_logged(self) -> Step:
        return InternalStandards(self.standards, self.others, logged=True)

    def _measured(self, X: Array) -> Array:
        values = X.take(self.positions_, axis=1)
        return values if self.logged else np.where(values > 0, values, np.nan)


def _position(standard: str, columns: Columns) -> int:
    if not (found := columns.names == standard).any():
        hint = suggest(standard, columns.names)
        raise InputError(f"The standard {standard!r} is not in the block. {hint}")
    return int(found.argmax())
