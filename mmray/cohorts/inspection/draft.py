"""A first study for some files. `inspect` shows it, and `run` runs it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mmray.cohorts.annotating import key_column
from mmray.cohorts.columns.classes import FEWEST_PER_CLASS
from mmray.cohorts.columns.features import spanned
from mmray.cohorts.columns.guesses import id_candidates, label_rank, likely_labels
from mmray.cohorts.columns.types import UnreadableColumn
from mmray.cohorts.decoding.file import open_file
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats.plain import read_rows
from mmray.cohorts.inspection.blocks import Blocks, plain_name
from mmray.cohorts.inspection.outcomes import survival_columns, value_columns
from mmray.cohorts.inspection.tables import Found, read_all, with_label
from mmray.cohorts.samples.ids import count_shared
from mmray.common.errors import InputError
from mmray.common.names import fold, listed
from mmray.study.cohort import CohortSpec, TableSpec
from mmray.study.validation import validated

_MOST_IGNORED, _MOST_OFFERS = 5, 3


class Draft:
    """`section` is a cohort's part of a study file, which starts from the `given` keys.

    `comments` explain some keys, and `remarks` say what was left out. `unused` are the remarks on
    whole files. `repairs` say what `repair` did. With `guess`, an outcome is guessed if none is
    given, and `other_labels` and `offers` hold the others that are possible.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        given: Mapping[str, Any],
        clinical: Sequence[str] = (),
        guess: bool = False,
    ) -> None:
        self.remarks: list[str] = []
        self.unused: list[str] = []
        self.repairs: list[str] = []
        self.comments: dict[str, str] = {}
        self.ignored: dict[str, str] = {}
        self.section: dict[str, Any] = {key: value for key, value in given.items() if value}
        lists = [path for path in paths if re.search("(Train|Test)List", path.name)]
        if lists:
            self.section["splits_file"] = lists[0]
        spec = self._spec([paths[0]])
        wanted = [spec.label_column, spec.time_column, spec.id]
        self.found, unread = read_all([path for path in paths if path not in lists], wanted)
        self.main = main = with_label(self.found, spec.label_column)
        self.name = plain_name(main.entry["path"].stem)
        self.other_labels: list[str] = []
        self.offers: list[dict[str, str]] = []
        if not spec.label_column and main.table.label:
            self.section["label"] = main.table.label
        if guess:
            self._offer_outcomes()
        if (column := main.table.find(spec.id)) is not None:
            main.id_column = column
        self._stacks = [[main]]
        self._place([own for own in self.found if own is not main], unread)
        self.section["table"] = [own.entry for own in self._stacks[0]]

        spec, table = self._spec(self.section["table"]), main.table
        taken = [spec.label_column, spec.time_column, spec.id, spec.group, spec.batch, spec.order]
        for own in (stack[0].table for stack in self._stacks):
            spans = [span for span in spec.ignore if own.find(span.first) is not None]
            taken += [own.names[at] for at in spanned(own, spans)]
        label = table.find(spec.label_column)
        labels = np.full(len(table), "any", object) if label is None else table.text(label)
        blocks = Blocks(self._stacks, labels, list(filter(None, taken)), list(clinical))
        self.section["blocks"] = blocks.section
        self.remarks += blocks.remarks
        self.id: str | None = self.section.get("id") or table.id

    def release(self) -> None:
        """Let go of the tables, which may be large."""
        del self.found, self.main, self._stacks

    def repair(self, error: UnreadableColumn) -> bool:
        """Read a code such as -99 as a gap, or do without a few columns that would be refused."""
        stacks = (own for stack in self._stacks for own in stack)
        entries = [own.entry for own in stacks if own.table.source in error.source]
        if error.code and any(error.code not in own.get("replace", {}) for own in entries):
            for entry in entries:
                entry["replace"] = entry.get("replace", {}) | {error.code: "NA"}
            self.repairs.append(f"{error.entry}, so the study's `replace` reads it as one.")
            return True
        given = [name for name in self.section.get("ignore", []) if name not in self.ignored]
        if len(self.ignored) == _MOST_IGNORED or error.column in self.ignored:
            self.ignored, self.section["ignore"] = {}, given
            return False
        self.ignored[error.column] = error.entry
        self.section["ignore"] = [*given, *self.ignored]
        self.repairs.append(f"{error.entry}, so the study ignores it.")
        return True

    def drop_rare(self, labels: pd.Series) -> bool:
        """Do without classes that are too small to be split, if two others are left."""
        sizes = labels.value_counts().sort_index()
        rare = sizes.index[sizes < FEWEST_PER_CLASS].tolist()
        if not rare or len(sizes) - len(rare) < 2 or "label" not in self.section:
            return False
        self.section["drop"] = {self.section["label"]: rare}
        self.repairs.append(
            f"Under {FEWEST_PER_CLASS} samples have the label {listed(rare)}, so the study's "
            "`drop` leaves them out. Check the spelling."
        )
        return True

    def _spec(self, table: list[Any]) -> CohortSpec:
        return validated(CohortSpec, self.section | {"table": table})

    def _offer_outcomes(self) -> None:
        table, section = self.main.table, self.section
        labels = [table.names[at] for at in likely_labels(table)]
        survival, (values, value_named) = survival_columns(table), value_columns(table)
        if not section.keys() & {"label", "outcome"}:
            named = bool(labels) and table.roles.get(table.position(labels[0])) == "label"
            if survival and (not named or labels[0] == survival["event"]):
                section["outcome"] = survival
            elif values and value_named and not (named and label_rank(labels[0]) < 2):
                section["outcome"] = {"value": values[0]}
            elif labels:
                section["label"] = labels[0]
            self.comments["outcome" if "outcome" in section else "label"] = "a guess: check it"
        self.other_labels = [name for name in labels if name != section.get("label")]
        offers = [survival, *({"value": name} for name in values[: _MOST_OFFERS + value_named])]
        self.offers = [own for own in offers if own and own != section.get("outcome")]

    def _place(self, others: list[Found], unread: list[tuple[dict[str, Any], InputError]]) -> None:
        """Stack tables of other samples, join those of the same, and note the dictionaries."""
        main, rest = self.main, []
        for own in others:
            if self._is_more_of_main(own):
                self._stacks[0].append(own)
                self.comments["table"] = "stacked on their common columns, each as a batch"
        entries = [own.entry for own in others if own not in self._stacks[0]]
        for entry in [*entries, *(entry for entry, _ in unread)]:
            try:
                joined = self._joined(entry)
            except InputError as error:
                rest.append((entry, str(error)))
                continue
            self.found = [old for old in self.found if old.entry is not entry]
            if joined is None:
                rest.append((entry, ""))
            else:
                self.found.append(joined)
                self._add(joined)
        for entry, error_text in rest:
            source = Source(TableSpec.model_validate(entry), Path(), {})
            if self._is_dictionary(source):
                self.section.setdefault("descriptions", []).append(entry)
                self.found = [old for old in self.found if old.entry is not entry]
                self.remarks.append(f"{source.title} describes the features.")
                continue
            unjoined = f"{source.title} is left out: it shares few ids with {main.table.source}."
            self.remarks.append(error_text or unjoined)
            if "sheet" not in entry:
                self.unused.append(error_text or unjoined)

    def _is_more_of_main(self, own: Found) -> bool:
        """Return whether a table has further samples under the same columns, label and all."""
        main, label = self.main, self._spec([self.main.entry]).label_column
        columns = [table.find(label) for table in (main.table, own.table)]
        if columns[0] is None or columns[1] is None:
            return False
        if not own.has_columns_of(main) and (own.measures or main.measures):
            return False
        if not any(count_shared([own.ids], main.ids)):
            return True
        rows = own.rows_of(main.ids)
        pairs = zip(
            main.table.text(columns[0]), own.table.text(columns[1])[rows], rows, strict=True
        )
        agree = [fold(one) == fold(other) for one, other, row in pairs if row >= 0]
        if np.mean(agree) > 0.9 or own.repeats(main):
            return False
        own.entry["id_prefix"] = f"{plain_name(own.stem)}_"  # Other people, numbered alike.
        return True

    def _joined(self, entry: dict[str, Any]) -> Found | None:
        """Return a table as it is read beside the main one, if their ids match."""
        main = self.main
        own_ids = np.concatenate([part.ids for part in self._stacks[0]])
        fixed = "id" in self.section or len(self._stacks[0]) > 1
        named = [at for at in id_candidates(main.table) if at in main.table.roles]
        for column in dict.fromkeys([main.id_column, *([] if fixed else named)]):
            ids = own_ids if column == main.id_column else main.table.text(column or 0)
            own = Found.read(entry, [], ids.tolist())
            if (column == main.id_column or len(set(ids)) == len(ids)) and own.join_on(
                ids, main.table.names[column or 0]
            ):
                main.id_column = column
                self.section.setdefault("id", main.table.names[column or 0])
                return own
        return None

    def _add(self, own: Found) -> None:
        for stack in self._stacks:
            if own.has_columns_of(stack[0]) and not any(
                count_shared((p.ids for p in stack), own.ids)
            ):
                stack.append(own)
                return
            if own.repeats(stack[0]):
                message = f"it has the measurements of {stack[0].table.source} again"
                self.remarks.append(f"{own.table.source} is left out: {message}.")
                return
        self._stacks.append([own])

    def _is_dictionary(self, source: Source) -> bool:
        tables = [stack[0].table for stack in self._stacks]
        names = {fold(name) for table in tables for name in (*table.headers, *table.aliases)}
        try:
            lookup = read_rows(source)
        except InputError:
            return False
        return 2 * key_column(lookup, names)[1] > min(len(lookup), len(names))


def with_other_sheets(spec: CohortSpec, folder: Path) -> CohortSpec:
    """Return `spec` with blocks for a workbook's other sheets, if it leaves those open."""
    table = spec.table[0]
    left_open = len(spec.table) == 1 and table.model_fields_set == {"path"}
    if "blocks" in spec.model_fields_set or not left_open or not isinstance(table.path, Path):
        return spec
    file = open_file(table, folder, keep=True)
    if not file.path or not file.book or len(file.book.sheets) < 2:
        return spec
    given = {key: getattr(spec, key) for key in spec.model_fields_set - {"table"}}
    section = Draft([file.path], given).section
    entries = [entry for block in section["blocks"].values() for entry in block.get("table", ())]
    if not entries:
        return spec
    for entry in (*section["table"], *entries, *section.get("descriptions", ())):
        if isinstance(entry, dict):
            entry["path"] = table.path
    return validated(CohortSpec, section)
