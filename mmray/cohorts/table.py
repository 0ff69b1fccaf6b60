"""The one form that every format is read into: a row per sample under named columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mmray.cohorts.columns.roles import column_role
from mmray.cohorts.decoding.grid import ALL, Grid, Positions
from mmray.cohorts.decoding.values import EMPTY, MISSING
from mmray.common.arrays import Array
from mmray.common.findings import Finding
from mmray.common.names import fold, match_name

_GRADE = re.compile(r"\d?\++|\+/?-|±")
GIVEN_NAME = "given_name"
"""The column of descriptions with each feature's name as the file gave it, repeats and all."""


@dataclass(frozen=True)
class Table:
    """A row per sample under named columns.

    `headers` are as the file has them, and `names` are the same made distinct.

    `facts` counts the leading columns that the format says describe samples rather than measure
    them. `id` and `label` are the columns that the format sets aside for those. `aliases` are
    the codes that columns had before they were given names. `descriptions` has what the file says
    about the features, indexed by the column's position. `logged` is set by a format that knows.
    `explained` are the values that the study's `replace` gives, which are thus no codes for gaps.
    """

    source: str
    headers: Sequence[str]
    grid: Grid
    facts: int = 0
    id: str | None = None
    label: str | None = None
    aliases: dict[str, int] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    format: str = ""
    descriptions: pd.DataFrame = field(default_factory=pd.DataFrame)
    logged: bool | None = None
    explained: Collection[str] = ()

    @cached_property
    def names(self) -> list[str]:
        names = [header or "unnamed" for header in self.headers]
        taken = set(names)
        if len(taken) < len(names):
            seen: Counter[str] = Counter()
            for position, name in enumerate(names):
                seen[name] += 1
                if seen[name] > 1:
                    while f"{name} ({seen[name]})" in taken:
                        seen[name] += 1
                    names[position] = f"{name} ({seen[name]})"
        return names

    @cached_property
    def _positions(self) -> dict[str, int]:
        return self.aliases | {name: position for position, name in enumerate(self.names)}

    @cached_property
    def roles(self) -> dict[int, str]:
        """The role of each column whose name tells one. `NR` with fractions is a metabolite."""
        roles = {at: role for at, name in enumerate(self.headers) if (role := column_role(name))}
        counting = np.array([at for at in roles if roles[at] in ("row number", "run order")], int)
        fractional = (self.grid[:200, counting].numbers % 1 > 0).sum(axis=0) > min(
            len(self), 200
        ) / 2
        return {at: role for at, role in roles.items() if at not in counting[fractional]}

    def with_role(self, *roles: str) -> list[int]:
        return [at for role in roles for at, own in self.roles.items() if own == role]

    def __len__(self) -> int:
        return self.grid.shape[0]

    def position(self, typed: str) -> int:
        """Return the column that a typed name means, or refuse it and offer the nearest."""
        if typed not in self._positions:
            typed = match_name(typed, self._positions, "column", self.source)
        return self._positions[typed]

    def called(self, column: int) -> str:
        """Return how a message refers to a column."""
        return f"column {self.names[column]!r}" if self.headers[column] else "unnamed column"

    def find(self, typed: str | None) -> int | None:
        if typed is None:
            return None
        return self._positions.get(typed, self._folded.get(fold(typed)))

    @cached_property
    def _folded(self) -> dict[str, int]:
        return {fold(name): at for name, at in reversed(self._positions.items())}

    def text(self, column: int) -> Array:
        """Return a column as typed, with "" for every kind of gap."""
        grid = self.grid[ALL, [column]]
        kinds, text = grid.kinds[:, 0], grid.text()[:, 0]
        gaps = (kinds >= EMPTY) & (kinds <= MISSING)
        if (kinds == MISSING).any() and any(map(_GRADE.fullmatch, set(text[~gaps]))):
            gaps &= ~np.isin(text, ["-", "–", "--"])  # Beside `+` or `2+`, a dash is a grade.
        return np.where(gaps, "", text)

    def described(self, columns: Array) -> pd.DataFrame:
        """Return the descriptions of some columns, indexed by their names."""
        index = pd.Index([self.names[at] for at in columns.tolist()], dtype=str)
        headers = pd.Series([self.headers[at] for at in columns.tolist()], index, dtype=str)
        if self.descriptions.empty:
            return headers.to_frame(GIVEN_NAME)
        return self.descriptions.reindex(columns).set_axis(index).assign(**{GIVEN_NAME: headers})

    def rows(self, rows: Positions) -> "Table":
        table = replace(self, grid=self.grid[rows, ALL])
        # What was worked out about the columns holds for any of the rows.
        table.__dict__.update({key: vars(self)[key] for key in vars(self).keys() - vars(table)})
        return table

    def with_facts(self, facts: "Table", rows: Array) -> "Table":
        """Return this table after the columns of `facts`, taken from its `rows` (-1 for none)."""
        grid = Grid.joined([facts.grid.with_empty_row()[rows, ALL], self.grid], axis=1)
        shift = len(facts.headers)
        return replace(
            self,
            headers=[*facts.headers, *self.headers],
            grid=grid,
            facts=self.facts + shift,
            aliases={name: at + shift for name, at in self.aliases.items()},
            descriptions=self.descriptions.set_axis(self.descriptions.index + shift),
        )

    def beside(self, other: "Table", rows: Array) -> "Table":
        """Return this table before the columns of `other`, taken from its `rows` (-1 for none)."""
        added = other.descriptions.set_axis(other.descriptions.index + len(self.headers))
        return replace(
            self,
            headers=[*self.headers, *other.headers],
            grid=Grid.joined([self.grid, other.grid.with_empty_row()[rows, ALL]], axis=1),
            descriptions=pd.concat([self.descriptions, added]),
        )

    def columns(self, positions: Sequence[int]) -> "Table":
        headers = [self.headers[position] for position in positions]
        facts = sum(position < self.facts for position in positions)
        grid = self.grid[ALL, np.array(positions, int)]
        moved = {old: new for new, old in enumerate(positions)}
        return replace(
            self,
            headers=headers,
            grid=grid,
            facts=facts,
            aliases={name: moved[at] for name, at in self.aliases.items() if at in moved},
            descriptions=self.descriptions.reindex(positions).reset_index(drop=True),
        )
