"""Cohorts as Arrow blocks in Ray Data, which reach each node once."""

import pyarrow as pa
import ray

from mmray.common.arrays import Array
from mmray.design.job import Job


def cohort_blocks(job: Job) -> dict[str, ray.ObjectRef]:
    """One block per cohort. `from_arrow` would start a worker only to read each block's size."""
    import ray.data

    # A row's features are one fixed-size list: thousands of columns would slow every schema check.
    tables = [
        pa.table({"features": pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])})
        for matrix in job.matrices.values()
    ]
    return dict(zip(job.matrices, ray.data.from_blocks(tables).to_arrow_refs(), strict=True))


def matrix_of(block: pa.Table) -> Array:
    """A read-only view, without a copy."""
    return block["features"].chunk(0).flatten().to_numpy().reshape(len(block), -1)
