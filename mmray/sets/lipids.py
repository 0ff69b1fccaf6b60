"""A lipid's class, read from its name with the head groups and synonyms that pygoslin lists.

pygoslin's grammars are not used: they take a second to load and refuse vendors' spellings.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

_CHAIN = re.compile(r"(?<!\d)(?<!\d[.:])(\d{1,2})[:._](\d{1,2})(?![\d:])")
_WORD = re.compile(r"[a-z]+(?:\d[a-z]+)?\d?|\d+")
_MARKED_HEAD = re.compile(r"(.{2,}?)(aa|ae|a|oh)?([cdtm])?")
_ETHERS = {"o": "O", "ae": "O", "e": "O", "p": "P", "plasmalogen": "P"}
_BASES = {"d": "d", "t": "t", "m": "m"}
_SILENT = {"aa", "a", "c", "x", "lyso"}
_MARKS = {*_ETHERS, *_BASES, *_SILENT, "oh"}

_METABOLON = re.compile(r"-(gp[ceisga])\b|^(?:[a-z-]+ )*?(sphingomyelin|ceramide)\b")
_WRITTEN_OUT = re.compile(r"oyl.*glycero\W?3?\W?phospho(cho|eth|ino|ser)")
_TWO_CHAINS = re.compile(r"oyl.*oyl|\bdi[a-z]+oyl|acetyl|enyl")
_CARNITINE = re.compile(r"yl\W?(?:d?l\W)?carnitine|carnitine\W?c[1-9]|c[1-9][\d:.]*\W?carnitine")
_BIOCRATES = re.compile(r"C[1-9]\d?([:._]\d)?(\W?(OH|DC|M))*( \(.*\))?")
_OTHER_HEADS = {
    **{"ac": "CAR", "acar": "CAR", "acylcarnitine": "CAR", "glccer": "HexCer"},
    **{"galcer": "HexCer", "hcer": "HexCer", "laccer": "Hex2Cer", "lcer": "Hex2Cer"},
}
_TITLES = {
    **{"PC": "Phosphatidylcholines", "LPC": "Lysophosphatidylcholines", "SM": "Sphingomyelins"},
    **{"PE": "Phosphatidylethanolamines", "LPE": "Lysophosphatidylethanolamines"},
    **{"PI": "Phosphatidylinositols", "LPI": "Lysophosphatidylinositols"},
    **{"PS": "Phosphatidylserines", "PG": "Phosphatidylglycerols", "PA": "Phosphatidic acids"},
    **{"SE 27:1": "Cholesteryl esters", "CAR": "Acylcarnitines", "FA": "Fatty acids"},
    **{"HexCer": "Hexosylceramides", "Hex2Cer": "Dihexosylceramides", "CL": "Cardiolipins"},
}
_SHORT = {"SE 27:1": "CE"}


class Lipid(NamedTuple):
    """`group` names the class for readers. `species` is a shorthand that the vendors' spellings
    of one lipid share; it is empty where the name says more, or less, than a shorthand can."""

    group: str
    species: str = ""


def lipids(names: Sequence[str]) -> list[Lipid | None]:
    """Return the lipid that each name stands for. Biocrates' `C2` and `C18:1` are acylcarnitines
    only beside `C0`, which is free carnitine."""
    biocrates = "C0" in names
    return [
        _lipid("car") if biocrates and _BIOCRATES.fullmatch(name) else _read(name.lower())
        for name in names
    ]


def _read(name: str) -> Lipid | None:
    if _CARNITINE.search(name):
        return _lipid("car")
    if found := _WRITTEN_OUT.search(name):
        lyso = "" if _TWO_CHAINS.search(name) else "l"
        return _lipid(f"{lyso}p{found[1][0]}", ether="enyl" in name)
    if name.replace("_", " ").rstrip("*").endswith("oyl sphingomyelin"):
        return _lipid("sm")
    if not (chains := _CHAIN.findall(name)):
        return None
    if found := _METABOLON.search(name):
        head = found[2] or "l" * (len(chains) == 1) + found[1][1:]
        return _lipid(head, ether=bool(re.search(r"\([op]-", name)))
    return _shorthand(_WORD.findall(_CHAIN.sub(" ", name)), chains)


def _shorthand(words: list[str], chains: list[tuple[str, str]]) -> Lipid | None:
    """Read `PC(O-34:1)`, `PC ae C34:1` or `C34:1 PC plasmalogen` from its words and chains."""
    head = next((word for word in words if word not in _MARKS), "")
    if not head.isalnum() or head.isdigit() or len(head) < 2:
        return None
    marks = [word for word in words if word != head]
    if head not in _heads() and (joined := _MARKED_HEAD.fullmatch(head)):
        head, marks = joined[1], [*marks, *filter(None, joined.groups()[1:])]
    ether, base = ("".join(kind.get(mark, "") for mark in marks) for kind in (_ETHERS, _BASES))
    species = ether + base + "_".join(":".join(chain) for chain in chains if chain != ("0", "0"))
    plain = all(mark in _MARKS and mark != "oh" for mark in marks)
    return _lipid("l" * ("lyso" in marks) + head, bool(ether), species * plain)


def _lipid(head: str, ether: bool = False, species: str = "") -> Lipid | None:
    if (known := _heads().get(head)) is None:
        return None
    short, title = known
    group = f"Ether {title.lower()} ({short} O- and P-)" if ether else f"{title} ({short})"
    return Lipid(group, species and f"{short} {species}")


@cache
def _heads() -> dict[str, tuple[str, str]]:
    """Return each spelling of a head group, in lower case, with its shorthand and its title."""
    from pygoslin.domain.LipidClass import all_lipids

    found: dict[str, tuple[str, str]] = {}
    for one in reversed([one for one in all_lipids if one["poss_fa"]]):
        title = _TITLES.get(one["name"]) or one["description"].partition(" [")[0]
        entry = _SHORT.get(one["name"], one["name"]), title
        found |= {name.lower(): entry for name in (one["name"], *one["synonyms"])}
    return found | {name: found[head.lower()] for name, head in _OTHER_HEADS.items()}
