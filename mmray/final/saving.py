"""From a run's results to its final models."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mmray.cohorts.cohort import Block, Cohort
from mmray.common.arrays import Array
from mmray.design.plan import Planner
from mmray.design.task import Task
from mmray.design.tasks import cohort_matrix, cohort_tasks
from mmray.final.model import FinalModel
from mmray.final.refit import refit
from mmray.final.unusual import UsualRange
from mmray.store.saved_run import SavedRun
from mmray.study.cohort import CohortSpec, TaskSpec
from mmray.study.extras import Panels
from mmray.study.schema import Splits, Study


def save_final(results: SavedRun) -> None:
    """Write each file that the table `final_model` names."""
    for row in results.tables.get("final_model", pd.DataFrame()).itertuples():
        panel = results.study["final"]["panel"]
        fitted = fit_final(results, row.cohort, row.task, row.modality, row.model, panel)
        fitted.save(results.directory / row.file)


def fit_final(
    results: SavedRun, cohort: str, name: str, modality: str, model: str, panel: int | None = None
) -> FinalModel:
    """Refit a model of the run on all the samples of the task `name`."""
    study = Study.model_validate(results.study)
    spec, (task, matrix) = study.cohorts[cohort], _task(results, study, cohort, name)
    if panel:
        task = _narrowed(task, matrix, study, modality, panel)
    series = Planner(task, matrix).series(model, study.recipes, modality, study.seeds[0])
    data = task.dataset(matrix, modality)
    measured = data.select(np.flatnonzero(data.columns.kinds != "batch"))
    return FinalModel(
        cohort=cohort,
        task=name,
        modality=modality,
        name=model,
        classes=task.outcome.outputs,
        columns=data.columns,
        reading=_reading(spec),
        pipeline=refit(series, task, matrix),
        usual=UsualRange.of(measured.X, measured.columns, task.logged),
    )


def _task(results: SavedRun, study: Study, cohort: str, name: str) -> tuple[Task, Array]:
    """The task as the run saw it, from the results alone: the input files may be gone."""

    def own(table: str) -> pd.DataFrame:
        return results.of_task(table, cohort, name)

    spec, samples = study.cohorts[cohort], own("samples").set_index("id").dropna(axis=1, how="all")
    values = results.values(cohort).loc[samples.index]
    blocks = {
        block: Block(rows["kind"].iloc[0], values[rows["feature"]], spec.blocks[block].logged)
        for block, rows in own("feature_list").groupby("block")
    }
    rebuilt = Cohort(cohort, samples, blocks, annotations=values, set_aside=pd.DataFrame())
    matrix, columns = cohort_matrix(rebuilt, study.adjust)
    tasks = {name: TaskSpec(classes=own("classes")["class"].tolist())}
    return next(cohort_tasks(rebuilt, columns, tasks, Splits(), study.preprocess)), matrix


def _narrowed(task: Task, matrix: Array, study: Study, modality: str, size: int) -> Task:
    """The task with only the panel's features in the modality."""
    panels = study.panels or Panels()
    recipes = {panels.model: panels.recipe(study.recipes[panels.model], size)}
    series = Planner(task, matrix).series(panels.model, recipes, modality, study.seeds[0])
    chosen = np.unique(refit(series, task, matrix).columns.sources)  # type: ignore[union-attr]
    return replace(task, modalities={modality: task.modalities[modality][chosen]})


def _reading(spec: CohortSpec) -> dict[str, Any]:
    tables = [*spec.table, *(table for block in spec.blocks.values() for table in block.table)]
    return {
        "id": spec.id,
        "batch": spec.batch,
        "replace": {old: new for table in tables for old, new in table.replace.items()},
        "corrected": spec.quality.correct_drift or spec.quality.min_blank_ratio is not None,
    }
