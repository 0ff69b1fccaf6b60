"""The match of each feature to a compound: from the study, by its ids, or by its name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from mmray.cohorts.cohort import Cohort
from mmray.cohorts.table import GIVEN_NAME
from mmray.common.names import fold
from mmray.sets.library import ID_KINDS, SEVERAL, ids_in, library
from mmray.sets.lipids import Lipid, lipids
from mmray.sets.spelling import names_several, spelling_key, split_remark, uninverted, unmarked

UNKNOWN, ISOMERS = "no match", "no match: could be several compounds"
DENIED, STUDY = "no match: the study says so", "the study"
_OTHER_FORMS = ("d", "r", "s", "e,e", "e,z", "z,e", "cis", "trans", "is", "istd", "ratio")


class Identity(NamedTuple):
    """`compound` is a number in the library or None, and `by` says what matched or why nothing
    did. Features with a key in common are one substance, whether or not the library has it. The
    surest key comes first, and that of the name's spelling last."""

    compound: int | None
    by: str
    keys: tuple[str, ...]
    lipid: Lipid | None = None


def annotations(cohort: Cohort) -> pd.DataFrame:
    """Return what the files say of a cohort's metabolites, with a row for each."""
    parts = [
        block.descriptions.reindex(block.features.columns[block.features.dtypes != "category"])
        for block in cohort.blocks.values()
        if block.kind == "metabolomics"
    ]
    return pd.concat(parts) if parts else pd.DataFrame()


def identify(described: pd.DataFrame, matches: Mapping[str, str | None]) -> list[Identity]:
    """Return the identity of each row of `annotations`. `matches` gives a feature's right name or
    id, or None to leave it unmatched."""
    features = described.index.tolist()
    names = features
    if GIVEN_NAME in described:
        names = described[GIVEN_NAME].fillna(described.index.to_series()).tolist()
    found = identities(names, _given_ids(described))
    right = {fold(feature): meant for feature, meant in matches.items()}
    for at, feature in enumerate(features if right else ()):
        if (key := fold(feature)) in right:
            found[at] = _corrected(right[key])
    return found


def identities(
    names: Sequence[str], ids: Mapping[int, list[list[str]]] | None = None
) -> list[Identity]:
    """Return the identity of each name. `ids` has a list per database under a name's position."""
    found, biocrates = [], "C0" in names
    for at, (name, lipid) in enumerate(zip(names, lipids(names), strict=True)):
        is_code = biocrates and name[:1] == "C" and name[1:].isdigit() and len(name) < 4
        given = [*(ids or {}).get(at, ()), ids_in(name)]
        if lipid and lipid.group != "Acylcarnitines (CAR)":  # KEGG has one id for a whole class.
            given = [own for own in given if own and not own[0].startswith("kegg")]
        spelt = f"carnitine {name}" if is_code else name
        found.append(_identity(spelt, list(filter(None, given)), lipid))
    return found


def _corrected(meant: str | None) -> Identity:
    if not meant:
        return Identity(None, DENIED, ())
    return identities([meant])[0]._replace(by=STUDY)


def _given_ids(described: pd.DataFrame) -> dict[int, list[list[str]]]:
    found = defaultdict(list)
    for kind in (kind for kind in ID_KINDS if kind in described):
        for at, text in described[kind].reset_index(drop=True).dropna().items():
            found[at].append(ids_in(str(text), kind))
    return found


def _identity(name: str, ids: list[list[str]], lipid: Lipid | None) -> Identity:
    bare = unmarked(name)
    key = spelling_key(bare)
    ids = [own for own in ids if library().by_id.get(own[0]) != SEVERAL]
    named, by_ids = _by_name(bare, key), list(_by_ids(ids))
    # Where two databases' ids disagree, the one that the name supports is taken.
    compound, by = max(by_ids, key=lambda one: one[0] == named[0] is not None, default=named)
    keys = [] if compound is None else [f"compound:{compound}"]
    keys += [own[0] for own in ids if len(own) == 1]
    if lipid and lipid.species:
        keys.append(f"lipid:{lipid.species}")
    return Identity(compound, by, (*keys, f"name:{key or name}"), lipid)


def _by_ids(ids: list[list[str]]) -> Iterator[tuple[int | None, str]]:
    by_id = library().by_id
    for own in ids:
        if numbers := {by_id[one] for one in own if one in by_id}:
            database = own[0].partition(":")[0]
            yield (numbers.pop(), f"{database} id") if len(numbers) == 1 else (None, ISOMERS)


def _by_name(name: str, key: str) -> tuple[int | None, str]:
    by_key = library().by_key
    number = by_key.get(key)
    if number is None and (turned := uninverted(name)) != name:
        number = by_key.get(spelling_key(turned))
    if number is None:
        main, remark = split_remark(name)
        if names_several(main) or names_several(remark.replace(";", ",")):
            number = SEVERAL
        elif remark and (number := by_key.get(spelling_key(main))) is not None:
            # A remark may give an abbreviation or a chain, but not a hand or another compound.
            other = by_key.get(spelling_key(remark), number) if len(remark) > 4 else number
            if other not in (number, SEVERAL) or _marks_another_form(remark.lower()):
                number = SEVERAL
    if number is None:
        return None, UNKNOWN
    return (None, ISOMERS) if number == SEVERAL else (number, "name")


def _marks_another_form(remark: str) -> bool:
    labelled = remark.startswith("13c") or (remark[0] == "d" and remark[1:].isdigit())
    return labelled or remark in _OTHER_FORMS
