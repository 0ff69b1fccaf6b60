"""The place of each further table in a first study: stacked, joined, a dictionary, or none."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmray.cohorts.columns.guesses import id_candidates
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.decoding.values import TEXT
from mmray.cohorts.formats.naming import key_column
from mmray.cohorts.formats.plain import read_rows
from mmray.cohorts.inspection.blocks import plain_name
from mmray.cohorts.inspection.tables import Found
from mmray.cohorts.samples.ids import count_shared
from mmray.common.errors import InputError
from mmray.common.names import fold, listed
from mmray.study.cohort import TableSpec


class Placing:
    """Relates tables to the `main` one, which has the `label`.

    `stacks` are lists of tables to stack, the main one's first; the others join it on the column
    `id`. `dictionaries` describe the features. `unplaced` has the entry of each table that fits
    nowhere, with the reason. `remarks` say all that is not plain.
    """

    def __init__(self, main: Found, label: str | None, id: str | None) -> None:
        self.main, self.label, self.id = main, label, id
        self.stacks = [[main]]
        self.dictionaries: list[dict[str, Any]] = []
        self.unplaced: list[tuple[dict[str, Any], str]] = []
        self.remarks: list[str] = []

    def place(self, others: Sequence[Found], unread: Sequence[dict[str, Any]]) -> None:
        """`unread` are the entries of tables that could not be read without the main one's ids."""
        self.stacks[0] += filter(self._is_more_of_main, others)
        rest = []
        for entry in [*(own.entry for own in others if own not in self.stacks[0]), *unread]:
            try:
                self._add(self._joined(entry))
            except InputError as error:
                rest.append((entry, str(error)))
        for entry, reason in rest:
            source = Source(TableSpec.model_validate(entry), Path(), {})
            if self._is_dictionary(source):
                self.dictionaries.append(entry)
                self.remarks.append(f"{source.title} describes the features.")
            else:
                self.unplaced.append((entry, reason))
                self.remarks.append(reason)

    def _is_more_of_main(self, own: Found) -> bool:
        """Return whether a table has further samples under the same columns, label and all."""
        main = self.main
        ours, theirs = (table.find(self.label) for table in (main.table, own.table))
        if ours is None or theirs is None:
            return False
        if not own.has_columns_of(main) and (own.measures or main.measures):
            return False
        if not any(count_shared([own.ids], main.ids)):
            return True
        rows = own.rows_of(main.ids)
        labels = main.table.text(ours)[rows >= 0], own.table.text(theirs)[rows[rows >= 0]]
        agreement = np.mean([fold(one) == fold(other) for one, other in zip(*labels, strict=True)])
        if agreement > 0.9 or own.repeats(main):
            return False
        own.entry["id_prefix"] = f"{plain_name(own.stem)}_"  # Other people, numbered alike.
        return True

    def _joined(self, entry: dict[str, Any]) -> Found:
        """Return a table as it is read beside the main one, or refuse it if few ids match."""
        main = self.main
        usual = np.concatenate([part.ids for part in self.stacks[0]])
        others = []  # A patients' table may have the laboratory's codes beside its own ids.
        if self.id is None and len(self.stacks[0]) == 1:
            others = [at for at in id_candidates(main.table) if at in main.table.roles]
            others += np.flatnonzero(main.table.grid[:1, :50].kinds[0] == TEXT).tolist()
        for column in dict.fromkeys([main.id_column or 0, *others]):
            ids = usual if column == main.id_column else main.table.text(column)
            if ids is not usual and len(set(ids)) < len(ids):
                continue
            own, name = Found.read(entry, [], ids.tolist()), main.table.names[column]
            if own.join_on(ids, name):
                main.id_column, self.id = column, self.id or name
                return own
        raise InputError(
            f"{own.table.source} is left out: it shares few ids with {main.table.source} "
            f"({listed(own.ids[:2])} against {listed(usual[:2])})."
        )

    def _add(self, own: Found) -> None:
        for stack in self.stacks:
            others = not any(count_shared((part.ids for part in stack), own.ids))
            if others and own.has_columns_of(stack[0]):
                stack.append(own)
                return
            if own.repeats(stack[0]):
                message = f"it has the measurements of {stack[0].table.source} again"
                self.remarks.append(f"{own.table.source} is left out: {message}.")
                return
        self.stacks.append([own])

    def _is_dictionary(self, source: Source) -> bool:
        tables = [stack[0].table for stack in self.stacks]
        names = {fold(name) for table in tables for name in (*table.headers, *table.aliases)}
        try:
            lookup = read_rows(source)
        except InputError:
            return False
        return 2 * key_column(lookup, names)[1] > min(len(lookup), len(names))
