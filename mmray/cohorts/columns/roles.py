"""Roles of columns and rows, told from the names that laboratories use."""

import re
from collections.abc import Iterable

import numpy as np

from mmray.common.arrays import Array

_CODE = "(ids?|names?|no|nr|num|number|code|identifier|identification|key)"
_COLUMNS = {
    "sample id": f"(samp|samples?|specimen|file){_CODE}?|id|name|uid|uuid",
    "subject": f"(subj|subject|patient|participant|person|individual|donor|animal|mouse|family"
    f"|household|twin|pair|litter){_CODE}?|(study|pat|pt|case|record|source){_CODE}|mrn|pid",
    "row number": f"idx|index|row{_CODE}?|nr|number|serial{_CODE}?|obs|unnamed0",
    "run order": f"(run|injection|inj|acquisition|analysis|analytical|sample|measurement)?"
    f"(order|sequence)|(run|injection|inj){_CODE}?|seq",
    "batch": f"(analytical|run)?batch{_CODE}?",
    "sample type": "(sample|file)type|type|qc|isqc",
    "label": "(class|group|diagnosis|disease|status|outcome|label|condition|phenotype|diabetes)"
    "(name)?|(study|sample|disease)(group|status|class)",
    "bookkeeping": f"(plate|well|box|rack|vial|tube|lab|site|cent(er|re)|cohort|visit){_CODE}?"
    "|.*barcode|(well)?position|(run|collection|sample|sampling|analysis|birth)?(date|day|year)"
    "|time(point)?|(sample)?(volume|amount)|notes?|comments?|remarks?|replicate"
    "|(grand)?totals?|sum|mean|average",
    "clinical": "(age|sex|gender|bmi|weight|height)(gr|group|code|years?|yrs?|y|kg|cm|m|kgm2)?"
    "|(fe)?male|age(at|in).+|race|ethnicity|smok(er|ing)(status)?|stage|grade|egfr|crp|hba1c"
    "|[sd]bp",
}
_COLUMN = re.compile("|".join(f"(?P<r{at}>{rule})" for at, rule in enumerate(_COLUMNS.values())))
_WRAPPED = re.compile(r"(?:factor value|characteristics|comment) ?\[(.*)\]")
_ID_ENDING = re.compile(r".*([ ._-](id|ID|Id)|[a-z](ID|Id))")
_NUMBERED = re.compile(r"\d\d")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")

QC, BLANK, STANDARD = "pooled QC", "blank", "standard"
_ROWS = {
    STANDARD: re.compile(r"(standard|std|calibrat(or|ion|ant)|cal)l?\d*|qclevel[013-9]"),
    QC: re.compile(r"(pooled|pool|p)?(qc|qualitycontrol)(pool|sample|level2)?\d*|pool(ed)?\d*"),
    BLANK: re.compile(r"(solvent|process|extraction|method)?(blank|blk)(sample)?\d*|zerosample"),
}
_CONTROL = re.compile(
    r"(controls?|ctrls?|ctl|con|hc|he|healthy|normal|benign|negative|neg|no|n$|false|placebo|baseline"
    r"|alive|survivors?|non|not)(\b|_)|non(?=[a-z]{4})",
    re.IGNORECASE,
)


def control_first(label: str) -> tuple[bool, float, str]:
    """Return a sort key that puts a class named like a control, or else the lowest, first."""
    is_number = re.fullmatch(r"-?\d+(\.\d+)?", label)
    return not _CONTROL.match(label), float(label) if is_number else 0.0, label.casefold()


def column_role(name: str) -> str | None:
    if _NUMBERED.search(name) and not name.endswith(("d", "D")):
        return None  # A short cut for the thousands of features with numbers in their names.
    folded = name.casefold()
    wrapped = _WRAPPED.fullmatch(folded)
    found = _COLUMN.fullmatch(_NOT_ALPHANUMERIC.sub("", wrapped[1] if wrapped else folded))
    if found:
        return list(_COLUMNS)[int(str(found.lastgroup)[1:])]
    return "id" if _ID_ENDING.fullmatch(name) else None


def row_roles(values: Iterable[str]) -> Array:
    """Return `QC`, `BLANK`, `STANDARD` or "" for each label, sample type or id."""
    values = list(values)
    roles = {}
    for value in set(values):
        bare = _NOT_ALPHANUMERIC.sub("", value.casefold())
        roles[value] = next((role for role, rule in _ROWS.items() if rule.fullmatch(bare)), "")
    return np.array([roles[value] for value in values], object)
