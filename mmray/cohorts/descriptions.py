"""The features' annotations (mass, retention time, ids, pathway) in standard columns."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.decoding.values import NUMBER, TEXT
from mmray.cohorts.table import GIVEN_NAME, Table
from mmray.common.arrays import Array
from mmray.common.names import bare

# Each standard column's headers, as `bare` spells them, the best first.
_HEADERS = {
    "mz": (
        "(row|average|precursor|measured|exp|med|calc)?(mz(med)?|masstocharge)|moverz(quant)?",
        "(quant|exact|monoisotopic|(theoretical)?neutral|pep)?mass(da)?|(calc)?mw|molecularweight",
    ),
    "retention_time": (
        "(row|average|best|peptide|molecule|med)?(rt(med|ime)?|ret(ention)?time|retention)"
        "(in)?(min|minutes|s|sec|seconds)?",
    ),
    "hmdb": ("[a-z]*hmdb(ids?|accession)?",),
    "kegg": ("[a-z]*kegg(compound)?(ids?)?",),
    "chebi": ("chebi(ids?)?",),
    "pubchem": ("pubchem(c?ids?)?|cid",),
    "inchikey": ("inchikey",),
    "cas": ("cas(no|number|rn|id)?",),
    "lipid_maps": ("lipidmaps(id)?|lmid",),
    "uniprot": ("uniprot(id)?",),
    "formula": ("(chemical|molecular|molecule|.*mol)?formula",),
    "pathway": ("subpathway|pathways?",),
    "super_pathway": ("superpathway",),
    "chemical_class": (
        "(chemical|compound|metabolite|lipid|analyte|main)class|ontology",
        "class|superclass|group",
    ),
}
_NUMERIC = ("mz", "retention_time")
LEVELS = QC_LEVEL, BLANK_LEVEL = "qc_level", "blank_level"
"""The level that drift was corrected to, and the one under which a value is below detection."""
STANDARD = (GIVEN_NAME, *_HEADERS, *LEVELS)
"""The columns that descriptions can have. All but `mz`, `retention_time` and `LEVELS` are text."""

_MIXED_IDS = re.compile("(database|compound|other)(identifier|ids?)|acceptedcompoundid")
_ID_FORMS = {
    "hmdb": re.compile(r"HMDB\d+"),
    "chebi": re.compile(r"CHEBI:\d+"),
    "kegg": re.compile(r"\bC\d{5}\b"),
}


@lru_cache(4096)
def standard_column(header: str) -> tuple[str, int] | None:
    """Return the standard column that a header stands for, and its rank among such headers."""
    key = bare(header)
    for column, rules in _HEADERS.items():
        for rank, rule in enumerate(rules):
            if re.fullmatch(rule, key):
                return column, rank
    return None


def standard_positions(headers: Sequence[str]) -> dict[str, int]:
    """Return the position of the best header for each standard column."""
    known = sorted(
        (found, at) for at, name in enumerate(headers) if (found := standard_column(name))
    )
    return {column: at for (column, _), at in reversed(known)}


def describe(facts: Table) -> pd.DataFrame:
    """Return the standard columns of a table with a row per feature, less those that are empty.

    Its other columns of words that some features share follow under their own headers.
    """
    standard = {
        at: found for at, name in enumerate(facts.headers) if (found := standard_column(name))
    }
    kinds = facts.grid.kinds
    worded = (kinds == TEXT).any(axis=0)
    filled = worded | (kinds == NUMBER).any(axis=0)
    columns: dict[str, Array | pd.Series] = {}
    for at in sorted(filter(filled.__getitem__, standard), key=standard.__getitem__):
        if (column := standard[at][0]) not in _NUMERIC:
            columns.setdefault(column, _series(facts.text(at)))
        elif (kinds[:, at] == NUMBER).any():
            columns.setdefault(column, facts.grid[ALL, [at]].numbers[:, 0])
    others = {}
    for at in np.flatnonzero(worded).tolist():
        name, text = facts.headers[at], facts.text(at)
        if _MIXED_IDS.fullmatch(bare(name)):
            for column, form in _ID_FORMS.items():
                if column not in columns and form.search(" ".join(text)):
                    ids = [found[0] if found else "" for found in map(form.search, text)]
                    columns[column] = _series(np.array(ids, object))
        elif name and name not in STANDARD and len(set(text) - {""}) < np.count_nonzero(text):
            others[name] = _series(text)
    ordered = {name: columns[name] for name in STANDARD if name in columns}
    return pd.DataFrame(ordered | others, pd.RangeIndex(len(facts)))


def merged(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Return the descriptions in `first`, with those of `second` where it has none."""
    if first.empty or second.empty:
        return second if first.empty else first
    return first.combine_first(second)[list(dict.fromkeys([*first, *second]))]


def standard_columns(descriptions: pd.DataFrame) -> pd.DataFrame:
    """Return the standard columns that hold something, in their order."""
    filled = descriptions.notna().any()
    return descriptions[[name for name in STANDARD if filled.get(name)]]


def _series(text: Array) -> pd.Series:
    return pd.Series(pa.array(text, pa.string(), mask=text == ""), dtype=str)
