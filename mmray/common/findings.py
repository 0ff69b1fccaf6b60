"""Something about the data that a reader of the results should know."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """`code` is stable and snake_case; `subject` is the column, block or sample concerned.

    A warning is a reason to distrust the results; a note says what was done to the data.
    """

    code: str
    subject: str
    message: str
    level: Literal["warning", "note"] = "note"
