import subprocess
import sys
from pathlib import Path

import pytest

from mmray.runtime.scratch import scratch_folder

_WAIT = [sys.executable, "-c", "import sys; sys.stdin.read()"]


def test_an_error_ends_the_folders_writers_but_not_its_readers():
    with pytest.raises(ZeroDivisionError), scratch_folder() as folder:
        log = Path(folder, "log")
        own, read = log.open("w"), log.open()
        writer = subprocess.Popen(_WAIT, stdin=subprocess.PIPE, stdout=own)
        reader = subprocess.Popen(_WAIT, stdin=subprocess.PIPE, pass_fds=[read.fileno()])
        raise ZeroDivisionError
    with own, read, writer, reader:
        assert not Path(folder).exists()
    assert writer.returncode == -9
    assert reader.returncode == 0 or sys.platform != "linux"  # Only Linux tells them apart.
