"""Real runs that go wrong. The decisions are tested without Ray, in test_dispatcher."""

import signal
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

import mmray
from mmray.cli import app
from mmray.runtime.dispatcher import DIED
from mmray.store.status import status_text
from tests.in_process import run_in_process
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
        line = [*MMRAY, "run", study, "--out", out, "--cpus", "1"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        runs.append(subprocess.Popen(line, env=ENVIRONMENT, text=True, **pipes))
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
    hurry, out = tmp_path / "hurry", tmp_path / "out"
    slow = unruly(seconds=0.2, hurry=str(hurry))
    study = study_file(tmp_path, model_settings={"slow": slow}, permutations=59)
    for stop, status in [(signal.SIGTERM, 130), (signal.SIGKILL, -9)]:  # SIGTERM acts as Ctrl-C.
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
    hurry.touch()
    assert run.communicate()[0].startswith("simulated, case_vs_control")
    assert run.returncode == 0
    assert status_text(out) == "Finished.\nCells: 240 of 240 (100%)\nFailed: 0"
    assert_tables_of_a_plain_loop(out, study)


def run_here(study, monkeypatch):
    """Run the command in this process, without the report."""
    monkeypatch.setattr("mmray.report.write_report", lambda results: None)
    out = study.with_name("out")
    return CliRunner().invoke(app, ["run", str(study), "--out", str(out), "--cpus", "1"]), out


def test_a_cell_that_crashes_or_hangs_fails_alone(tmp_path, monkeypatch):
    run_in_process(study_file(tmp_path))  # Compiling the kernels would count as a hang.
    monkeypatch.setattr("mmray.runtime.dispatcher.MOST_LOSSES", 2)  # Each costs a worker's start.
    models = {fault: unruly(fault=fault, seed=seed_of_split(2)) for fault in ("crash", "hang")}
    run, out = run_here(study_file(tmp_path, model_settings=models, cell_minutes=0.05), monkeypatch)
    assert run.exit_code == 1 and DIED in run.stderr
    assert mmray.load(out).scores["status"].tolist() == ["ok", "ok", DIED, "ok"] * 2
    assert f"1 of crash: {DIED}" in status_text(out)


def test_workers_that_cannot_start_stop_the_run_with_their_error(tmp_path, monkeypatch):
    (tmp_path / "numba.py").write_text("raise ImportError('numba is broken')")
    monkeypatch.syspath_prepend(tmp_path)  # This process has loaded the real one already.
    run, _ = run_here(study_file(tmp_path), monkeypatch)
    assert run.exit_code == 1 and "A worker could not start. numba is broken" in run.stderr
