"""Selection and reading of a block's features from the columns of a table."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mmray.cohorts.columns.doubts import (
    LABEL_COPY,
    OUTCOME,
    doubts_by_name,
    number_doubts,
    word_doubts,
)
from mmray.cohorts.columns.scale import looks_logged, not_logarithms, zeros_are_gaps
from mmray.cohorts.columns.types import fill_limits, frame_of, refuse_unreadable, worded
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.decoding.values import ABOVE, BELOW
from mmray.cohorts.table import Table
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import counted, listed
from mmray.study.cohort import BlockSpec, Span

_NOT_LOGGED = "no logarithm, unlike the rest"


def spanned(table: Table, spans: Iterable[Span]) -> list[int]:
    columns: list[int] = []
    for span in spans:
        first = table.position(span.first)
        last = first if span.last is None else table.position(span.last)
        if last < first:
            raise InputError(
                f"{span.last!r} is before {span.first!r} in {table.source}: swap them."
            )
        columns += range(first, last + 1)
    return list(dict.fromkeys(columns))


@dataclass
class Features:
    """Reads one block from the rows of `table` that are used, given in the cohort's order.

    A column that the study names is used whatever it looks like. One that comes with a range or
    with the rest of the table is left out, with a finding, if it does not look like a feature.
    """

    name: str
    spec: BlockSpec
    table: Table
    labels: Array
    rows_in_file: int
    findings: list[Finding] = field(default_factory=list)
    logged: bool = False
    zeros_are_gaps: bool = False
    levels: dict[str, pd.Series] = field(default_factory=dict)
    """Each feature's QC and blank levels, under the names in `descriptions.LEVELS`."""

    def read(self, candidates: Iterable[int], index: pd.Index) -> tuple[Array, pd.DataFrame]:
        """Return the columns that are used, and their values."""
        table, clinical = self.table, self.spec.kind == "clinical"
        declared = {table.position(name) for name in self.spec.categorical}
        named = declared | {table.position(s.first) for s in self.spec.columns if s.last is None}
        doubts = doubts_by_name(table, clinical)
        candidates = list(candidates)
        columns = np.array([at for at in candidates if at in named or at not in doubts], int)

        grid = table.grid[ALL, columns]
        numbers, kinds = grid.numbers, grid.kinds
        words = worded(table, columns, kinds) | np.isin(columns, list(declared))
        doubts = self._doubts(columns, numbers, words)
        self._report({at: doubts[at] for at in candidates if at in doubts}, named)
        used = ~np.isin(columns, [at for at in doubts if at not in named])
        if not used.all():
            columns, numbers, kinds, words = (
                columns[used],
                numbers[:, used],
                kinds[:, used],
                words[used],
            )
        self._refuse_unusable(columns, words)
        if words.any():
            numbers[:, words], kinds[:, words] = np.nan, 0
        refuse_unreadable(table, columns, numbers, kinds)
        if (strays := self._tell_scale(columns, numbers, named)).any():
            columns, words = columns[~strays], words[~strays]
            numbers, kinds = numbers[:, ~strays], kinds[:, ~strays]
        self._fill_limits(numbers, kinds)
        self._note_names(columns)
        if not clinical:
            self._note_codes(columns, numbers, named)
        return columns, frame_of(table, columns, numbers, columns[words], index)

    def usable(self, columns: Array) -> list[int]:
        """Return those of some columns that `read` would use without their being named."""
        grid = self.table.grid[ALL, columns]
        doubts = self._doubts(columns, grid.numbers, worded(self.table, columns, grid.kinds))
        return [at for at in columns.tolist() if at not in doubts]

    def _doubts(self, columns: Array, numbers: Array, words: Array) -> dict[int, str]:
        table, clinical = self.table, self.spec.kind == "clinical"
        doubts = number_doubts(table, columns, numbers, self.labels, self.rows_in_file)
        doubts |= word_doubts(table, columns[words], self.labels, clinical)
        return doubts | doubts_by_name(table, clinical)

    def _report(self, doubts: dict[int, str], named: set[int]) -> None:
        for why in sorted(set(doubts.values())):
            alike = [at for at in doubts if doubts[at] == why]
            if names := [self.table.names[at] for at in alike if at not in named]:
                clinical = why in ("text", "clinical", OUTCOME, _NOT_LOGGED)
                advice = "a clinical block's" if clinical else "its"
                message = (
                    f"Not used in {self.name!r}, as {why}: {listed(names, 12)}. To use a column, "
                    f"list it in {advice} `columns`."
                )
                found = Finding("column_left_out", ", ".join(names[:12]), message)
                self.findings.append(
                    found._replace(level="warning") if why == LABEL_COPY else found
                )
            for name in (self.table.names[at] for at in alike if at in named):
                if why not in ("clinical", OUTCOME, "the same in every row"):
                    message = f"{name!r} is used as the study asks, but it looks like {why}."
                    self.findings.append(Finding("doubtful_feature", name, message, "warning"))

    def _refuse_unusable(self, columns: Array, words: Array) -> None:
        if not columns.size:
            notes = " ".join(finding.message for finding in self.findings)
            raise InputError(
                f"No column of {self.table.source} is left for the block {self.name!r}. {notes}"
            )
        if words.any() and self.spec.kind != "clinical":
            raise InputError(
                f"{self.table.names[columns[words][0]]!r} of {self.table.source} holds categories. "
                f"Move it from {self.name!r} to a block with `kind: clinical`."
            )

    def _tell_scale(self, columns: Array, numbers: Array, named: set[int]) -> Array:
        """Set `logged`, and return the columns that cannot be logarithms as the rest are."""
        stated = self.table.logged if self.spec.logged is None else self.spec.logged
        if self.spec.kind == "clinical":
            self.logged = bool(self.spec.logged)
            return np.zeros(len(columns), bool)
        self.logged = looks_logged(numbers) if stated is None else stated
        if self.logged and self.spec.logged is None:
            self._note(
                "already_logged",
                f"The values of {self.name} {'are' if stated else 'look like'} logarithms, so they "
                "were neither normalised nor logged again. If they are amounts, set `logged: "
                "false` in the block.",
            )
        if not self.logged:
            return np.zeros(len(columns), bool)
        strays = not_logarithms(numbers)
        self._report(dict.fromkeys(columns[strays].tolist(), _NOT_LOGGED), named)
        return strays & ~np.isin(columns, list(named))

    def _fill_limits(self, numbers: Array, kinds: Array) -> None:
        """Give values below detection, zeros for gaps and values above the range their meaning."""
        if count := int(np.count_nonzero(kinds == BELOW)):
            meaning = "missing, since the block is logged" if self.logged else "0"
            told = f"{counted(count, 'cell')} of {self.name!r} below detection, read as {meaning}."
            self._note("below_detection", told)
        measured = np.where(kinds == BELOW, np.nan, numbers) if self.logged and count else numbers
        self.zeros_are_gaps = self.spec.zeros == "gaps" or (
            self.spec.zeros is None and self.logged and zeros_are_gaps(measured)
        )
        if self.zeros_are_gaps:
            self._note(
                "zeros_as_gaps",
                f"{counted(int(np.sum(measured == 0)), 'zero')} in {self.name!r} read as missing. "
                "If zeros are measurements, set `zeros: values` in the block.",
            )
        fill_limits(numbers, kinds, self.logged, self.zeros_are_gaps)
        if count := int(np.count_nonzero(kinds == ABOVE)):
            told = f"{counted(count, 'cell')} of {self.name!r} above the range of quantification"
            self._note("above_range", f"{told}, read as the feature's highest value.")

    def _note(self, code: str, message: str) -> None:
        self.findings.append(Finding(code, self.name, message))

    def _note_names(self, columns: Array) -> None:
        names, headers = self.table.names, self.table.headers
        if changed := [names[at] for at in columns.tolist() if names[at] != headers[at]]:
            message = (
                f"{counted(len(changed), 'feature')} of {self.name!r} had a repeated name or none, "
                f"and became {listed(changed)}."
            )
            self.findings.append(Finding("feature_renamed", self.name, message))

    def _note_codes(self, columns: Array, numbers: Array, named: set[int]) -> None:
        def small(values: Array) -> Array:
            return np.asarray((np.isin(values, range(10)) | np.isnan(values)).all(axis=0))

        coded = small(numbers[:8])
        coded[coded] = small(numbers[:, coded]) & (numbers[:, coded] > 0).any(axis=0)
        names = [self.table.names[at] for at in columns[coded].tolist() if at not in named]
        if 0 < len(names) < len(columns) / 2:
            message = (
                f"Used in {self.name!r}, but with only small whole numbers, as codes have: "
                f"{listed(names, 12)}. If not measurements, make them clinical or `ignore` them."
            )
            self.findings.append(
                Finding("doubtful_feature", ", ".join(names[:12]), message, "warning")
            )
