"""The collector actor: it makes cells durable, hands members to ensembles, and runs the statistics."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

import pandas as pd
import pyarrow as pa
import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from mmray.dataset import Array
from mmray.evaluation.job import Job
from mmray.evaluation.task import Task
from mmray.imports import resolve
from mmray.results.store import Store


@dataclass(frozen=True)
class Shared:
    """What every worker needs, and fetches once."""

    tasks: dict[tuple[str, str], Task]
    blocks: dict[str, ray.ObjectRef]
    cell_seconds: float


class Collector:
    """It holds nothing that the store does not, so Ray can restart it at any moment."""

    def __init__(self, store: str, analyses: list[str]) -> None:
        self._store = Store(store)
        modules = [f"mmray.analysis.{name}" for name in ("build", "cohort", "cells", *analyses)]
        self._loading = Thread(target=lambda: list(map(import_module, modules)), daemon=True)

    def add(self, cells: pa.Table) -> None:
        self._store.add(cells)

    def cells(self, keys: list[str], wanted: Array) -> list[pa.Table]:
        return [self._store.cells(key, wanted) for key in keys]

    def load_analyses(self) -> None:
        """Import the statistics in the background, to have them ready when the last cell ends."""
        self._loading.start()

    def tabulate(self, job: Job, directory: Path, extra: Mapping[str, pd.DataFrame]) -> None:
        if self._loading.is_alive():
            self._loading.join()
        resolve("mmray.results.tabulate.tabulate")(job, self._store, directory, extra)


def start_collector(store: str, analyses: list[str]) -> Any:
    """On the driver's node, whose disk holds the output folder, and taking none of its CPUs."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor = ray.remote(num_cpus=0, max_restarts=20, max_task_retries=20, scheduling_strategy=here)
    return actor(Collector).remote(store, analyses)
