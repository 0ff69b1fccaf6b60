"""The features' names and annotations in a table that has its samples in columns."""

import re
from collections.abc import Sequence

import numpy as np

from mmray.cohorts.decoding.grid import ALL, Grid
from mmray.cohorts.decoding.values import BELOW, NUMBER, TEXT
from mmray.cohorts.descriptions import standard_column, standard_positions
from mmray.cohorts.formats.layouts import matching
from mmray.cohorts.table import Table
from mmray.common.names import bare

NAMES = (
    "(metabolite|compound|analyte|molecule|chemical|biochemical|lipid|protein|feature)s?name"
    "|metabolite|biochemical|analyte",
    "metabolites|compounds?|molecule|lipid(species|molec|ion)?|name(metaboscape)?|annotation"
    "|identification",
)
"""The headers of columns that name features, the best first."""
VALUES = (
    "npx|quantified(value)?|(calc(ulated)?|final)?conc(entration)?(um|µm|μm|mm|nm)?|quantification",
    "totalarea",
    "(peak)?area|intensity|abundance|values?|amount",
    "normali[sz]edarea",
    "height|resp(onse)?|level|result|measurement|signal",
)
"""The headers of columns that hold measurements, the best first."""

_ANNOTATION = re.compile(
    "|".join(NAMES) + "|(feature|comp|compound|chem|chemical|peak|row|alignment|metabolite)?idx?"
    "|(mz|rt)(min|max)|npeaks|mslevel|isotopes?|pcgroup|adducts?(type)?|charge|polarity|(ion)?mode"
    "|(log2|max)?fold(change)?|fc|tstat|anovap?|[pq]value|fdr|vip|maxint|(mean|sd)\\d?|cv|rsd|ri"
    "|retentionindex|ccs|.*score|units?|lod|[lu]loq|platform|chemspider|pathwaysortorder|fill"
    "|identifications|masserrorppm|isotopesimilarity|msmsspectrum|.*(mean|max)intensity"
)
_UNNAMED = re.compile(r"(unknown|null|no ?results?|w/o ms2:?)?", re.IGNORECASE)
_LONG_DECIMALS = re.compile(r"(?<=\.\d{5})\d+$")


def is_annotation(header: str) -> bool:
    return bool(_ANNOTATION.fullmatch(bare(header)) or standard_column(header))


def sample_columns(grid: Grid, first: int = 1) -> list[int]:
    """Return the columns from `first` on that neither by name nor by contents describe features.

    `grid` starts with the header.
    """
    headers, kinds = grid.row(0), grid[1:300, ALL].kinds
    kinds = kinds[(kinds == NUMBER).sum(axis=1) > 1]
    worded = (kinds == TEXT).sum(axis=0) > np.isin(kinds, (NUMBER, BELOW)).sum(axis=0)
    empty = ~grid[:300, ALL].filled.any(axis=0)
    # A header that repeats is a class.
    named = [is_annotation(name) and headers.count(name) < 3 for name in headers]
    columns = np.flatnonzero(~(worded | empty | np.array(named, bool)))
    columns = columns[columns >= first]
    # A few unknown columns among the descriptions are descriptions too.
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)
    longest = max(runs, key=len)
    before = int(np.searchsorted(columns, longest[0])) if len(longest) else 0
    return list(columns[before if 4 * before < len(longest) else 0 :].tolist())


def numbers_rows(grid: Grid) -> bool:
    """Return whether the first column, under its header, only counts the rows, as R's does."""
    numbers = grid[1:2000, :1].numbers[:, 0]
    if not matching(grid[:1, :1].row(0), "|x1?|v1|1|unnamed0|no|nr|n|row(id|number)?|index|idx?"):
        return False
    return bool((numbers % 1 == 0).all() and len(set(numbers)) == len(numbers) > 1)


def feature_names(described: Table, naming: Sequence[str]) -> tuple[list[str], dict[str, int]]:
    """Return each feature's name, and the codes that still name them, by position from 1.

    The name is the first filled entry among the `naming` columns. A feature without one is called
    after its mass and retention time.
    """
    columns = matching(described.headers, *naming)
    places = standard_positions(described.headers)
    known = [described.text(places[key]) for key in ("mz", "retention_time") if key in places]
    if known and len(described.headers):  # Then numbers that count the rows name nothing.
        kinds = described.grid[ALL, columns].kinds
        columns = [at for at, own in zip(columns, kinds.T, strict=True) if (own == TEXT).any()]
    entries = [described.text(at) for at in columns]
    names = []
    for row in range(len(described)):
        name = next((own[row] for own in entries if not _UNNAMED.fullmatch(own[row])), None)
        if name is None:
            place = (_LONG_DECIMALS.sub("", own[row].replace(",", ".")) for own in known)
            name = " ".join(["Unknown", *filter(None, place)])
            if name == "Unknown" and not any(own[row] for own in entries):
                name = ""
        names.append(name)
    codes = entries[-1] if len(entries) > 1 else ()
    return names, {code: at for at, code in enumerate(codes, 1) if code}
