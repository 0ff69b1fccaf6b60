"""Real runs that go wrong. The decisions are tested without Ray, in test_dispatcher."""

import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest

import mmray
from mmray.runtime.dispatcher import DIED
from mmray.store.status import status_text
from tests.runtime.studies import (
    COLLECTOR,
    ENVIRONMENT,
    MMRAY,
    WORKER,
    assert_tables_of_a_plain_loop,
    descendants,
    is_alive,
    seed_of_split,
    stored_files,
    study_file,
    unruly,
    wait_for,
)


@pytest.fixture
def start():
    runs = []

    def started(study, out):
        line = [*MMRAY, "run", study, "--out", out, "--cpus", "2"]
        options = {
            "env": ENVIRONMENT,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        # A shell makes its background jobs, and so their children, ignore Ctrl-C.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        runs.append(subprocess.Popen(line, preexec_fn=heed, text=True, **options))
        return runs[-1]

    yield started
    for run in runs:
        with run:
            run.kill()


def wait_for_more_cells(run, out):
    before = stored_files(out)
    wait_for(lambda: stored_files(out) > before or run.poll() is not None)
    assert run.poll() is None, run.stdout.read()


def test_a_run_that_is_stopped_in_every_way_ends_as_an_undisturbed_one(start, tmp_path):
    study = study_file(tmp_path, model_settings={"slow": unruly(seconds=0.05)}, permutations=59)
    out = tmp_path / "out"
    for stop, status in [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]:
        run = start(study, out)
        wait_for_more_cells(run, out)
        assert status_text(out).startswith("Running")
        processes = descendants(run.pid)
        janitors = [p.cmdline() for p in descendants(run.pid) if "-P" in p.cmdline()]
        run.send_signal(stop)
        assert run.wait() == status, run.stdout.read()
        wait_for(lambda: not any(map(is_alive, processes)), 30)  # noqa: B023
        assert [Path(line[-2]).exists() for line in janitors] == [False, False]
        assert status_text(out).startswith("Ended before it was done")
    damaged = min(out.glob("store/cells/*"))
    damaged.write_bytes(damaged.read_bytes()[:500])

    run = start(study, out)
    wait_for_more_cells(run, out)
    with pytest.raises(mmray.InputError, match="Another run is writing"):
        mmray.run(study, out)
    descendants(run.pid, COLLECTOR)[0].kill()
    descendants(run.pid, WORKER)[0].kill()
    (out / "so_far.json").unlink(missing_ok=True)
    wait_for(lambda: "permutations as good" in status_text(out) or run.poll() is not None)
    assert run.poll() is None  # The new collector has taken the running figures up again.
    assert run.communicate()[0].startswith("simulated, case_vs_control")
    assert run.returncode == 0
    assert status_text(out) == "Finished.\nCells: 240 of 240 (100%)\nFailed: 0"
    assert_tables_of_a_plain_loop(out, study)


def test_a_cell_that_crashes_or_hangs_fails_alone(start, tmp_path):
    models = {fault: unruly(fault=fault, seed=seed_of_split(2)) for fault in ("crash", "hang")}
    run = start(study_file(tmp_path, model_settings=models, cell_minutes=0.05), tmp_path / "out")
    assert DIED in run.communicate()[0]
    assert run.returncode == 1
    assert mmray.load(tmp_path / "out").scores["status"].tolist() == ["ok", "ok", DIED, "ok"] * 2
    assert f"1 of crash: {DIED}" in status_text(tmp_path / "out")


def test_workers_that_cannot_start_stop_the_run_with_their_error(tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('numba is broken')")
    study = study_file(tmp_path)
    # To check the names of analyses, the driver itself would load numba.
    study.write_text(study.read_text().replace("analyses:\n- permutation\n", ""))
    line = [*MMRAY, "run", study, "--out", tmp_path / "out", "--cpus", "1"]
    broken = ENVIRONMENT | {"PYTHONPATH": f"{tmp_path}:{ENVIRONMENT['PYTHONPATH']}"}
    run = subprocess.run(line, env=broken, capture_output=True, text=True)
    assert run.returncode == 1
    assert "A worker could not start. numba is broken" in run.stderr
