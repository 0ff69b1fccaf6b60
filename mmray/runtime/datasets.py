"""Ray Data datasets as a study's tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from mmray.common.errors import InputError
from mmray.common.files import check_size
from mmray.common.imports import is_rays
from mmray.runtime.start import ray_started
from mmray.study.loading import StudySource


def collected(study: StudySource) -> StudySource:
    """Return the study with a DataFrame in place of each dataset, which is executed once."""
    frames: dict[int, pd.DataFrame] = {}

    def walked(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: walked(own) for key, own in value.items()}
        if isinstance(value, list | tuple):
            return list(map(walked, value))
        if is_rays(value, "Dataset") and id(value) not in frames:
            frames[id(value)] = _frame(value)
        return frames.get(id(value), value)

    if not isinstance(study, Mapping) or "cohorts" not in study:
        return study
    return {**study, "cohorts": walked(study["cohorts"])}


def _frame(dataset: Any) -> pd.DataFrame:
    blocks, rows = [], 0
    with ray_started():  # Or else the dataset might start one, unguarded.
        for block in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
            blocks.append(block)
            check_size("The dataset, so far,", rows := rows + len(block), block.num_columns)
        if not rows:
            raise InputError("The dataset has no rows.")
        return pa.concat_tables(blocks, promote_options="permissive").to_pandas()
