"""The modality whose features are a score per sample and set."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mmray.common.errors import InputError
from mmray.common.names import fold
from mmray.design.task import SETS, Task
from mmray.study.schema import Study


def wants_set_scores(study: Study, task: Task) -> bool:
    """Return whether the study asks for the modality, under `sets` or among its `modalities`."""
    named = SETS in map(fold, study.modalities) and SETS not in task.modalities
    return named or bool(study.sets and study.sets.modality)


def with_set_scores(task: Task, members: Mapping[str, list[str]]) -> Task:
    """Return the task with the modality. It reads all metabolites, as normalisation needs them,
    and `members` names those of each set."""
    if SETS in task.modalities:
        raise InputError(f"`sets.modality` needs the name {SETS!r}: give that block another.")
    if not members:
        raise InputError(
            f"The modality `sets` needs sets, but too few features of cohort {task.cohort!r} match "
            "any. Name a GMT file or a column of annotations under `sets.sources`."
        )
    metabolites = np.flatnonzero((task.columns.kinds == "metabolomics") & ~task.columns.categorical)
    in_order = {name: sorted(members[name]) for name in sorted(members)}
    return replace(task, modalities={SETS: metabolites} | task.modalities, set_members=in_order)
