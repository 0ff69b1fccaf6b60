"""What `mmray.runtime.internals` assumes of Ray's source."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import pytest
import ray

import mmray
from mmray.runtime import internals

NODE = "ray._private.node:Node"
CONTROLLER = "ray.tune.execution.tune_controller:TuneController"
MANAGER = "ray.air.execution._internal:RayActorManager"
ASSUMED = [
    (f"{NODE}.__init__", "self.start_ray_processes()"),
    (f"{NODE}.start_ray_processes", "def start_ray_processes(self):"),
    (f"{NODE}.dead_processes", "def dead_processes(self):"),
    (f"{NODE}.get_gcs_client", "def get_gcs_client(self):"),
    ("ray._private.services:get_node_ip_address", "ray_constants.ENABLE_RAY_CLUSTER"),
    ("ray._private.worker:_maybe_modify_runtime_env", "ray_constants.RAY_ENABLE_UV_RUN_RUNTIME"),
    ("ray._private.services:start_raylet", '"--dashboard_agent_command={}"'),
    ("ray._private.services:start_raylet", "ray_constants.PROCESS_TYPE_RAYLET,"),
    ("ray._private.services:start_raylet", '"--num_prestart_python_workers={}"'),
    ("ray._private.services:start_raylet", '"--maximum_startup_concurrency={'),
    ("ray._private.worker:connect", "print_to_stdstream"),
    ("ray.tune.execution.class_cache:_ActorClassCache.get", "DEFAULT_ENV_VARS.copy()"),
    ("ray.tune.execution.class_cache:_ActorClassCache.get", "in ENV_VARS_TO_PROPAGATE"),
    (f"{MANAGER}._actor_task_failed", "self, tracked_actor_task: TrackedActorTask, exception"),
    (f"{MANAGER}._actor_task_failed", "isinstance(exception, RayActorError)"),
    (f"{MANAGER}.__init__", "self._live_actors_to_ray_actors_resources"),
    (f"{CONTROLLER}._maybe_reuse_cached_actor", "(self, trial: Trial) -> bool:"),
    (f"{CONTROLLER}._maybe_reuse_cached_actor", "trial in self._resetting_trials"),
    (f"{CONTROLLER}.__init__", "self._trial_to_actor"),
    (f"{CONTROLLER}.__init__", "self._resources_to_pending_trials"),
    (f"{CONTROLLER}._unstage_trial_with_resources", "self._actor_cache.decrease_max("),
    ("ray.tune.utils.object_cache:_ObjectCache.cache_object", ">= self._max_num_objects[key]"),
    ("ray.tune.experiment:Trial.handle_error", "self.pickled_error_file"),
]
ADVICE = f"Ray {ray.__version__} has changed what mmray/runtime/internals.py relies on:"


@pytest.mark.parametrize(("place", "text"), ASSUMED)
def test_rays_source_is_as_assumed(place, text):
    assert text in inspect.getsource(resolve_name(place)), f"{ADVICE} {place} lacks `{text}`."


def test_a_head_starts_no_process_that_was_not_checked_for_outside_requests():
    steps = [resolve_name(f"{NODE}.start_{part}_processes") for part in ("head", "ray")]
    started = set(re.findall(r"self\.(start_\w+)\(", "".join(map(inspect.getsource, steps))))
    checked = {"start_gcs_server", "start_raylet", "start_ray_client_server"}
    assert started == checked | set(internals.SKIPPED_PROCESSES), f"{ADVICE} a head's processes."


def test_no_other_module_reaches_into_ray_and_none_mocks():
    private = r"unittest|\bray(\.\w+)*\._[a-z]|ray\.tune\.execution"
    files = Path(mmray.__path__[0]).rglob("*.py")
    assert [file.name for file in files if re.search(private, file.read_text())] == ["internals.py"]
    assert "unittest" not in inspect.getsource(internals)


def test_every_change_is_undone():
    owners = [resolve_name(name) for name in (NODE, CONTROLLER, MANAGER, "ray._private.worker")]
    before = [dict(vars(owner)) for owner in owners]
    with internals.quiet_driver(), internals.guarded_head(None, None), internals.corrected_tune():
        assert all(vars(owner) != was for owner, was in zip(owners, before, strict=True))
    assert [dict(vars(owner)) for owner in owners] == before


class Trial:
    placement_group_factory = "one core"


@pytest.mark.parametrize(
    ("started", "takes_the_free_worker"),
    [({"first"}, [False, True]), ({"first", "second"}, [True, True]), (set(), [True, True])],
)
def test_a_free_worker_goes_to_a_trial_that_has_none_starting(
    monkeypatch, started, takes_the_free_worker
):
    kind = resolve_name(CONTROLLER)
    monkeypatch.setattr(kind, "_maybe_reuse_cached_actor", lambda controller, trial: True)
    waiting = {Trial(): "first", Trial(): "second"}
    controller = SimpleNamespace(
        _actor_manager=SimpleNamespace(_live_actors_to_ray_actors_resources=started),
        _trial_to_actor=waiting,
        _resources_to_pending_trials={"one core": set(waiting)},
        _resetting_trials=set(),
    )
    with internals.corrected_tune():
        taken = [kind._maybe_reuse_cached_actor(controller, trial) for trial in waiting]
    assert taken == takes_the_free_worker
