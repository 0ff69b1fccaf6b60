"""Checking against the values whether the rows of a supposed group are alike."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.design.detection.clues import Clues
from mmray.stats.arrays import less_means_by, numbered, standardised
from mmray.stats.likeness import alike_clusters, chance_spread, directions, likeness_within

FEWEST_SETS, LARGEST_SET, _LARGEST_GROUP = 8, 12, 30
_LEAST_Z = 4.5


class Grouping(NamedTuple):
    """Rows that share a code belong together. `source` says why, and `column` where it is told.

    `weight` ranks candidates that fit alike, so that the plainest reason is given.
    """

    codes: Array
    source: str
    column: str | None = None
    weight: float = 1.0


class Judge:
    """Checks groupings against the values.

    Damping the strongest components also hides a few people with many rows each, so those are
    judged without it.
    """

    def __init__(self, clues: Clues) -> None:
        self._targets, self._order = clues.targets, clues.order
        self._damped, self._plain = (
            directions(clues.profiles, clues.classes, damped) for damped in (True, False)
        )
        self._spreads = chance_spread(self._damped), chance_spread(self._plain)

    @classmethod
    def of(cls, clues: Clues) -> "Judge | None":
        """Return None if there are too few values to judge by."""
        rows, features = clues.profiles.shape
        return cls(clues) if rows >= 8 and features >= 2 else None

    def unmarked(self) -> Iterator[Grouping]:
        """Yield the clusters of rows that are far more alike than the rest, if there are any."""
        clusters = alike_clusters(self._damped)
        if clusters is None and len(self._order) <= 400:
            clusters = alike_clusters(self._plain)
        if clusters is not None:
            yield Grouping(clusters, "rows that are far more alike than the rest", weight=0.85)

    def neighbours_are_alike(self) -> bool:
        """Return whether consecutive ids share both their outcome and their values."""
        D, targets = self._damped[self._order], standardised(self._targets[self._order])
        least = max(0.1, 6 * self._spreads[0] / np.sqrt(len(D)))
        alike = np.vecdot(D[1:], D[:-1]).mean() >= least
        return bool(alike and np.mean(targets[1:] * targets[:-1]) > 1 / 3)

    def _keeps_outcome(self, codes: Array) -> bool:
        """Return whether at least a third of the outcome's variance lies between the groups."""
        within = less_means_by(self._targets, codes)
        usual = self._targets.var(axis=0).sum() * (len(codes) - codes.max() - 1)
        return bool(np.sum(within**2) <= 2 / 3 * usual)

    def evidence(self, candidate: Grouping, groups: Array) -> float:
        """Return how clearly the rows that a candidate would join are alike; 0 if they are not."""
        counts = np.bincount(codes := numbered(candidate.codes, 0))
        sets = counts[counts > 1]
        size = sets.sum() / max(len(sets), 1)
        if not size or size > _LARGEST_GROUP or len(counts) < (4 if size <= LARGEST_SET else 6):
            return 0.0
        pure, large = self._keeps_outcome(codes), bool(size > 6)
        if large and not pure:
            return 0.0
        D = self._plain if large else self._damped
        # The pairs between two groups that are known already say little more than one of them.
        spread = self._spreads[large] * len(D) / (groups.max() + 1)
        mean, z = likeness_within(D, codes, groups, spread)
        # Drift makes neighbours alike too, but also across the borders of the supposed groups.
        a, b = self._order[:-1], self._order[1:]
        across = (codes[a] != codes[b]) & (groups[a] != groups[b])
        neighbours = np.vecdot(D[a[across]], D[b[across]]).sum() / max(across.sum(), 1)
        least = 0.25 if large or len(counts) < FEWEST_SETS else 0.08 if pure else 0.12
        holds = z >= _LEAST_Z and mean >= max(least, 2.5 * neighbours)
        return z * candidate.weight if holds else 0.0
