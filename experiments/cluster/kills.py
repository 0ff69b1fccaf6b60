"""Kill the driver, a worker and the collector at random moments, and compare the tables.

python -m experiments.cluster.kills [KILLS]

Each run starts from an empty folder and suffers each kill twice, in a random order.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from experiments.cluster.studies import mixed_study, report_same, run_locally
from mmray.store.status import status_text
from tests.runtime.studies import (
    COLLECTOR,
    ENVIRONMENT,
    MMRAY,
    WORKER,
    descendants,
    is_alive,
    stored_files,
    wait_for,
)

TITLES = {"worker": WORKER, "collector": COLLECTOR}


class Run:
    def __init__(self, study, out):
        self._line, self.out = [*MMRAY, "run", study, "--out", out, "--cpus", "2"], out
        self.start()

    def start(self):
        self.driver = subprocess.Popen(self._line, env=ENVIRONMENT, stdout=subprocess.DEVNULL)

    def kill(self, victim):
        """Whether there was one to kill. The driver is started again."""
        if self.driver.poll() is not None:
            return False
        if victim in TITLES:
            found = wait_for(lambda: self._find(TITLES[victim]), 600)
            return found is not True and not random.choice(found).kill()
        processes = descendants(self.driver.pid)
        self.driver.kill()
        self.driver.wait()
        wait_for(lambda: not any(map(is_alive, processes)), 60)
        self.start()
        return True

    def _find(self, title):
        return self.driver.poll() is not None or descendants(self.driver.pid, title)


def main(wanted=30):
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        study = mixed_study(Path(folder), permutations=14)
        expected = run_locally("run", study, Path(folder, "calm"))
        files, kills = stored_files(Path(folder, "calm")), 0
        for number in range(1, wanted + 1):
            run, story = Run(study, Path(folder, str(number))), []
            # Moments go by progress, from before the first cell to after the last.
            moments = sorted(random.randint(0, files) for _ in range(6))
            victims = random.sample(["driver", *TITLES] * 2, 6)
            for victim, moment in zip(victims, moments, strict=True):
                wait_for(lambda: _has_reached(run, moment), 600)  # noqa: B023
                time.sleep(random.uniform(0, 1.5))
                where = ", ".join(status_text(run.out).splitlines()[:2]).removeprefix("Running: ")
                if run.kill(victim):
                    story.append(f"{victim} ({where})")
            assert run.driver.wait() == 0
            kills += len(story)
            report_same(f"Run {number}, killed {'; '.join(story)}", run.out, expected)
            if kills >= wanted:
                break
        print(f"{kills} kills")


def _has_reached(run, files):
    if run.driver.poll() is not None:
        return True
    started = (run.out / "mmray.json").exists()
    return started and (stored_files(run.out) >= files or "(100%)" in status_text(run.out))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
