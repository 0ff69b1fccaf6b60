"""Something about the data that a reader of the results should know."""

from typing import Literal, NamedTuple

WHOLLY_CONFOUNDED, DILUTION_ONLY = "wholly_confounded", "dilution_only"
NO_CLAIM = (WHOLLY_CONFOUNDED, DILUTION_ONLY)
"""The codes of the findings under which no model is recommended and no feature is claimed."""


class Finding(NamedTuple):
    """`code` is stable and snake_case; `subject` is the column, block or sample concerned.

    A warning is a reason to distrust the results; a note says what was done to the data.
    """

    code: str
    subject: str
    message: str
    level: Literal["warning", "note"] = "note"
