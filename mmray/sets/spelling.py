"""A key that the usual spellings of a compound's name share, and that its isomers do not."""

import re
import unicodedata

_SIGNS = str.maketrans(
    {"α": " alpha ", "β": " beta ", "γ": " gamma ", "δ": " delta ", "ε": " epsilon "}
    | {"ω": " omega ", "±": " dl ", "−": "-", "–": "-", "‐": "-"}
)
_ROTATIONS = {"(+/-)": " dl ", "(+)": " plus ", "(-)": " minus "}
_WORD = re.compile(r"[^\W\d_]+|\d+")
_FROM_R = re.compile(r"^x(?=\d[\d._]*[a-z]{4}|\.)")
"""R puts an X before a name that starts with a digit or a bracket."""
_SUGAR = re.compile(r"ose|osamin|(?<!carn)itol|gluc|galact|mann|rib[ou]|xyl[ou]|glycer(at|ic|ald)")
_LEFT_HANDED_SUGAR = re.compile(r"fuc|rhamn|arabinose|sorbose|serine")
_GREEK = {"a": "alpha", "b": "beta", "g": "gamma"}
_SAME = {
    **{"icacid": "ate", "sulph": "sulf", "alphaketo": "2oxo", "keto": "oxo", "icosa": "eicosa"},
    **{"eicosa": "eicosa", "butano": "butyr", "propano": "propion", "pentano": "valer"},
    **{"butanoyl": "butyryl", "propanoyl": "propionyl", "pentanoyl": "valeryl"},
    **{"caproate": "hexanoate", "caproicacid": "hexanoate", "caproyl": "hexanoyl"},
    **{"dodecanoyl": "lauroyl", "tetradecanoyl": "myristoyl", "hexadecanoyl": "palmitoyl"},
    **{"octadecanoyl": "stearoyl", "phosphoryl": "phospho", "coenzymea": "coa"},
    **{"5monophosphate": "monophosphate", "5diphosphate": "diphosphate"},
    **{"5triphosphate": "triphosphate", "2deoxy": "deoxy"},
}
_SYSTEMATIC = ("butano", "propano", "pentano")
_REPLACED = re.compile(
    "|".join(
        rf"{part}(?=ate|icacid)" if part in _SYSTEMATIC else part
        for part in sorted(_SAME, key=len, reverse=True)
    )
)
_INVERTED = re.compile(r"^([A-Za-z ]{4,}?),? (\S+-)$")
_REDUNDANT = re.compile(r"(?<=[dl])-?\([+-]\)|^n-(?=[a-z]+an(oic|oate|ol)\b)")
"""A rotation after the hand, and `n-` for a straight chain."""
_OPTICAL = re.compile(r"^(?:\((?:\d*[RS],?)+\)|[DL]|\([+-]\))-")

_PLATFORM = r"pos|neg|positive|negative|hilic|rp|c18|gc|lc|ms|nmr|nist|results|pm[\W_]a\d|\d?tms"
_MARKS = re.compile(
    rf"(?:[\W_]+(?:{_PLATFORM}|cation|anion|[uµμnm]m|[uµμnm]mol\W?l)\W*|\s*\[\d*M[^\]]*\]\d?[+-]?"
    r"|[\s*;]+|__\d+| \(\d+\)|[\s-]*ESI ?\([+-]\))$",
    re.IGNORECASE,
)
_REMARK = re.compile(r"(.{3,}?)(?:\s+[(\[](.+)[)\]]|__([A-Z0-9_]+)_)$")
_SEVERAL = re.compile(r"[a-z)*]{2}\s*[/|;+&]\s*\w|\s(or|and|\+)\s|isobar|isomer", re.IGNORECASE)


def spelling_key(name: str) -> str:
    """Return one key for `L-Glutamic acid`, `glutamate` and `X_L_GLUTAMATE`.

    Case, punctuation, an acid's or its salt's ending, and the hand that the body makes (L, but D
    for sugars) are dropped. Locants and every other mark of an isomer are kept.
    """
    text = unicodedata.normalize("NFKC", name).lower().translate(_SIGNS)
    text = _REDUNDANT.sub("", text)
    if "(" in text:
        for sign, word in _ROTATIONS.items():
            text = text.replace(sign, word)
    words = _WORD.findall(_FROM_R.sub("", text))
    if len(words) > 1 and len(max(words, key=len)) > 2:
        words = _plain_words(words, text)
    joined = "".join(
        f",{word}" if word.isdigit() and before.isdigit() else word
        for before, word in zip(["", *words], words, strict=False)
    )
    return _REPLACED.sub(lambda found: _SAME[found[0]], joined)


def _plain_words(words: list[str], text: str) -> list[str]:
    natural = "d" if _SUGAR.search(text) and not _LEFT_HANDED_SUGAR.search(text) else "l"
    silent = {natural, "dl", "sn", *(["o"] if "carnitine" in text else [])}
    # A letter before a number or at the end is no hand: `vitamin D`, `alanine-d4`.
    kept = [
        word
        for word, after in zip(words, [*words[1:], ""], strict=True)
        if word not in silent or not after or (after.isdigit() and after is words[-1])
    ]
    if len(kept) > 1 and len(kept[1]) > 3:
        kept[0] = _GREEK.get(kept[0], kept[0])
    return kept


def uninverted(name: str) -> str:
    """Return `myo-inositol` for an index's `inositol, myo-`."""
    return _INVERTED.sub(r"\2\1", name)


def without_hand(name: str) -> str:
    """Return the name without a leading (R), (S), D or L."""
    return _OPTICAL.sub("", name)


def unmarked(name: str) -> str:
    """Return the name without the marks that software appends: an adduct, a mode, a unit, `*`."""
    while (shorter := _MARKS.sub("", name)) != name and shorter:
        name = shorter
    return name


def split_remark(name: str) -> tuple[str, str]:
    """Return the two parts of `3-hydroxybutyrate (BHBA)`; the second is empty if there is none."""
    found = _REMARK.fullmatch(name)
    return (unmarked(found[1]), found[2] or found[3]) if found else (name, "")


def names_several(name: str) -> bool:
    """Return whether a name stands for more than one compound, as `leucine/isoleucine` does."""
    return bool(_SEVERAL.search(name))
