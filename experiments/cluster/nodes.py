"""A head and two worker nodes give the tables of a local run, however the study reaches them.

python -m experiments.cluster.nodes [address] [sweep] [job] [s3] [mismatch]

`s3` needs `moto_server` (`pip install "moto[server]"`) on the path.
"""

import shutil
import sys
from functools import cached_property

from experiments.cluster.studies import mixed_study, report_same, run_locally
from mmray.store.status import status_text
from tests.runtime.lab import ADDRESS, HEAD, Lab, why_not
from tests.runtime.studies import MMRAY, ROOT, stored_files, study_file, unruly, wait_for

SWEEP = {
    "model": "slow",
    "space": {"n_components": [1, 2, 3, 4], "scale": [True, False]},
    "halving": {"first": 2, "factor": 2},
}
_S3 = f"s3://cells/run?endpoint_override={HEAD}:9000&scheme=http&region=us-east-1"
AWS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
_BUCKET = f"""
import time, urllib.request as web
for attempt in range(600):
    try:
        web.urlopen(web.Request("http://{HEAD}:9000/cells", method="PUT"))
        break
    except OSError:
        time.sleep(0.2)
"""


class Checks:
    def __init__(self, lab):
        self.lab, self.study = lab, mixed_study(lab.folder / "study")
        self.live = [lab.add_worker(), lab.add_worker()]
        for node in self.live:
            node.run("test", "-e", self.study, status=1)

    @cached_property
    def expected(self):
        return run_locally("run", self.study, self.lab.folder / "local")

    def address(self):
        out, expected = self.lab.folder / "address", self.expected
        self._disturbed(out, *MMRAY, "run", self.study, "--out", out, "--address", ADDRESS)
        report_same("--address, a node replaced", out, expected)

    def sweep(self):
        folder, models = self.lab.folder / "sweep", {"slow": unruly(seconds=0.7)}
        study = study_file(folder, model_settings=models, sweep=SWEEP, splits={"repeats": 8})
        out, expected = folder / "out", run_locally("sweep", study, folder / "local")
        self._disturbed(out, *MMRAY, "sweep", study, "--out", out, "--address", "auto")
        report_same("A sweep, a node replaced", out, expected)

    def job(self):
        out, expected = self.lab.folder / "job", self.expected
        submit = ["ray", "job", "submit", "--address", "http://127.0.0.1:8265"]
        run = ["--working-dir", self.study.parent, "--", *MMRAY, "run", "study.yaml", "--out"]
        assert "Ray deletes" in self.lab.head.run(*submit, *run, "results", status=1)
        print("A job refused a folder that would vanish", flush=True)
        self._disturbed(out, *submit, *run, out)
        report_same("ray job submit, a node replaced", out, expected)

    def s3(self):
        head, out, expected = self.lab.head, self.lab.folder / "s3", self.expected
        head.spawn("sh", "-c", f"moto_server -H {HEAD} -p 9000 >/dev/null 2>&1")
        head.run(sys.executable, "-c", _BUCKET)
        run = [*MMRAY, "run", self.study, "--store", _S3, "--out"]
        self._disturbed(out, *run, out, "--address", ADDRESS)
        assert not stored_files(out)
        report_same("The store on S3, a node replaced", out, expected)
        # Had a cell been missing, this run would have asked for a cluster that is not there.
        again = self.lab.folder / "s3_again"
        head.run(*run, again, "--address", f"{HEAD}:9000")
        report_same("A new folder from the same S3 store, with no cell run", again, expected)

    def mismatch(self):
        other = self.lab.folder / "other"
        shutil.copytree(ROOT / "mmray", other / "mmray")
        with (other / "mmray" / "measures.py").open("a") as file:
            file.write("# Another version.\n")
        for node in self.live:
            node.kill()
        # The workers cannot see that folder, so they alone find mmray on the usual path.
        out, path = self.lab.folder / "mismatch", {"PYTHONPATH": f"{other}:{ROOT}"}
        self.live = [self.lab.add_worker()]
        run = [*MMRAY, "run", self.study, "--out", out, "--address", ADDRESS]
        said = self.lab.head.run(*run, environment=path, status=1)
        assert "Install the same mmray" in said, said
        assert not stored_files(out)
        print(f"Another version is refused: {said.strip()}", flush=True)

    def _disturbed(self, out, *command):
        """Run it, and once cells are being done kill one node and add another."""
        run = self.lab.head.spawn(*command)

        def under_way():
            text = status_text(out) if (out / "mmray.json").exists() else ""
            begun = "Fitting" in text and ": 0 of" not in text
            assert run.poll() is None, run.communicate()[0]
            return begun and next((node for node in self.live if node.is_fitting()), None)

        self.live.remove(victim := wait_for(under_way))
        victim.kill()
        print("  Killed a node at", status_text(out).splitlines()[1], flush=True)
        self.live.append(self.lab.add_worker())
        output = run.communicate()[0]
        assert run.returncode == 0, output


def main(names):
    with Lab() as lab:
        lab.environment |= AWS
        lab.start_head(jobs="job" in names)
        checks = Checks(lab)
        for name in names:
            getattr(checks, name)()


if __name__ == "__main__":
    sys.exit(why_not() or main(sys.argv[1:] or ["address", "sweep", "job", "s3", "mismatch"]))
