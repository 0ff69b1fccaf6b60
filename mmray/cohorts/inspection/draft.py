"""A first study for some files. `inspect` shows it, and `run` runs it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mmray.cohorts.columns.classes import FEWEST_PER_CLASS
from mmray.cohorts.columns.guesses import label_rank, likely_labels
from mmray.cohorts.columns.types import UnreadableColumn
from mmray.cohorts.decoding.file import open_file
from mmray.cohorts.inspection.blocks import Blocks
from mmray.cohorts.inspection.outcomes import survival_columns, value_columns
from mmray.cohorts.inspection.placing import Placing
from mmray.cohorts.inspection.tables import read_all, with_label
from mmray.cohorts.table import Table
from mmray.common.names import listed
from mmray.study.cohort import CohortSpec
from mmray.study.validation import validated

_MOST_IGNORED, _MOST_OFFERS = 5, 3


class Draft:
    """`section` is a cohort's part of a study file, which starts from the `given` keys.

    `found` are its tables, and `stem` is the name of the one with the label. `comments` explain
    some keys. `remarks` say what was left out, and `unused` are those that should stop a run.
    `repairs` say what was done to make it load. With `guess`, an outcome is guessed if none is
    given, and `other_labels` and `offers` hold the others that are possible.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        given: Mapping[str, Any],
        clinical: Sequence[str] = (),
        guess: bool = False,
    ) -> None:
        self.repairs: list[str] = []
        self.comments: dict[str, str] = {}
        self.ignored: dict[str, str] = {}
        self.other_labels: list[str] = []
        self.offers: list[dict[str, str]] = []
        self.section: dict[str, Any] = {key: value for key, value in given.items() if value}
        self.section["table"] = [paths[0]]
        if lists := [path for path in paths if re.search("(Train|Test)List", path.name)]:
            self.section["splits_file"] = lists[0]
        spec = self.spec
        wanted = [spec.label_column, spec.time_column, spec.id]
        found, unread = read_all([path for path in paths if path not in lists], wanted)
        main = with_label(found, spec.label_column)
        self.stem: str = main.entry["path"].stem
        if not spec.label_column and main.table.label:
            self.section["label"] = main.table.label
        if guess:
            self._offer_outcomes(main.table)
        if (column := main.table.find(spec.id)) is not None:
            main.id_column = column

        placing = Placing(main, self.spec.label_column, spec.id)
        placing.place([own for own in found if own is not main], unread)
        self.found = [own for stack in placing.stacks for own in stack]
        self.section["table"] = [own.entry for own in placing.stacks[0]]
        others = {"id": placing.id, "descriptions": placing.dictionaries}
        self.section |= {key: value for key, value in others.items() if value}
        self.id = placing.id or main.table.id
        if len(placing.stacks[0]) > 1:
            self.comments["table"] = "stacked on their common columns, each as a batch"
        blocks = Blocks(placing.stacks, self.spec, clinical)
        self.section["blocks"] = blocks.section
        self.remarks = placing.remarks + blocks.remarks
        # A stray sheet is no reason to stop, unless it leaves the study without measurements.
        measured = any("kind" not in block for block in blocks.section.values())
        self.unused = [why for own, why in placing.unplaced if "sheet" not in own or not measured]

    @property
    def spec(self) -> CohortSpec:
        return validated(CohortSpec, self.section)

    def repair(self, error: UnreadableColumn) -> bool:
        """Read a code such as -99 as a gap, or do without a few columns that would be refused."""
        entries = [own.entry for own in self.found if own.table.source in error.source]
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

    def _offer_outcomes(self, table: Table) -> None:
        section = self.section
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
            elif values:
                section["outcome"] = {"value": values[0]}
            self.comments["outcome" if "outcome" in section else "label"] = "a guess: check it"
        self.other_labels = [name for name in labels if name != section.get("label")]
        offers = [survival, *({"value": name} for name in values[: _MOST_OFFERS + value_named])]
        self.offers = [own for own in offers if own and own != section.get("outcome")]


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
