"""The cells that are left, and their packing into trials. Packing never changes a result."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from mmray.common.arrays import Array
from mmray.design.plan import Series, with_members

SHORTEST_PACK, LONGEST_PACK = 0.5, 15.0
"""Seconds. A trial costs some 20 ms, and a long pack at the end leaves the other workers idle."""
_WAITING, _OUT, _DONE = 0, 1, 2


@dataclass(frozen=True)
class Pack:
    """The cells of one trial, in order: for each series, rows of (permutation, split)."""

    parts: list[tuple[Series, Array]] = field(default_factory=list)
    losses: int = 0

    @property
    def size(self) -> int:
        return sum(len(cells) for _, cells in self.parts)

    def between(self, start: int, stop: int | None = None) -> "Pack":
        parts, offset = [], 0
        for series, cells in self.parts:
            end = None if stop is None else max(stop - offset, 0)
            if len(own := cells[max(start - offset, 0) : end]):
                parts.append((series, own))
            offset += len(cells)
        return replace(self, parts=parts)


class _Line:
    """One series' cells under the real labels, or those under permuted ones, which keep less and
    so cost less. `rows` are theirs in the series' `state`, (permutations + 1, splits)."""

    def __init__(self, series: Series, state: Array, permuted: bool) -> None:
        self.series, self.state, self.permuted = series, state, permuted
        self.rows = slice(1, len(state)) if permuted else slice(0, 1)
        self.kind = (series.task, series.modality, series.model, permuted)
        extra = series.purpose == "panel" or series.recipe.train_share < 1
        self.turn = 2 if permuted else int(extra)
        self.waiting = self.left = int((state[self.rows] == _WAITING).sum())


def _state(series: Series, finished: Iterable[Array]) -> Array:
    state = np.zeros((series.permutations + 1, series.splits), np.int8)
    for cells in finished:
        state[tuple(cells[(cells < state.shape).all(axis=1)].T)] = _DONE
    return state


class Backlog:
    """The cells of some series that the store lacks. An ensemble's cell waits for its members'."""

    def __init__(
        self, series: Iterable[Series], finished: Callable[[str], Iterable[Array]]
    ) -> None:
        widest: dict[str, Series] = {}
        for one in with_members(series):
            other = widest.get(one.key, one)
            splits, permutations = (
                max(one.splits, other.splits),
                max(one.permutations, other.permutations),
            )
            widest[one.key] = replace(other, splits=splits, permutations=permutations)
        self._states = {key: _state(one, finished(key)) for key, one in widest.items()}
        self._lines = {
            (key, permuted): _Line(one, self._states[key], permuted)
            for key, one in widest.items()
            for permuted in ([False, True] if one.permutations else [False])
        }
        # The real scores come first. Models of one kind stay together, so that a worker reuses
        # what it has compiled.
        self._open = sorted(
            (line for line in self._lines.values() if line.waiting),
            key=lambda line: (line.turn, -line.series.recipe.cost, line.series.recipe.estimator),
        )
        self._retries: deque[Pack] = deque()
        self._spent: dict[tuple[object, ...], tuple[float, int]] = {}
        self._paces: dict[str, float] = {}
        self.total = sum(one.cells for one in widest.values())
        self.left = sum(line.waiting for line in self._open)

    def seconds_left(self, handed_out: bool = False) -> float:
        """Return one worker's seconds for the waiting cells, and if asked those `handed_out`
        too."""
        if handed_out:
            return sum(line.left * self._cost(line) for line in self._lines.values())
        return sum(line.waiting * self._cost(line) for line in self._open)

    def next_pack(self, workers: int) -> Pack | None:
        """Packs shrink with the work that is left, so that the workers end together."""
        if self._retries:
            return self._retries.popleft()
        room = min(max(self._room(workers), SHORTEST_PACK), LONGEST_PACK)
        parts: list[tuple[Series, Array]] = []
        for line in self._open:
            if parts and line.permuted != _permuted(parts[0][1]):
                continue  # A pack's time is shared out evenly, so the two do not mix.
            if parts and (room < self._cost(line) or not _alike(parts[0][0], line.series)):
                break
            cells = self._ready(line)[: self._count(line, room)]
            if len(cells):
                line.state[tuple(cells.T)] = _OUT
                line.waiting -= len(cells)
                parts.append((line.series, cells))
                room -= len(cells) * self._cost(line)
        self._open = [line for line in self._open if line.waiting]
        return Pack(parts) if parts else None

    def finish(self, pack: Pack, seconds: float) -> None:
        """Take note of cells that are in the store, failed ones too."""
        for series, cells in pack.parts:
            line = self._lines[series.key, _permuted(cells)]
            line.state[tuple(cells.T)] = _DONE
            line.left -= len(cells)
            spent, count = self._spent.get(line.kind, (0.0, 0))
            # The past counts half, as the first cells pay for imports and compiling.
            self._spent[line.kind] = (
                spent / 2 + seconds * len(cells) / pack.size,
                count // 2 + len(cells),
            )
            if line.permuted:
                self._paces[series.recipe.estimator] = self._cost(line) / series.recipe.cost
        self.left -= pack.size

    def retry(self, pack: Pack) -> None:
        if pack.size:
            self._retries.append(pack)

    def _room(self, workers: int) -> float:
        """Half a worker's share. But an estimator that has not run yet stays in one pack if that
        is about a share or less, so that only one worker pays for loading and compiling it."""
        share = self.seconds_left() / workers
        if not self._open or self._open[0].permuted or self._open[0].kind in self._spent:
            return share / 2
        first = self._open[0].series.recipe.estimator
        own = [line for line in self._open if line.series.recipe.estimator == first]
        whole = 1.01 * sum(line.waiting * self._cost(line) for line in own)
        return whole if share / 2 < whole < 1.25 * share else share / 2

    def _cost(self, line: _Line) -> float:
        """Return a cell's measured seconds. Failing that, correct the catalogue's guess by the same
        estimator's cells, or go by the real cells."""
        recipe = line.series.recipe
        guess = self._spent.get((*line.kind[:-1], False), (recipe.cost, 1))
        if line.permuted and recipe.estimator in self._paces:
            guess = recipe.cost * self._paces[recipe.estimator], 1
        spent, count = self._spent.get(line.kind, guess)
        return max(spent / count, 1e-4)

    def _count(self, line: _Line, room: float) -> int:
        count = max(int(room / self._cost(line)), 1)
        # Until a model has been timed on this data, its cost is a guess that may be far too low.
        return count if line.kind in self._spent else min(count, max(line.series.splits, 50))

    def _ready(self, line: _Line) -> Array:
        ready = line.state[line.rows] == _WAITING
        for member in line.series.members.values():
            ready &= self._states[member.key][line.rows, : ready.shape[1]] == _DONE
        return (np.argwhere(ready) + np.array([line.rows.start, 0])).astype(np.int32)


def _permuted(cells: Array) -> bool:
    """The cells of one part come from one line, so the first speaks for all."""
    return bool(cells[0, 0])


def _alike(first: Series, other: Series) -> bool:
    one, two = first.recipe, other.recipe
    same_code = one.estimator == two.estimator or max(one.cost, two.cost) < 0.05
    return same_code and (one.cpus, one.gpus) == (two.cpus, two.gpus)
