"""Telling age, sex and BMI by the names of their columns."""

import re

from mmray.common.names import bare

_USUAL = {
    "age": "age|alter|edad|idade|et[aà]|âge|leeftijd|[aå]lder|年龄|年齢",
    "sex": "sex|gender|(is)?(fe)?male|geschlecht|sex[eo]|sesso|geslacht|kön|性别|性別",
    "BMI": "bmi|bodymassindex|imc",
}
_BEFORE = "clin(ical)?|patient|subject|donor|baseline|factors?(value)?|characteristics|meta"
_AFTER = (
    r"(in)?(years?|yrs?|y)|jahre|kgm[2²]?|baseline|code|gr(oup)?|mf|fm|[012][fm]\w*"
    r"|at(base|birth|blood|coll|diag|draw|enrol|entry|incl|recr|sampl|surg|visit)\w*"
)
_NAMES = {
    key: re.compile(f"({_BEFORE})?({words})({_AFTER})?", re.IGNORECASE)
    for key, words in _USUAL.items()
}


def usual_covariates(names: list[str]) -> list[str]:
    """Return the columns that hold age, sex and BMI; of several, the one with the plainest name."""
    keys = {name: bare(name) for name in names}
    found = ([name for name in names if rule.fullmatch(keys[name])] for rule in _NAMES.values())
    return [min(own, key=lambda name: (len(keys[name]), name)) for own in found if own]
