"""Something about the data that a reader of the results should know."""

from typing import Literal, NamedTuple

WHOLLY_CONFOUNDED, DILUTION_ONLY = "wholly_confounded", "dilution_only"
NO_CLAIM = (WHOLLY_CONFOUNDED, DILUTION_ONLY)
"""The codes of the findings under which no model is recommended and no feature is claimed."""
GROUPS_FOUND, GROUPS_PARTED, FACTOR_FOUND = "groups_found", "groups_parted", "factor_found"
BATCH_CONFOUNDED, CONFOUNDER = "batch_confounded", "clinical_confounded"
LEVEL_DIFFERS, NEIGHBOURS_ALIKE = "level_differs", "neighbours_alike"
NESTS_CLASSES, MAY_BE_TECHNICAL = "nests_classes", "may_be_technical"


class Finding(NamedTuple):
    """`code` is stable and snake_case; `subject` is the column, block or sample concerned.

    A warning is a reason to distrust the results; a note says what was done to the data.
    """

    code: str
    subject: str
    message: str
    level: Literal["warning", "note"] = "note"
