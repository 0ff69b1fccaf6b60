"""A study's preprocessing of all blocks: each block's own steps, then the joint ones."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from mmray.common.arrays import Array, Columns
from mmray.common.imports import resolve
from mmray.preprocess.categories import Categories
from mmray.preprocess.missing import Complete, DropMissing
from mmray.preprocess.profile import Profile
from mmray.preprocess.step import Step
from mmray.study.steps import ALL_BLOCKS, STEPS, StepSpec, step_parts

_FEATURE_KINDS = ("metabolomics", "clinical")


@dataclass
class Preprocessor:
    """Fitted preprocessing: `apply` gives finite values, whose columns are `columns`."""

    branches: list[tuple[Array | None, list[Step]]]
    order: Array | None
    joint: list[Step]
    columns: Columns

    def apply(self, X: Array) -> Array:
        parts = [_applied(steps, _taken(X, positions)) for positions, steps in self.branches]
        return _applied(self.joint, _taken(_side_by_side(parts), self.order))


@dataclass
class _Branch:
    """The numbers, or the categories, of one block."""

    positions: Array | None
    columns: Columns
    steps: list[Step]


class Preprocessing:
    """Steps laid out over some columns once, to be fitted on many sets of training rows.

    `steps` is keyed by a block's name or, failing that, its kind. `logged` says which blocks are
    logarithms already.
    """

    def __init__(
        self,
        steps: Mapping[str, Sequence[StepSpec]],
        columns: Columns,
        logged: Mapping[str, bool] | None = None,
        indicators: bool = True,
    ) -> None:
        self._branches = []
        for block in dict.fromkeys(columns.blocks):
            in_block = columns.blocks == block
            kind = columns.kinds[in_block.argmax()]
            own = _built(steps.get(block, steps.get(kind, ())))
            numbers = [step.for_logged() for step in own] if (logged or {}).get(block) else own
            for_categories = _for_categories(own, indicators) if kind in _FEATURE_KINDS else []
            for chosen, chain in (
                (in_block & ~columns.categorical, [step for step in numbers if step is not None]),
                (in_block & columns.categorical, for_categories),
            ):
                if chosen.any():
                    positions = np.flatnonzero(chosen)
                    whole = None if chosen.all() else positions
                    self._branches.append(_Branch(whole, columns.take(positions), chain))
        self._joint = _built(steps.get(ALL_BLOCKS, ()))
        if not np.isin(columns.kinds, _FEATURE_KINDS).all():
            self._joint.append(KeepFeatures())
        self._joint.append(Complete())

    @property
    def layout(self) -> list[list[tuple[str, Mapping[str, object]]]]:
        """Each chain's steps with their settings, to tell whether two do the same."""
        return [[(type(step).__name__, vars(step)) for step in chain] for chain in self._chains]

    @property
    def _chains(self) -> list[list[Step]]:
        return [*(branch.steps for branch in self._branches), self._joint]

    def narrowed(self, features: Array) -> Self:
        """Return the preprocessing of these features alone, or of all if a step mixes columns."""
        if any(step.mixes_columns for chain in self._chains for step in chain):
            return self
        narrow = copy(self)
        narrow._branches = []
        for branch in self._branches:
            if len(own := np.flatnonzero(np.isin(branch.columns.sources, features))):
                positions = own if branch.positions is None else branch.positions[own]
                narrow._branches.append(_Branch(positions, branch.columns.take(own), branch.steps))
        return narrow

    def learn(self, X: Array) -> tuple[Preprocessor, Array]:
        """The fitted preprocessing, and the training rows `X` after it."""
        branches, parts, described = [], [], []
        for branch in self._branches:
            values = _taken(X, branch.positions)
            steps, values, columns = _learned(branch.steps, values, branch.columns)
            branches.append((branch.positions, steps))
            parts.append(values)
            described.append(columns)
        order = None
        if len(parts) > 1:
            # The networks depend on the order of the features, so categories go back in place.
            columns = Columns.joined(described)
            order = np.argsort(columns.sources, kind="stable")
            columns = columns.take(order)
        joint, X, columns = _learned(self._joint, _taken(_side_by_side(parts), order), columns)
        if not len(columns):
            raise ValueError("No feature is left: all are constant or missing in training rows.")
        return Preprocessor(branches, order, joint, columns), X


class KeepFeatures(Step):
    """Drop the covariate and batch columns, which only preprocessing may read."""

    def learn(self, train: Profile, columns: Columns) -> Columns:
        self.kept_ = np.flatnonzero((columns.kinds != "covariate") & (columns.kinds != "batch"))
        return columns.take(self.kept_)

    def apply(self, X: Array) -> Array:
        return X.take(self.kept_, axis=1)


def _built(specs: Sequence[StepSpec]) -> list[Step]:
    steps = []
    for name, parameters in map(step_parts, specs):
        path, fixed = STEPS[name]
        steps.append(resolve(path)(**fixed | parameters))
    return steps


def _for_categories(steps: list[Step], indicators: bool) -> list[Step]:
    filters = [DropMissing(step.share) for step in steps if isinstance(step, DropMissing)]
    scalers = [step for step in steps if indicators and step.suits_indicators]
    return [*filters, Categories(indicators), *scalers]


def _learned(unfitted: list[Step], X: Array, columns: Columns) -> tuple[list[Step], Array, Columns]:
    steps, train = [], Profile(X)
    for template in unfitted:
        step = object.__new__(type(template))  # `copy` would cost as much as the fit.
        step.__dict__ = dict(vars(template))
        columns = step.learn(train, columns)
        if (X := step.apply(train.X)) is not train.X:
            train = Profile(X)
        steps.append(step)
    return steps, train.X, columns


def _applied(steps: list[Step], X: Array) -> Array:
    for step in steps:
        X = step.apply(X)
    return X


def _taken(X: Array, positions: Array | None) -> Array:
    return X if positions is None else X.take(positions, axis=1)


def _side_by_side(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.hstack(parts)
