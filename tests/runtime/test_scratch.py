import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from mmray.runtime.scratch import OWNER, _end_processes, scratch_folder
from tests.runtime.studies import wait_for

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
    assert writer.returncode == -9 or sys.platform != "linux"  # Only Linux tells a writer.
    assert reader.returncode == 0


def test_where_modes_are_unknown_only_the_folders_own_processes_are_ended(tmp_path, monkeypatch):
    own = subprocess.Popen(_WAIT, stdin=subprocess.PIPE, env=os.environ | {OWNER: str(tmp_path)})
    reader = subprocess.Popen(_WAIT, stdin=subprocess.PIPE)
    with own, reader:
        without_mode = SimpleNamespace(path=str(tmp_path / "log"))
        monkeypatch.setattr(psutil.Process, "open_files", lambda process: [without_mode])
        monkeypatch.setattr(
            psutil, "process_iter", lambda: map(psutil.Process, [own.pid, reader.pid])
        )
        wait_for(lambda: psutil.Process(own.pid).environ())
        _end_processes(str(tmp_path), os.getpid())
    assert own.returncode != 0 and reader.returncode == 0
