"""The guarded start of Ray: on loopback only, with token authentication, asking nothing outside."""

import logging
import os
import secrets
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mmray.common.errors import RunError
from mmray.runtime.scratch import OWNER, scratch_folder

ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
}
# glibc would hand each fold's freed arrays back to the system, and fault them in for the next.
_QUICK = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
_LEAN = {"MALLOC_MMAP_THRESHOLD_": str(1 << 20), "ARROW_DEFAULT_MEMORY_POOL": "system"}
_PRELOAD = {"RAY_preload_python_modules": "mmray.runtime.preload"}
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Under `uv run`, Ray would pack up the current folder.
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
    "RAY_AIR_NEW_OUTPUT": "0",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1e9",  # The store is what a run resumes from.
    "TUNE_MAX_PENDING_TRIALS_PG": "100000",  # The searcher sets the bound.
}
_EMBEDDED = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On every system: listen on loopback alone.
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # Ray would write one to the home folder, and say so.
    "RAY_enable_metrics_collection": "0",
    "RAY_idle_worker_killing_time_threshold_ms": "60000",  # The first ones wait for Tune.
}
# Should any of Ray's processes make a web request after all, it ends at a closed local port.
_NO_WEB = {
    **dict.fromkeys(("http_proxy", "HTTP_PROXY"), "http://127.0.0.1:9"),
    **dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1,localhost,::1"),
}


@contextmanager
def ray_started(
    cpus: int | None = None,
    address: str | None = None,
    meanwhile: Callable[[], None] = lambda: None,
    lean: bool = False,
) -> Iterator[bool]:
    """Start an embedded Ray, join the cluster at `address`, or use the program's own Ray.

    Yields whether it is embedded. `meanwhile` is called while that one starts. `lean` workers
    import nothing in advance, and give freed memory back.
    """
    workers = ONE_THREAD | (_LEAN if lean else _QUICK)
    with ExitStack() as stack:
        stack.enter_context(environment(_QUIET | ({} if address else _EMBEDDED)))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        import ray

        from mmray.runtime.internals import quiet_driver

        warnings.simplefilter("ignore")  # Importing Ray has switched its own on.
        logging.disable(logging.ERROR)
        stack.callback(logging.disable, logging.NOTSET)
        embedded = not address and not ray.is_initialized()
        if not ray.is_initialized():
            scratch = stack.enter_context(scratch_folder(_short_temp()))
            stack.enter_context(quiet_driver())
            on_terminate = signal.getsignal(signal.SIGTERM)
            stack.callback(ray.shutdown)
            try:
                if address:
                    ray.init(address, log_to_driver=False, runtime_env={"env_vars": workers})
                else:
                    _start_embedded(cpus, scratch, workers | ({} if lean else _PRELOAD), meanwhile)
            except Exception as error:  # Ray raises the bare class, as on an overloaded machine.
                what = f"reach the cluster at {address}" if address else "start Ray"
                raise RunError(f"Cannot {what}. {error}") from error
            if on_terminate is not None and threading.current_thread() is threading.main_thread():
                # Ray has put in a handler that ends in a traceback. SIGTERM now acts as Ctrl-C.
                signal.signal(signal.SIGTERM, signal.default_int_handler)
                stack.callback(signal.signal, signal.SIGTERM, on_terminate)
        yield embedded


def _start_embedded(
    cpus: int | None, scratch: str, workers: dict[str, str], meanwhile: Callable[[], None]
) -> None:
    import ray

    from mmray.runtime.internals import guarded_head

    workers = workers | {OWNER: scratch}
    # Ray passes on the driver's path only after the preload, which could find another mmray.
    workers["PYTHONPATH"] = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    with environment(_NO_WEB), guarded_head(lambda: environment(workers), meanwhile):
        ray.init(
            "local", num_cpus=cpus, include_dashboard=False, log_to_driver=False, _temp_dir=scratch
        )


@contextmanager
def environment(variables: dict[str, str]) -> Iterator[None]:
    """Set variables. Afterwards they, and those that Ray has set, are as they were."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before:
            del os.environ[name]
        os.environ.update(before)


def _short_temp() -> str | None:
    """Ray's sockets lie in its folder, and a socket's path may have about 100 characters."""
    return "/tmp" if os.name == "posix" and len(tempfile.gettempdir()) > 16 else None
