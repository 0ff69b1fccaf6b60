"""Parsing of text entries into numbers, gaps, values below detection and words."""

import re
from collections.abc import Mapping
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmray.common.arrays import Array

# The kinds of entry. ABSENT lies past the end of a short row. NIL (`None`, `TAG`), ABOVE (`> ULOQ`)
# and BELOW (`ND`) are a gap, a high value and a zero among numbers, but levels among words. UNCLEAR
# looks like a number and is not one.
NUMBER, EMPTY, ABSENT, MISSING, NIL, ABOVE, BELOW, UNCLEAR, TEXT = range(9)

_PLAIN = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_LIMIT = r"(l?lo[dq]|[md]?dl|bql|blo[dq])"
_WORDS = {
    UNCLEAR: r"[<>~]? ?[+-]?\d+([.,]\d+)+ ?[%*a-zµμ/ ]*|\d+ ?%",
    BELOW: rf"(<=?|≤|below|under) ?({_LIMIT}.*|[\d.,]+(e[+-]?\d+)?|detection.*|limit.*)"
    r"|(<=?|≤|below|under) ?(threshold|quantif.*|range|lql|lob).*"
    rf"|b?{_LIMIT}|blq|n[./]? ?[dqf]\.?|no peak|not? (detect(ed|able)|found)|undetect(ed|able)",
    ABOVE: r"(>=?|≥|above|over) ?(ulo?[dq]|loq|uql|threshold|limit|range|upper|quantif).*"
    r"|uloq|alq|aloq|aql|saturated",
    NIL: r"none|nil|tag|ndef|no (data|root|intercept(ion)?|value|result)|degenerate|invalid"
    r"|incomplete|(istd|blank) out of range|not (measured|quantified|determined)",
    MISSING: r"n[./]? ?a\.?|-?nan|nat|<na>|null|missing|failed|not available|[-–—.?]+"
    r"|[+-]?(inf|infinity|∞)|#[a-z/0]+[!?]?",
    EMPTY: r"",
    TEXT: r"[0-3]?\d[.,][01]?\d[.,](19|20)?\d\d|(19|20)\d\d[.,][01]?\d[.,][0-3]?\d",  # Dates
}
_WORD = re.compile(  # The later kinds go first.
    "|".join(f"(?P<kind{kind}>{rule})" for kind, rule in reversed(_WORDS.items())), re.ASCII
)
_SPACES = r"[\s\xa0\x{2000}-\x{200b}\x{202f}\x{3000}\x{feff}]+"
_SWAP_MARKS = bytes.maketrans(b".,", b",.")


def decimal_mark(sample: pa.Array, separator: str | None) -> str:
    """Return the numbers' decimal mark, or "?" where `1.234` could be read both ways."""
    if separator != ";" and not _matches(sample, r"[\s\d.+-]*,[\s\d.,eE+-]+").any():
        return "."

    def count(pattern: str) -> int:
        return int(_matches(sample, rf"\s*[+-]?({pattern})([eE][+-]?\d+)?\s*").sum())

    evidence = r"\d*M(\d\d?|\d{4,})|(0|\d{4,})M\d{3}|\d{1,3}([G ]\d{3})+M\d*|\d{1,3}(G\d{3}){2,}"
    points = count(evidence.replace("M", r"\.").replace("G", ","))
    commas = count(evidence.replace("M", ",").replace("G", r"\."))
    if points or commas:
        return "." if points >= commas else ","
    return "?" if separator == ";" or count(r"\d{1,3},\d{3}") else "."


def replaced(text: pa.Array, replacements: Mapping[str, str | None]) -> pa.Array:
    """Return `text` with some entries replaced. A key such as -9 also stands for `-9.00`."""
    zeros = ["", *(mark + "0" * count for mark in ".," for count in range(1, 9))]
    spelt = {
        key.strip().lower().replace("-", minus) + end: value or ""
        for key, value in replacements.items()
        for minus, end in (product("-−", zeros) if re.fullmatch(r"-?\d+", key) else [("-", "")])
    }
    keys, new = (pa.array(list(own), pa.string()) for own in (spelt, spelt.values()))
    found = pc.index_in(pc.utf8_lower(pc.utf8_trim_whitespace(text)), keys)
    return pc.coalesce(new.take(found), text)


