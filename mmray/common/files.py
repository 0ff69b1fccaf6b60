"""Files as bytes and as text, within the limits on size."""

from collections.abc import Callable
from pathlib import Path

from charset_normalizer import from_bytes

from mmray.common.errors import InputError, suggest

MAX_BYTES = 1_500_000_000
MAX_ENTRIES = 60_000_000
MAX_COLUMNS = 200_000
MAX_ROWS = 5_000_000
# Chinese is GB 2312, the core of GBK: most Windows-1252 text is also valid as the whole of GBK.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "gb2312"]


def is_address(path: Path) -> bool:
    """Return whether a path was written as `s3://...`, of which `Path` keeps one slash."""
    return path.parts[:1] == ("s3:",)


def as_written(path: Path) -> str:
    return "s3://" + "/".join(path.parts[1:]) if is_address(path) else path.as_posix()


def read_bytes(path: Path, check: Callable[[Path], None] = lambda _: None) -> bytes:
    """`check` may refuse the file before it is held in memory."""
    if "\0" in str(path):
        raise InputError(f"{str(path)!r} is not a path. Write it with / or in 'single quotes'.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is larger than {MAX_BYTES / 1e9:g} GB, the limit.")
        check(path)
        return path.read_bytes()
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*")]
        hint = suggest(path.name, beside) if beside else "Check the path."
        raise InputError(f"There is no file {path}. {hint}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def as_utf8(data: bytes, source: str, encoding: str | None = None) -> tuple[bytes, str]:
    """Return some text as UTF-8, and the name of the encoding that it was in."""
    allowed = [encoding] if encoding else _ENCODINGS
    # A table is no prose, so it is neither refused for its symbols nor judged by its language.
    matches = from_bytes(
        data, threshold=10, language_threshold=1, cp_isolation=allowed, preemptive_behaviour=False
    )
    match = min(matches, key=lambda one: one.encoding != "utf_8", default=None)
    if match is None or str(match).count("\0", 0, 200) > 8:
        raise InputError(
            f"{source} is not text in {encoding or 'a usual encoding'}. Save it as UTF-8, or give "
            "`encoding`."
        )
    return str(match).encode(), match.encoding


def check_size(source: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_ENTRIES:
        raise InputError(
            f"{source} has {rows:,} rows and {columns:,} columns. The limits are {MAX_ROWS:,} "
            f"rows, {MAX_COLUMNS:,} columns and {MAX_ENTRIES:,} cells: filter or split the table."
        )
