"""The sets that a study names, each with the positions of the features that are in it."""

import csv
import hashlib
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from mmray.cohorts.descriptions import standard_column
from mmray.common.errors import InputError, suggest
from mmray.common.files import as_utf8, read_bytes
from mmray.common.names import bare, fold
from mmray.sets.identity import Identity, identities
from mmray.sets.library import LIBRARIES, library

LIPID_CLASSES = "lipid_classes"
ANNOTATED = ("pathway", "super_pathway", "chemical_class")
"""The columns of annotations that are sets by default."""
MOST_SETS = 50_000
_NO_SET = {"", "unknown", "unknowns", "unnamed", "unclassified", "other", "others", "na", "none"}
_CONDITION = (
    r"(?i)disease|disorder|cancer|inborn|inflammation|\baging|stress|immune|nutrition|dystrophy"
    "|obesity|-related|(?:liver|kidney) function"
)
"""Biocrates gives its sums and ratios of metabolites such conditions in place of a class."""
_FEWEST_MATCHED, _ENOUGH_MATCHED, _ENOUGH_SHARE = 10, 30, 0.2


class MetaboliteSet(NamedTuple):
    """`members` are positions of features, and `listed` counts the unmeasured members too.
    `also` names the sets that were merged into this one."""

    name: str
    source: str
    members: frozenset[int]
    listed: int
    also: tuple[str, ...] = ()


@dataclass
class Sources:
    """Finds the sets of a cohort's annotated features. `hashes` gains each file's SHA-256."""

    described: pd.DataFrame
    identities: list[Identity]
    folder: Path
    hashes: dict[str, str]

    def defaults(self) -> list[str]:
        return [*(name for name in ANNOTATED if name in self.described), LIPID_CLASSES, *LIBRARIES]

    def sets(self, source: str) -> list[MetaboliteSet] | None:
        """Return the sets of a library, a file or a column; None if there is no such source."""
        key = bare(source)
        for name in LIBRARIES:
            if key == bare(name):
                return list(self._of_library(name))
        if key == bare(LIPID_CLASSES):
            groups = [one.lipid.group if one.lipid else "" for one in self.identities]
            return _grouped(groups, "lipid classes")
        standard = (standard_column(source) or [""])[0]
        for column in sorted(self.described, key=lambda column: bare(column) != key):
            if bare(column) == key or column == standard:
                values = self.described[column].astype(object).fillna("").map(str)
                if column == "chemical_class":
                    values = values.mask(values.str.contains(_CONDITION), "")
                return _grouped(values.tolist(), column.replace("_", " "))
        path = self.folder / Path(source).expanduser()
        if path.suffix.lower() == ".gmt" or "/" in source or path.is_file():
            return list(self._of_file(path, source))
        return None

    def unknown(self, source: str) -> InputError:
        return InputError(
            f"The study's `sets` names {source!r}, which is no .gmt file, library or column of the "
            f"features' annotations. {suggest(source, [*self.defaults(), *self.described])}"
        )

    def _of_library(self, source: str) -> Iterator[MetaboliteSet]:
        """Yield nothing where so few features match that no pathway is fairly covered."""
        measured = defaultdict(list)
        for at, one in enumerate(self.identities):
            if one.compound is not None:
                measured[one.compound].append(at)
        enough = min(_ENOUGH_MATCHED, _ENOUGH_SHARE * len(self.identities))
        if len(measured) < max(_FEWEST_MATCHED, enough):
            return
        for name, compounds in library().sets[source].items():
            members = (at for compound in compounds for at in measured.get(compound, ()))
            yield MetaboliteSet(name, LIBRARIES[source], frozenset(members), len(compounds))

    def _of_file(self, path: Path, source: str) -> Iterator[MetaboliteSet]:
        data = read_bytes(path)
        self.hashes[Path(source).as_posix()] = hashlib.sha256(data).hexdigest()
        listed = read_gmt(data, path.name, {*map(fold, self.described.index)})
        names = sorted({name for members in listed.values() for name in members})
        found = {name: self._by_key.get(f"feature:{fold(name)}") for name in names}
        others = [name for name in names if not found[name]]
        for name, one in zip(others, identities(others), strict=True):
            found[name] = next(filter(None, map(self._by_key.get, one.keys)), [])
        for name, members in listed.items():
            measured = frozenset(at for member in members for at in found[member] or ())
            yield MetaboliteSet(name, path.name, measured, len(members))

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for at, feature in enumerate(self.described.index.tolist()):
            for key in (f"feature:{fold(feature)}", *self.identities[at].keys):
                found[key].append(at)
        return dict(found)


def read_gmt(data: bytes, source: str, features: Container[str]) -> dict[str, set[str]]:
    """Return each set's members. A line has a name, a description and the members, between tabs.
    A description that is one of the folded `features` is a member, as typed lists often lack one.
    """
    lines = as_utf8(data, source)[0].decode().splitlines() if data.strip() else []
    if len(lines) > MOST_SETS:
        raise InputError(f"{source} has {len(lines):,} lines, and the limit is {MOST_SETS:,} sets.")
    found: dict[str, set[str]] = {}
    for line in lines:
        cells = [cell.strip() for cell in next(csv.reader([line], "excel-tab"), [])]
        if len(cells) > 2 and fold(cells[1]) in features and cells[1] != cells[0]:
            cells.insert(1, "")
        if members := set(filter(None, cells[2:])):
            found.setdefault(_title(*cells[:2]), set()).update(members)
    if not found:
        raise InputError(
            f"{source} holds no set. Each line of a GMT file has a set's name, a description and "
            "then its members, with tabs between them."
        )
    return found


def _title(name: str, description: str) -> str:
    """Return the name, followed by the description where the name is only a database's code."""
    is_code = name[-3:].isdigit() and name.startswith(("WP", "R-", "hsa", "map", "SMP", "GO:"))
    return f"{description} ({name})" if is_code and " " in description else name or description


def _grouped(values: Sequence[str], source: str) -> list[MetaboliteSet]:
    """Return a set for each value. Semicolons and bars separate a feature's sets, unless the parts
    only ever occur together, as in Metabolon's `Urea cycle; Arginine and Proline Metabolism`."""
    parts = {value: value.replace("|", ";").split(";") for value in set(values)}
    uses = Counter(chain(*{tuple(map(fold, own)) for own in parts.values()}))
    members: dict[str, set[int]] = defaultdict(set)
    titles: dict[str, str] = {}
    for at, value in enumerate(values):
        several = any(uses[fold(name)] > 1 for name in parts[value])
        for name in parts[value] if several else [value]:
            titles.setdefault(key := fold(name), name.strip())
            members[key].add(at)
    return [
        MetaboliteSet(titles[key], source, frozenset(own), len(own))
        for key, own in members.items()
        if key not in _NO_SET
    ]
