"""The cells that a sweep's trials are fitting, so that a shared member is fitted once."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from threading import Lock
from typing import TypeAlias

from mmray.common.arrays import Array

Place: TypeAlias = tuple[str, int]
"""A series' key and a split, under the real labels."""


class Claims:
    """`finished` gives a series' (permutation, split) rows that the store holds. If the claims are
    lost, a cell may be fitted twice, with the same result."""

    def __init__(self, finished: Callable[[str], Iterable[Array]]) -> None:
        self._finished, self._lock = finished, Lock()
        self._held: dict[str, list[Place]] = defaultdict(list)
        self._taken: set[Place] = set()
        self._stored: set[Place] = set()
        self._looked_up: set[str] = set()

    def take(self, trial: str, wanted: list[Place]) -> tuple[Place | None, list[Place]]:
        """Give the trial the first free cell, if any. Also return the others not yet stored."""
        with self._lock:
            for key in {key for key, _ in wanted} - self._looked_up:
                self._looked_up.add(key)
                for cells in self._finished(key):
                    self._stored |= {(key, split) for split in cells[cells[:, 0] == 0, 1].tolist()}
            missing = [place for place in wanted if place not in self._stored]
            free = next((place for place in missing if place not in self._taken), None)
            if free:
                missing.remove(free)
                self._taken.add(free)
                self._held[trial].append(free)
            return free, missing

    def release(self, trial: str, stored: bool) -> None:
        """End a trial's claims: its cells are now stored, or else free for others to take."""
        with self._lock:
            held = self._held.pop(trial, [])
            self._taken.difference_update(held)
            if stored:
                self._stored.update(held)
