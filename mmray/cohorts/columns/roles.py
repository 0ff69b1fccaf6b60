"""Roles of columns and rows, told from the names that laboratories use."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from mmray.common.arrays import Array
from mmray.common.names import bare, file_stem

_CODE = "(ids?|names?|no|nr|num|number|code|identifier|identification|key)"
_ENDPOINT = "(os|pfs|dfs|rfs|efs|pfi|dfi|surv|survival|overallsurvival)"
_STATUS = "(status|stat|event|censor(ed)?|ind(icator)?)"
EVENT = (
    f"{_ENDPOINT}{_STATUS}?|(dss|vital|fu|followup){_STATUS}|.*mortality.*"
    f"|(event|death|dead|died|deceased|alive|relapse|recurrence|progression){_STATUS}?"
    r"|cens(or|ored)?|cnsr|(death|dead|died)(at|by|within)?\d+(d|days?|m|months?|y|years?)"
)
"""The names of a column that says whether an event happened, as `bare` spells them."""
_COLUMNS = {
    "sample id": f"((client|parent)?samples?|samp|specimen|file){_CODE}?|clientidentifier"
    "|id|name|uid|uuid",
    "subject": f"(subj|subject|patient|participant|person|individual|donor|animal|mouse|family"
    f"|household|twin|pair|litter){_CODE}?|(study|pat|pt|case|record|source){_CODE}|mrn|pid",
    "row number": f"idx|index|row{_CODE}?|nr|number|serial{_CODE}?|obs|unnamed0",
    "run order": f"(run|injection|inj|acquisition|analysis|analytical|sample|measurement)?"
    f"(order|sequence)|(run|injection|inj){_CODE}?|seq",
    "batch": f"(analytical|run)?batch{_CODE}?",
    "sample type": "(sample|file)type|type|qc|isqc",
    "label": "(class|group|diagnosis|disease|status|outcome|label|condition|phenotype|diabetes"
    "|response|target|classe|klasse|gruppe|groupe|grupo|diagnose|分组|组别)(name)?"
    f"|(study|sample|disease)(group|status|class)|casecontrol|{EVENT}",
    "bookkeeping": f"(plate|well|box|rack|vial|tube|lab|site|cent(er|re)|cohort|visit){_CODE}?"
    "|.*barcode|(well)?position|(run|collection|sample|sampling|analysis|birth)?(date|day|year)"
    "|time(point)?|(sample)?(volume|amount)|notes?|comments?|remarks?|replicate"
    "|(grand)?totals?|sum|mean|average|(qc|assay)warning|(sample|assay)qc",
    "follow-up": f"({_ENDPOINT}|followup|(fu|event|dss)time)(time)?(in)?"
    "(days?|weeks|months?|years?)?|(time|days|months|years)to.+"
    "|(time|fu)(in)?(days|months|years)|days|months",
    "clinical": "(age|sex|gender|bmi|weight|height)(gr|group|code|years?|yrs?|y|kg|cm|m|kgm2)?"
    "|(fe)?male|age(at|in).+|race|ethnicity|smok(er|ing)(status)?|stage|grade|egfr|crp|hba1c"
    "|[sd]bp|(systolic|diastolic)(bp|bloodpressure)?|waist(circumference)?(cm)?|hypertension"
    "|(sofa|apache(ii)?|mmse|meld)(score)?",
}
_COLUMN = re.compile("|".join(f"(?P<r{at}>{rule})" for at, rule in enumerate(_COLUMNS.values())))
_WRAPPED = re.compile(
    r"(?:factor value|characteristics|comment) ?\[(.*)\]|(?:attribute|clin|clinical)[_.](.+)"
)
_CLINICAL_PREFIXES = ("clin_", "clinical_", "clin.", "clinical.")
_ID_ENDING = re.compile(r".*([ ._-](id|ID|Id)|[a-z](ID|Id))")
_NUMBERED = re.compile(r"\d\d")
_MAY_BE_NUMBERED = re.compile("mortality|dea[dt]|died|egfr|d$")
_UNIT = re.compile(r"(?<=\w) ?[(\[][^()\[\]]*[/%=][^()\[\]]*[)\]]$")

QC, BLANK, STANDARD = "pooled QC", "blank", "standard"
_ROWS = {
    STANDARD: re.compile(r"(standard|std|calibrat(or|ion|ant)|cal)l?\d*|qclevel[013-9]"),
    QC: re.compile(r"(pooled|pool|p)?(qc|qualitycontrol)(pool|sample|level2)?\d*|pool(ed)?\d*"),
    BLANK: re.compile(r"(solvent|process|extraction|method)?(blank|blk)(sample)?\d*|zerosample"),
}


@lru_cache(1 << 13)
def column_role(name: str) -> str | None:
    """Return the role that a column's name tells, if any."""
    folded = name.casefold()
    # Nightingale's `Clinical_LDL_C` is measured by NMR with the rest.
    prefixed = folded.startswith(_CLINICAL_PREFIXES) and folded != "clinical_ldl_c"
    otherwise = "clinical" if prefixed else None
    if _NUMBERED.search(name) and not _MAY_BE_NUMBERED.search(folded):
        return otherwise  # A short cut for the thousands of features with numbers in their names.
    wrapped = _WRAPPED.fullmatch(folded)
    core = wrapped[1] or wrapped[2] or "" if wrapped else name
    if found := _COLUMN.fullmatch(bare(_UNIT.sub("", core))):
        return list(_COLUMNS)[int(str(found.lastgroup)[1:])]
    return "id" if _ID_ENDING.fullmatch(name) else otherwise


def row_roles(values: Iterable[str]) -> Array:
    """Return `QC`, `BLANK`, `STANDARD` or "" for each label, sample type or id."""
    values = list(values)
    roles = {}
    for value in set(values):
        key = bare(file_stem(value))
        roles[value] = next((role for role, rule in _ROWS.items() if rule.fullmatch(key)), "")
    return np.array([roles[value] for value in values], object)
