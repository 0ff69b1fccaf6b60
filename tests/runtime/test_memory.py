"""Too little memory. `experiments.cluster.limits` has Ray's own monitor end a real worker."""

import pytest
import ray
from ray.exceptions import ActorDiedError, OutOfMemoryError, RayTaskError

from mmray import RunError
from mmray.common.errors import LESS_MEMORY
from mmray.runtime.collector import answer
from tests.in_process import run_in_process
from tests.runtime.studies import study_file, unruly


def test_a_model_that_cannot_allocate_gets_one_line(tmp_path):
    models = {"greedy": unruly(fault="allocation"), "plsda": {}}
    [line] = run_in_process(study_file(tmp_path, model_settings=models)).failures
    assert "greedy" in line and "Too little memory" in line and line.endswith(LESS_MEMORY)


@pytest.mark.parametrize(
    "error",
    [
        RayTaskError("tabulate", "Traceback\n...", MemoryError()).as_instanceof_cause(),
        OutOfMemoryError("Task was killed\ndue to the node running low on memory."),
        ActorDiedError(),
    ],
)
def test_a_collector_that_lacks_memory_gets_one_line(monkeypatch, error):
    def failing(call):
        raise error

    monkeypatch.setattr(ray, "get", failing)
    with pytest.raises(RunError, match=r"^.*oo little memory.*fewer `--cpus`.*$"):
        answer(None)
