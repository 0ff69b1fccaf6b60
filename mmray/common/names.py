"""Names as people type them: letter case and stray spaces make no difference."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from mmray.common.errors import InputError, suggest

_NUMBER = re.compile(r"(-?)0*(\d+)(?:[.,](\d*?)0*)?")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\xad"))
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_RAW_FILE = re.compile(r"\.(mzml|mzxml|mzdata|raw|wiff2?|cdf|abf|lcd|qgd|d)$", re.IGNORECASE)
_GENOTYPE = re.compile(r"(([a-z])\2)+|([a-z]+)/\3")


@lru_cache(1 << 13)
def fold(name: str) -> str:
    """Return a key that is the same for `Case ` and `CASE`, or for `1`, `01` and `1.0`."""
    if not name:
        return name
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name).translate(_INVISIBLE)
    name = " ".join(name.casefold().split())
    if number := _NUMBER.fullmatch(name):
        return number[1] + number[2] + (f".{number[3]}" if number[3] else "")
    return name


def fold_level(level: str) -> str:
    """Return `fold(level)`, but keep the letter case of a genotype such as `Bb` or `Db/db`."""
    key = fold(level)
    return level.strip() if _GENOTYPE.fullmatch(key) else key.removesuffix(".") or level


@lru_cache(1 << 13)
def bare(name: str) -> str:
    """Return a name's letters and digits alone, in lower case: `Row m/z` gives `rowmz`."""
    return _NOT_ALPHANUMERIC.sub("", name.casefold())


def file_stem(name: str) -> str:
    """Return a sample's name without the folder and the ending of an instrument's file."""
    stem, found = _RAW_FILE.subn("", name)
    return re.split(r"[/\\]", stem)[-1] if found else name


def match_name(typed: str, known: Iterable[str], what: str = "column", where: str = "") -> str:
    """Return the known name that `typed` means, or refuse it and offer the nearest."""
    known = list(known)
    if typed in known:
        return typed
    key = fold(typed)
    alike = sorted({name for name in known if fold(name) == key})
    if len(alike) == 1:
        return alike[0]
    place = f" in {where}" if where else ""
    if alike:
        raise InputError(f"The {what} {typed!r}{place} could be {listed(alike)}: type it exactly.")
    raise InputError(f"There is no {what} {typed!r}{place}. {suggest(typed, known)}")


def unify(values: Sequence[str]) -> list[str]:
    """Return each value in the commonest of its spellings, whatever the order of the rows."""
    counts = Counter(values)
    keys = {value: fold_level(value) for value in counts}
    commonest: dict[str, str] = {}
    for value in sorted(counts, key=lambda value: (-counts[value], len(value), value)):
        commonest.setdefault(keys[value], value)
    return [commonest[keys[value]] for value in values]


def listed(names: Iterable[object], most: int = 6) -> str:
    names = list(names)
    shown = ", ".join(repr(str(name)[:60]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
