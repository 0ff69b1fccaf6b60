"""What a file says about each feature (mass, retention time, ids, pathway), in standard columns."""

import re
from functools import cache

import numpy as np
import pandas as pd

from mmray.cohorts.decoding.grid import ALL
from mmray.cohorts.table import GIVEN_NAME, Table
from mmray.common.names import bare

# Each standard column's headers, as `bare` spells them, the best first.
_HEADERS = {
    "mz": (
        "(row|average|precursor|measured|exp)?(mz(med)?|masstocharge)|moverz(quant)?",
        "(quant|exact|monoisotopic|theoreticalneutral|neutral)?mass(da)?|(calc)?mw|molecularweight",
    ),
    "retention_time": (
        "(row|average|best|peptide|molecule)?(rt(med)?|ret(ention)?time|retention)"
        "(in)?(min|minutes|s|sec|seconds)?",
    ),
    "hmdb": ("[a-z]*hmdb(ids?|accession)?",),
    "kegg": ("kegg(compound)?(ids?)?",),
    "chebi": ("chebi(ids?)?",),
    "pubchem": ("pubchem(c?ids?)?|cid",),
    "inchikey": ("inchikey",),
    "cas": ("cas(no|number|rn|id)?",),
    "lipid_maps": ("lipidmaps(id)?|lmid",),
    "uniprot": ("uniprot(id)?",),
    "formula": ("(chemical|molecular|molecule)?formula",),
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
_ID_FORMS = {"hmdb": r"HMDB\d+", "chebi": r"CHEBI:\d+", "kegg": r"\bC\d{5}\b"}


@cache
def standard_column(header: str) -> tuple[str, int] | None:
    """Return the standard column that a header stands for, and its rank among such headers."""
    key = bare(header)
    for column, rules in _HEADERS.items():
        for rank, rule in enumerate(rules):
            if re.fullmatch(rule, key):
                return column, rank
    return None


def describe(facts: Table) -> pd.DataFrame:
    """Return the standard columns of a table with a row per feature, less those that are empty."""
    known = [
        (found, at) for at, name in enumerate(facts.headers) if (found := standard_column(name))
    ]
    columns: dict[str, pd.Series] = {}

    def offer(column: str, values: pd.Series) -> None:
        if values.notna().any():
            columns.setdefault(column, values)

    for (column, _), at in sorted(known):
        if column in _NUMERIC:
            offer(column, pd.Series(facts.grid[ALL, [at]].numbers[:, 0]))
        else:
            offer(column, _text(facts, at))
    for at, name in enumerate(facts.headers):
        if _MIXED_IDS.fullmatch(bare(name)):
            for column, form in _ID_FORMS.items():
                offer(column, _text(facts, at).str.extract(f"({form})", expand=False))
    return in_order(pd.DataFrame(columns, pd.RangeIndex(len(facts))))


def in_order(descriptions: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that hold something, in the standard order."""
    filled = descriptions.notna().any()
    return descriptions[[name for name in STANDARD if filled.get(name)]]


def _text(facts: Table, column: int) -> pd.Series:
    text = facts.text(column)
    return pd.Series(np.where(text == "", None, text), dtype=str)
