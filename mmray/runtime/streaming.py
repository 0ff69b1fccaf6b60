"""A long table's predictions, streamed through Ray Data on this machine or on a cluster."""

import gc
import pickle
from collections.abc import Generator, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from mmray.cohorts.new_samples.parts import Part, parts
from mmray.common.errors import LESS_MEMORY, RunError
from mmray.design.versions import versions
from mmray.final.in_parts import Predicted, as_one_table, predicted
from mmray.runtime.cluster import check_versions, cluster_address
from mmray.runtime.start import ray_started

if TYPE_CHECKING:
    from mmray.final.model import FinalModel

_PARTS_PER_CPU, _MOST_PARTS = 8, 256
"""The parts in one dataset. Ray Data would read ahead without limit if it got them all."""


def streamed(
    model: "FinalModel",
    path: Path,
    explain: int = 0,
    cpus: int | None = None,
    address: str | None = None,
) -> Generator[pd.DataFrame, None, None]:
    """Yield the predictions part by part, in the table's order. The table is read by this process,
    so other nodes need not see it."""
    address = cluster_address(address, cpus)
    with ray_started(cpus, address, lean=True):
        import ray.data

        from mmray.runtime.collector import lacks_memory, last_line

        settings = ray.put(pickle.dumps(model)), explain, versions() if address else None
        try:
            yield from as_one_table(_predictions(parts(path), settings))
        except (ray.exceptions.RayError, ray.data.exceptions.SystemException) as error:
            if lacks_memory(error):
                raise RunError(f"Too little memory to predict {path.name}. {LESS_MEMORY}") from None
            raise RunError(f"Ray Data failed. {last_line(error)}") from error


def _predictions(left: Iterator[Part], settings: tuple[Any, ...]) -> Iterator[Predicted]:
    while (stretch := _next_stretch(left)) is not None:
        results = stretch.map_batches(_predict, fn_args=settings, batch_size=None)
        for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
            for result in map(pickle.loads, batch["item"]):
                if isinstance(result, Exception):
                    raise result
                yield result
        del stretch, results
        gc.collect()  # A finished dataset holds its blocks in cycles.


def _next_stretch(left: Iterator[Part]) -> Any:
    """Return a dataset with a pickled part in each block, or None if no part is left."""
    import ray.data

    cpus = max(int(ray.cluster_resources().get("CPU", 0)), 1)
    blocks = [_block(part) for part in islice(left, min(_PARTS_PER_CPU * cpus, _MOST_PARTS))]
    if not blocks:
        return None
    dataset = ray.data.from_blocks(blocks)
    dataset.context.enable_progress_bars = dataset.context.print_on_execution_start = False
    dataset.context.execution_options.preserve_order = True
    return dataset


def _predict(batch: Any, model: Any, explain: int, expected: Any) -> Iterator[pa.Table]:
    """An error that is meant for the user is a result, as Ray Data would wrap it in a traceback."""
    try:
        check_versions(expected)
        for part in map(pickle.loads, batch["item"]):
            yield _block(predicted(_opened(model), part, explain))
    except (RunError, MemoryError) as error:
        yield _block(error)


@lru_cache(1)
def _opened(model: Any) -> "FinalModel":
    import ray

    return pickle.loads(ray.get(model))


def _block(item: object) -> pa.Table:
    return pa.table({"item": [pickle.dumps(item)]})
