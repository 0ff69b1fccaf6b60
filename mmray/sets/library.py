"""The shipped compounds and pathways. data/CREDITS.md says where they come from."""

import gzip
import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FILE = Path(__file__).parent / "data" / "library.json.gz"
LIBRARIES = {"human_gem": "Human-GEM", "wikipathways": "WikiPathways"}
ID_KINDS = ("hmdb", "chebi", "kegg", "lipid_maps", "pubchem", "inchikey")
SEVERAL = -1
"""In place of a compound's number, for a name or an id that several compounds share."""

_IDS = re.compile(
    r"\b(?:HMDB:?0*(?P<hmdb>\d+)|CHEBI[:_. ]?(?P<chebi>\d+)|(?P<kegg>C\d{5})|(?P<gem>MAM\d{5})"
    r"|(?P<lipid_maps>LM[A-Z]{2}\w{8,10})|(?:CID|PUBCHEM)[:_ ]?(?P<pubchem>\d+)"
    r"|(?P<inchikey>[A-Z]{14}-[A-Z]{8})[SN]A-[A-Z])\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Library:
    """Compounds are numbered by their place in `names`. `by_id` and `by_key` lead from an id and
    from a spelling key to that number. `sets` holds each library's sets by name."""

    names: list[str]
    by_id: dict[str, int]
    by_key: dict[str, int]
    sets: dict[str, dict[str, list[int]]]


@cache
def library() -> Library:
    return Library(**json.loads(gzip.decompress(FILE.read_bytes())))


def ids_in(text: str, kind: str = "") -> list[str]:
    """Return the database ids in a text, as `hmdb:161`. In a column of ChEBI or PubChem ids, which
    `kind` names, a bare number is one too."""
    if kind in ("chebi", "pubchem"):
        text = re.sub(r"(?:^|(?<=[,;|/]))\s*(\d+)(?:\.0)?\b", rf" {kind}:\1", text)
    found = _IDS.finditer(text)
    return [f"{one.lastgroup}:{one[str(one.lastgroup)].upper()}" for one in found]
