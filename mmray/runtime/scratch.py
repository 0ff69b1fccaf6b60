"""Temporary folders that go, with the processes that log to them, even when mmray is killed."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

OWNER = "MMRAY_SCRATCH"
"""A process that has a folder's path in this variable goes with that folder."""


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[str]:
    """Yield a new folder. This file, run as a script, cleans up when its input ends: when the block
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


def _end_processes(folder: str, spared: int) -> None:
    """End the processes that were started for the folder, and those known to write in it. Ray's
    agents would spend a minute trying to report that the rest of Ray has gone."""
    import psutil

    inside = Path(folder).resolve()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            # Only Linux says how a file is open. Elsewhere its holder may be a mere reader.
            written = [f.path for f in process.open_files() if getattr(f, "mode", "r") != "r"]
            writes = any(Path(path).is_relative_to(inside) for path in written)
            if process.pid != spared and (writes or process.environ().get(OWNER) == folder):
                process.kill()


if __name__ == "__main__":
    sys.stdin.read()
    try:
        _end_processes(sys.argv[1], int(sys.argv[2]))
    finally:
        shutil.rmtree(sys.argv[1], ignore_errors=True)
