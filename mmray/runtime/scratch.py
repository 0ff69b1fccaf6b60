"""Temporary folders that go, with the processes that log to them, even when mmray is killed."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[str]:
    """A janitor, which is this file run as a script, acts when its input ends: when the block
    raises, or when this process dies."""
    folder = tempfile.mkdtemp(prefix="mmray", dir=parent)
    with subprocess.Popen(
        [sys.executable, "-P", __file__, folder, str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as janitor:
        yield folder
        shutil.rmtree(folder, ignore_errors=True)
        janitor.kill()


def _end_writers(folder: Path, spared: int) -> None:
    """Ray's agents would spend a minute trying to report that the rest of Ray has gone."""
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            written = (Path(f.path) for f in process.open_files() if getattr(f, "mode", "") != "r")
            if process.pid != spared and any(path.is_relative_to(folder) for path in written):
                process.kill()


if __name__ == "__main__":
    sys.stdin.read()
    try:
        _end_writers(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
    finally:
        shutil.rmtree(sys.argv[1], ignore_errors=True)
