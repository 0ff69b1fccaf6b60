"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches

LESS_MEMORY = "Close other programs, use fewer `--cpus` or a smaller table, or a larger machine."
MODEL_MEMORY = f"Too little memory for this model. {LESS_MEMORY}"


class InputError(ValueError):
    """A study or a table cannot be used. The message names the cause and what to do."""


class RunError(RuntimeError):
    """The input was fine, but the run could not finish."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists a few when none is near."""
    by_folded = {str(option).casefold(): str(option) for option in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    shown = ", ".join(repr(option) for option in list(by_folded.values())[:12])
    return f"Choose from {shown}{', ...' if len(by_folded) > 12 else '.'}"
