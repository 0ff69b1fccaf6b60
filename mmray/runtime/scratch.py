"""Temporary folders that go even when the process is killed."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

# Its input ends when its parent does. Ray's workers take another second to notice.
_JANITOR = (
    "import sys; sys.stdin.read(); import shutil, time; time.sleep(2);"
    " shutil.rmtree(sys.argv[1], ignore_errors=True)"
)


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[str]:
    folder = tempfile.TemporaryDirectory(prefix="mmray", dir=parent, ignore_cleanup_errors=True)
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _JANITOR, folder.name],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as janitor:
        try:
            yield folder.name
        finally:
            folder.cleanup()
            janitor.kill()
