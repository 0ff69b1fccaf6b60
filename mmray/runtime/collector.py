"""The collector actor: it stores cells, hands members to ensembles, and runs the statistics."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

import pandas as pd
import pyarrow as pa
import ray
from ray.exceptions import ObjectStoreFullError, OutOfMemoryError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from mmray.common.arrays import Array
from mmray.common.errors import LESS_MEMORY, InputError, RunError
from mmray.common.imports import lasting_imports
from mmray.design.job import Job
from mmray.design.task import Task
from mmray.runtime.claims import Claims, Place
from mmray.runtime.cluster import check_versions
from mmray.runtime.reporter import Reporter
from mmray.store.cells import REQUESTS_AT_ONCE, Store, is_remote
from mmray.store.folder import read_run

_MOST_RESTARTS = 20
_GO_ON = f"{LESS_MEMORY} The same command then goes on from here."


@dataclass(frozen=True)
class WorkerInputs:
    """The tasks and the data that every worker fetches once, and the models to watch."""

    tasks: dict[tuple[str, str], Task]
    blocks: dict[str, ray.ObjectRef]
    watched: ray.ObjectRef
    cell_seconds: float
    versions: dict[str, str] | None


class Collector:
    """The actor that stores cells. It holds nothing that the store lacks, so Ray may restart it."""

    def __init__(self, store: str, directory: Path, versions: dict[str, str] | None) -> None:
        check_versions(versions)
        self._store, self._directory = Store(store), directory
        self._reporter = Reporter(self._store, directory)
        self._reporter.start()
        self._claims = Claims(self._store.finished)
        self._left: dict[str, int] = {}
        self._beside: Thread | None = None
        self._begun: Any = None

    def add(self, cells: pa.Table, trial: str = "", watched: Sequence[ray.ObjectRef] = ()) -> None:
        """Store cells. A sweep's `trial` hands in all that it has claimed. `watched` comes with
        the cells, as Ray warns of a restartable actor that is made with it."""
        self._store.add(cells)
        self._claims.release(trial, stored=True)
        self._reporter.note(cells, watched)

    def claim(self, trial: str, wanted: list[Place]) -> tuple[Place | None, list[Place]]:
        return self._claims.take(trial, wanted)

    def release(self, trial: str) -> None:
        self._claims.release(trial, stored=False)

    def cells(self, keys: list[str], wanted: Array) -> list[pa.Table]:
        found = [self._store.cells(key, wanted) for key in keys]
        if all(len(table) == len(wanted) for table in found):
            return found
        self._store.refresh()  # Runs in other folders may share the store.
        return [self._store.cells(key, wanted) for key in keys]

    def announce(self, trial: str, cells_left: int) -> None:
        self._left[trial] = cells_left

    def cells_left(self, trial: str) -> int | None:
        """Return the cells that a trial had left when last heard of, counting the current one."""
        return self._left.pop(trial, None)

    def begin_analyses(self, job: Job | None) -> None:
        """Import the statistics in the background, and compute those of `job` that need no cell."""
        self._beside = Thread(target=self._head_start, args=[job], daemon=True)
        self._beside.start()

    @ray.method(max_task_retries=2)  # It is long, and what ended it once may do so again.
    def tabulate(self, job: Job, extra: Mapping[str, pd.DataFrame]) -> None:
        self._reporter.ended.set()
        if self._beside:
            self._beside.join()
        self._store.refresh()
        from mmray.analysis.tabulate import tabulate

        begun, self._begun = self._begun, None
        tabulate(job, self._store, self._directory, extra, begun)

    @ray.method(max_task_retries=2)
    def save_final(self) -> None:
        from mmray.final.saving import save_final

        save_final(read_run(self._directory))

    def _head_start(self, job: Job | None) -> None:
        with lasting_imports():
            from mmray.analysis.build import head_start
        if job:
            with suppress(Exception):  # `tabulate` meets the same error, and reports it.
                self._begun = head_start(job, self._store.cells)


def start_collector(store: str, directory: Path, versions: dict[str, str] | None) -> Any:
    """Start it on the driver's node, whose disk holds the output folder. It takes no CPU."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor = ray.remote(Collector).options(
        num_cpus=0,
        max_restarts=_MOST_RESTARTS,
        max_task_retries=-1,
        max_concurrency=REQUESTS_AT_ONCE if is_remote(store) else 1,
        scheduling_strategy=here,
    )
    return actor.remote(store, directory, versions)


def answer(call: ray.ObjectRef) -> Any:
    """Return the collector's result. An error meant for the user comes without Ray's wrapping."""
    try:
        return ray.get(call)
    except RayError as error:
        if lacks_memory(error):
            raise RunError(
                f"Too little memory to store the results and compute the statistics. {_GO_ON}"
            ) from None
        if isinstance(cause := cause_of(error), InputError | RunError | OSError):
            raise cause from None
        if isinstance(error, RayTaskError):
            raise
        if getattr(error, "actor_init_failed", False):
            raise RunError(f"The results cannot be stored. {last_line(error)}") from None
        raise RunError(
            "The process that stores the results was ended each time, which is what a system does "
            f"when it has too little memory. {_GO_ON}"
        ) from None


def lacks_memory(error: BaseException) -> bool:
    """Return whether an allocation failed, or Ray ended a process to free memory."""
    return isinstance(cause_of(error), MemoryError | OutOfMemoryError | ObjectStoreFullError)


def cause_of(error: BaseException) -> BaseException:
    while isinstance(error, RayTaskError):
        error = error.cause
    return error


def last_line(error: BaseException) -> str:
    """Return the last line of the traceback that Ray puts in an error's text."""
    return str(error).strip().splitlines()[-1].removeprefix(f"{RunError.__module__}.RunError: ")
