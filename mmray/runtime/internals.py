"""Every change that mmray makes to Ray's internals, for want of a public hook.

Each holds only inside its `with` block. `tests/runtime/test_internals.py` lists what they assume
of Ray's source, and names the assumption that a new Ray breaks.
"""

import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import ray
from ray._private import node, ray_constants, services, worker
from ray.exceptions import OutOfMemoryError, RayActorError, RayTaskError

from mmray.common.errors import MODEL_MEMORY

SKIPPED_PROCESSES = ("start_api_server", "start_monitor", "start_log_monitor")
"""The API server asks the cloud metadata addresses where it runs. The others only cost time."""
_IDLE = "import os, time\nraylet = os.getppid()\nwhile os.getppid() == raylet > 1: time.sleep(1)"
_NO_DASHBOARD_AGENT = [
    f"--dashboard_agent_command={subprocess.list2cmdline([sys.executable, '-ISc', _IDLE])}",
    *("--metrics-agent-port=-1", "--metrics_export_port=-1", "--dashboard_agent_listen_port=-1"),
]
"""The raylet would wait over a second for an agent that only serves the dashboard. It must have
one, so it gets an idle process, and Ray's value for a port that is not in use."""
_WATCH_SECONDS = 150.0


@contextmanager
def _replaced(owner: Any, **replacements: Any) -> Iterator[None]:
    originals = {name: getattr(owner, name) for name in replacements}
    try:
        for name, value in replacements.items():
            setattr(owner, name, value)
        yield
    finally:
        for name, value in originals.items():
            setattr(owner, name, value)


def _nothing(*arguments: Any, **options: Any) -> None:
    return None


@contextmanager
def quiet_driver() -> Iterator[None]:
    """Read the authentication token anew, as Ray keeps it past a shutdown, and drop Ray's notices
    of lost workers, which mmray reports itself."""
    tokens = ray._raylet.AuthenticationTokenLoader.instance()  # type: ignore[attr-defined]
    tokens.reset_cache()
    try:
        with _replaced(worker, print_to_stdstream=_nothing):
            yield
    finally:
        tokens.reset_cache()


@contextmanager
def guarded_head(
    of_workers: Callable[[], AbstractContextManager[None]], meanwhile: Callable[[], None]
) -> Iterator[None]:
    """Make `ray.init` start a head on loopback that asks nothing outside. The process that starts
    the workers is started inside `of_workers()`, and `meanwhile` is called while it comes up."""
    start_processes, start_process = node.Node.start_ray_processes, services.start_ray_process

    def start_without_agent(command: list[str], process_type: str, **options: Any) -> Any:
        if process_type == ray_constants.PROCESS_TYPE_RAYLET:
            # Of a repeated option, the last counts.
            command = [*command, *_NO_DASHBOARD_AGENT, *_one_more_worker(command)]
        return start_process(command, process_type, **options)

    def start_and_wait(head: Any) -> None:
        with of_workers():
            start_processes(head)
        deadline = time.monotonic() + _WATCH_SECONDS
        meanwhile()
        # Ray's own wait, which follows and reports a failure, looks only once a second, and gives
        # up too soon for a busy machine.
        while time.monotonic() < deadline and not head.get_gcs_client().get_all_node_info():
            if head.dead_processes():
                return
            time.sleep(0.02)

    skipped = dict.fromkeys(SKIPPED_PROCESSES, _nothing)
    with (
        _replaced(node.Node, start_ray_processes=start_and_wait, **skipped),
        _replaced(services, start_ray_process=start_without_agent),
        _replaced(ray_constants, ENABLE_RAY_CLUSTER=False, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False),
    ):
        yield


def _one_more_worker(command: list[str]) -> Iterator[str]:
    """Yield the raylet's options for starting the collector's process with the workers'. It would
    else start two late, of which one is never used."""
    for option, _, count in (part.partition("=") for part in command):
        if option in ("--num_prestart_python_workers", "--maximum_startup_concurrency"):
            yield f"{option}={int(count) + 1}"


def ready_workers_used() -> AbstractContextManager[None]:
    """Tune gives its actors variables of their own, which rules out the workers that Ray has
    started already. An embedded Ray's workers have inherited the ones that matter."""
    from ray.tune.execution import class_cache

    return _replaced(class_cache, DEFAULT_ENV_VARS={}, ENV_VARS_TO_PROPAGATE=set())


@contextmanager
def corrected_tune() -> Iterator[None]:
    """Correct two faults of Tune's controller with short trials and lost workers."""
    from ray.air.execution._internal import RayActorManager
    from ray.tune.execution.tune_controller import TuneController

    task_failed = RayActorManager._actor_task_failed
    reuse = TuneController._maybe_reuse_cached_actor

    def any_loss_is_a_death(manager: Any, tracked_actor_task: Any, exception: Exception) -> None:
        """Tune would end the whole run when Ray's memory monitor kills one worker."""
        if not isinstance(exception, RayActorError | RayTaskError):
            said = MODEL_MEMORY if isinstance(exception, OutOfMemoryError) else str(exception)
            exception = RayActorError(error_msg=said)
        task_failed(manager, tracked_actor_task, exception)

    def spare_starting_workers(controller: Any, trial: Any) -> bool:
        """Tune gives a free worker to the first waiting trial, and ends the one that was starting
        for it. With trials shorter than a start, that CPU would never get to work."""
        started = controller._actor_manager._live_actors_to_ray_actors_resources

        def has_worker(one: Any) -> bool:
            return controller._trial_to_actor.get(one) in started

        alike = controller._resources_to_pending_trials[trial.placement_group_factory]
        if has_worker(trial) and not all(map(has_worker, alike)):
            return trial in controller._resetting_trials
        return reuse(controller, trial)

    with (
        _replaced(RayActorManager, _actor_task_failed=any_loss_is_a_death),
        _replaced(TuneController, _maybe_reuse_cached_actor=spare_starting_workers),
    ):
        yield


def idle_workers_kept() -> AbstractContextManager[None]:
    """Tune ends a worker as soon as no trial waits, as between a searcher's batches, and a new one
    takes seconds to start."""
    from ray.tune.utils.object_cache import _ObjectCache

    return _replaced(_ObjectCache, decrease_max=_nothing)


def error_of(trial: Any) -> Any:
    """Return a failed trial's exception. `get_pickled_error` reads a copy that Tune makes later."""
    file = trial.pickled_error_file
    return pickle.loads(Path(file).read_bytes()) if file else None
