"""Telling mmray's folders from all others, and holding one against every other run."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mmray.common.errors import InputError
from mmray.store.writing import write_text

FORMAT = 1
MARKER = "mmray.json"
_LOCK = ".mmray.lock"
_GLANCE_SECONDS = 0.3
"""`is_claimed` takes the lock for an instant, which must not turn a run away."""


@contextmanager
def claimed(directory: Path) -> Iterator[None]:
    """Hold a folder that is new, empty or mmray's. The system frees it however the process ends."""
    with ExitStack() as held:
        try:
            directory.mkdir(parents=True, exist_ok=True)
            names = {file.name for file in directory.iterdir() if not file.name.startswith(".")}
            if MARKER in names:
                check_format(directory)
            elif names:
                raise InputError(
                    f"{directory} holds files that are not mmray's results. Name a new or empty "
                    "folder."
                )
            held.enter_context(FileLock(directory / _LOCK, timeout=_GLANCE_SECONDS))
            if MARKER not in names:
                write_json(directory / MARKER, {"format": FORMAT})
        except Timeout:
            raise InputError(
                f"Another run is writing to {directory}. Wait for it, or name another folder."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot write results to {directory}: {error.strerror}.") from None
        yield


def is_claimed(directory: Path) -> bool:
    try:
        with FileLock(directory / _LOCK, timeout=0):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


def check_format(directory: Path) -> None:
    try:
        found = json.loads((directory / MARKER).read_bytes())["format"]
    except OSError:
        raise InputError(f"{directory} is not a folder of mmray's results.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{directory / MARKER} is damaged. Copy it from a backup or from another folder of "
            "results, or run the study into a new folder."
        ) from None
    if found != FORMAT:
        raise InputError(
            f"{directory} has format {found}, and this mmray reads format {FORMAT}. Upgrade mmray."
        )


def write_json(path: Path, content: object) -> None:
    """A reader sees the old file or the new one, never a part."""
    write_text(path, json.dumps(content))
