"""A first study for some files, from what their columns look like."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmray.cohorts.columns.guesses import guess_id, likely_labels
from mmray.cohorts.columns.types import UnreadableColumn, worded
from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats import read_table
from mmray.cohorts.table import Table
from mmray.common.errors import InputError
from mmray.common.names import fold
from mmray.study.cohort import TableSpec

_COMPANION = re.compile(r"[ias]_.*\.txt|.*(sample|variable)Metadata.*")


class Draft:
    """`section` is a cohort's part of a study file, and `comments` explain some of its keys."""

    def __init__(self, paths: Sequence[Path], label: str | None, id: str | None) -> None:
        self.remarks: list[str] = []
        self.comments: dict[str, str] = {}
        self.ignored: dict[str, str] = {}
        lists = [path for path in paths if re.search("(Train|Test)List", path.name)]
        self.tables = self._read([path for path in paths if path not in lists], label, id)

        entry, main = min(self.tables, key=lambda pair: _label_rank(pair[1], label))
        self.main, self.name = main, _plain_name(entry["path"].stem)
        self.labels = [main.names[column] for column in likely_labels(main)]
        self.label = label or main.label or next(iter(self.labels), None)
        self.section: dict[str, Any] = {"table": [entry], "id": id, "label": self.label}
        if not label and not main.label and self.label:
            self.comments["label"] = "a guess: check it"
        self._place_others()
        if lists:
            self.section["splits_file"] = lists[0]

    def ignore(self, error: UnreadableColumn, most: int) -> bool:
        """Does without a column that would be refused, as long as there are few such."""
        if len(self.ignored) == most or error.column in self.ignored:
            self.ignored, self.section["ignore"] = {}, []
            return False
        self.ignored[error.column] = error.entry
        self.section["ignore"] = list(self.ignored)
        blocks = self.section["blocks"]
        for name, block in list(blocks.items()):
            if error.column in block.get("columns", ()):
                block["columns"].remove(error.column)
                if not block["columns"]:
                    del blocks[name]
        return True

    def _read(
        self, paths: list[Path], label: str | None, id: str | None
    ) -> list[tuple[dict[str, Any], Table]]:
        tables: list[tuple[dict[str, Any], Table]] = []
        for path in sorted(paths, key=lambda path: bool(_COMPANION.fullmatch(path.name))):
            if _COMPANION.fullmatch(path.name) and {"isatab", "w4m"} & {
                t.format for _, t in tables
            }:
                continue
            if path.suffix.lower() in (".yaml", ".yml"):
                raise InputError(f"{path.name} is a study. Check it with `mmray run --dry-run`.")
            source = Source(TableSpec(path=path), Path(), {})
            sheets = source.likely_sheets if source.book else []
            for entry in [{"sheet": sheet} for sheet in sheets] if len(sheets) > 1 else [{}]:
                spec = TableSpec.model_validate({"path": path, **entry})
                table = read_table(Source(spec, Path(), {}, [label, id], _ids_of(tables)))
                tables.append(({"path": path, **entry}, table))
        if not tables:
            raise InputError("Give a table of samples as well as the lists of splits.")
        return tables

    def _place_others(self) -> None:
        """Stacks tables of other samples with the same columns, and joins those of the same."""
        main, joined = self.main, []
        ids, headers = _ids(main), set(map(fold, main.headers))
        for entry, table in self.tables:
            if table is main:
                continue
            alike = 2 * len(headers & set(map(fold, table.headers))) > len(headers)
            shared = max(len(ids & set(map(fold, table.text(at)))) for at in _id_columns(table))
            if 2 * shared > min(len(ids), len(table)) and not alike:
                joined.append((entry, table))
            elif alike and not shared and table.find(self.label) is not None:
                self.section["table"].append(entry)
                self.comments["table"] = "stacked on their common columns, each as a batch"
            else:
                why = "has the same columns and samples as" if alike else "shares few ids with"
                self.remarks.append(f"{table.source} is left out: it {why} {main.source}.")

        blocks: dict[str, dict[str, Any]] = {}
        for entry, table in [({}, main), *joined]:
            own = {"table": [entry]} if entry else {}
            clinical = _clinical_columns(table, table.find(self.label))
            stem = _plain_name(entry.get("sheet") or Path(table.source).stem)
            described = len({*clinical, *(table.names[column] for column in table.roles)})
            if joined and clinical and 5 * described > len(table.headers) and not table.facts:
                blocks[_free(blocks, "clinical", stem)] = {"kind": "clinical", **own}
                continue
            if clinical and not entry:
                blocks["clinical"] = {"kind": "clinical", "columns": clinical}
            if not joined or _has_numbers(table):
                blocks[_free(blocks, stem if len(joined) > 1 else "metabolomics", stem)] = own
        self.section["blocks"] = blocks


def _label_rank(table: Table, label: str | None) -> tuple[bool, bool, bool]:
    likely = likely_labels(table)
    named = bool(table.label) or any(table.roles.get(column) == "label" for column in likely)
    return table.find(label) is None, not named, not likely


def _id_columns(table: Table) -> list[int]:
    own = table.find(table.id) if table.id else guess_id(table)
    return [*([] if own is None else [own]), *table.with_role("sample id", "subject"), 0]


def _ids(table: Table) -> set[str]:
    return set(map(fold, table.text(_id_columns(table)[0]))) - {""}


def _ids_of(tables: list[tuple[dict[str, Any], Table]]) -> set[str]:
    return _ids(tables[0][1]) if tables else set()


def _clinical_columns(table: Table, label: int | None) -> list[str]:
    """Those named so, and in a plain table those of a few words that do not repeat the label."""
    columns = np.arange(0 if table.facts else len(table.headers))
    labels = np.full(len(table), "x") if label is None else table.text(label)
    named = table.with_role("clinical")
    words = columns[worded(table, columns, table.grid[ALL, columns].kinds)].tolist()
    found = []
    for column in sorted({*named, *(at for at in words if at not in table.roles)} - {label}):
        pairs = {pair for pair in zip(labels, table.text(column), strict=True) if all(pair)}
        levels = len({value for _, value in pairs})
        if levels > 1 and len(pairs) > len(dict(pairs)) and (column in named or levels <= 10):
            found.append(table.names[column])
    return found


def _has_numbers(table: Table) -> bool:
    columns = [at for at in range(table.facts, len(table.headers))[:200] if at not in table.roles]
    return bool(np.isfinite(table.grid[:200, columns].numbers).any())


def _plain_name(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")[:30].strip("_") or "cohort"


def _free(taken: dict[str, Any], *names: str) -> str:
    return next(name for name in (*names, f"{names[-1]}_{len(taken) + 1}") if name not in taken)