def parse(text: pa.Array, mark: str) -> tuple[Array, Array]:
    """Return each entry's number (0 below detection, else NaN if it has none) and its kind."""
    _, offsets, data = text.buffers()
    if mark == "," and data:
        data = pa.py_buffer(data.to_pybytes().translate(_SWAP_MARKS))
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    filled = bounds[1:] > bounds[:-1]
    if not filled.any():
        return np.full(len(text), np.nan), np.full(len(text), EMPTY, np.int8)

    def only(mask: Array) -> pa.Array:
        valid = pa.py_buffer(np.packbits(mask, bitorder="little"))
        return pa.Array.from_buffers(pa.string(), len(text), [valid, pa.py_buffer(bounds), data])

    # Nearly every entry that ends in a digit is a plain number, which needs no pattern.
    characters = np.frombuffer(data, np.uint8)
    plain = filled & (characters.take(bounds[1:] - 1) - np.uint8(48) < 10) & (mark != "?")
    plain &= characters.take(bounds[:-1], mode="clip") - np.uint8(43) < 15
    numbers = _cast(only(plain))
    plain = np.isfinite(numbers)
    kinds = (~plain).view(np.int8)
    if (rest := np.flatnonzero(filled & ~plain)).size:
        words = only(filled).take(rest).dictionary_encode()
        values, meanings = _parse_words(words.dictionary, mark)
        codes = words.indices.to_numpy()
        numbers[rest], kinds[rest] = values[codes], meanings[codes]
    return numbers, kinds


def _cast(text: pa.Array) -> Array:
    """Return plain numbers as floats, and NaN for the rest."""
    numbers = np.empty(len(text))
    step = 1 << 15  # So that one column of dates sends only its neighbours to the pattern.
    for start in range(0, len(text), step):
        part = text.slice(start, step)
        try:
            floats = part.cast(pa.float64())
        except pa.ArrowInvalid:
            floats = pc.if_else(_matches(part, _PLAIN), part, None).cast(pa.float64())
        numbers[start : start + step] = floats.to_numpy(zero_copy_only=False)
    return numbers


def _parse_words(words: pa.Array, mark: str) -> tuple[Array, Array]:
    words = pc.replace_substring_regex(words, _SPACES, " ")
    words = pc.replace_substring(pc.utf8_lower(pc.utf8_trim(words, " ")), "−", "-")
    if mark == ",":
        words = pc.replace_substring_regex(words, r"^,$|^(n),( ?[adqf]),?$", r"\1.\2")
    grouped = _matches(words, r"[+-]?[1-9]\d{0,2}([, '’]\d{3})+(\.\d*)?")
    digits = pc.if_else(grouped, pc.replace_substring_regex(words, "[, '’]", ""), words)
    plain = _matches(digits, _PLAIN)
    if mark == "?":
        plain &= ~_matches(words, r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
    numbers = _cast(pc.if_else(plain, digits, None))
    kinds = np.where(plain, np.where(np.isinf(numbers), UNCLEAR, NUMBER), TEXT).astype(np.int8)
    numbers[kinds != NUMBER] = np.nan
    others = np.flatnonzero(~plain)
    found = map(_WORD.fullmatch, words.take(others).to_numpy(zero_copy_only=False))
    kinds[others] = [int(str(own.lastgroup)[-1]) if own else TEXT for own in found]
    numbers[kinds == BELOW] = 0
    return numbers, kinds


def _matches(text: pa.Array, pattern: str) -> Array:
    found = pc.match_substring_regex(text, f"^({pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)
