"""A long table's predictions, streamed through Ray Data on this machine or on a cluster."""

import pickle
from collections.abc import Generator, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from mmray.cohorts.new_samples.parts import parts
from mmray.common.errors import LESS_MEMORY, InputError, RunError
from mmray.common.files import is_address
from mmray.design.versions import versions
from mmray.final.in_parts import in_order, predicted
from mmray.runtime.cluster import check_versions, cluster_address
from mmray.runtime.start import ray_started

if TYPE_CHECKING:
    from mmray.final.model import FinalModel

_WAITING_BYTES = 20_000_000
"""For each CPU, how much may be read ahead of the predictions."""


def streamed(
    model: "FinalModel",
    path: Path,
    explain: int = 0,
    cpus: int | None = None,
    address: str | None = None,
) -> Generator[pd.DataFrame, None, None]:
    """Yield the predictions part by part, in the table's order. The table is read on this node,
    so the others need not see it."""
    path = path if is_address(path) else path.absolute()
    address = cluster_address(address, cpus)
    with ray_started(cpus, address, lean=True):
        import ray

        from mmray.runtime.collector import lacks_memory, last_line

        settings = ray.put(pickle.dumps(model)), explain, versions() if address else None
        try:
            batches = _pipeline(path, settings).iter_batches(batch_size=None, prefetch_batches=0)
            yield from in_order(item for batch in batches for item in _items(batch))
        except (ray.exceptions.RayError, ray.data.exceptions.SystemException) as error:
            if lacks_memory(error):
                raise RunError(f"Too little memory to predict {path.name}. {LESS_MEMORY}") from None
            raise RunError(f"Ray Data failed. {last_line(error)}") from error


def _pipeline(path: Path, settings: tuple[Any, ...]) -> Any:
    """Each row of the dataset is one pickled part, and then that part's predictions."""
    import ray.data

    start = ray.data.from_blocks([pa.table({"item": [0]})])
    context, cpus = start.context, max(ray.cluster_resources().get("CPU", 0), 1)
    context.enable_progress_bars = context.print_on_execution_start = False
    context.target_max_block_size = 1  # Every part is passed on at once.
    context.execution_options.preserve_order = True
    limits = context.execution_options.resource_limits
    context.execution_options.resource_limits = limits.copy(
        object_store_memory=_WAITING_BYTES * (cpus + 2)
    )
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    read = start.map_batches(
        _read, fn_args=[path], batch_size=None, num_cpus=0, label_selector=here
    )
    return read.map_batches(_predict, fn_args=settings, batch_size=None)


def _read(batch: Any, path: Path) -> Iterator[Any]:
    yield from _as_rows(parts(path))


def _predict(batch: Any, model: Any, explain: int, expected: Any) -> Iterator[Any]:
    def results() -> Iterator[object]:
        check_versions(expected)
        for part in _items(batch):
            yield predicted(_opened(model), part, explain)

    yield from _as_rows(results())


@lru_cache(1)
def _opened(model: Any) -> "FinalModel":
    import ray

    return pickle.loads(ray.get(model))


def _as_rows(items: Iterable[object]) -> Iterator[Any]:
    """Yield a one-row table for each item. An error that is meant for the user is passed on as an
    item, since Ray Data would wrap it in a traceback."""
    try:
        for item in items:
            yield pa.table({"item": [pickle.dumps(item)]})
    except (InputError, RunError, MemoryError) as error:
        yield pa.table({"item": [pickle.dumps(error)]})


def _items(batch: Any) -> Iterator[Any]:
    for item in map(pickle.loads, batch["item"]):
        if isinstance(item, Exception):
            raise item
        yield item
