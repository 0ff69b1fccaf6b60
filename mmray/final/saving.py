"""From a run's results to its final models."""

import numpy as np
import pandas as pd

from mmray.cohorts.cohort import Block, Cohort
from mmray.cohorts.new_samples.reading import Reading
from mmray.common.arrays import Array
from mmray.common.threads import one_thread
from mmray.design.final import final_series
from mmray.design.plan import Planner, Series
from mmray.design.set_modality import wants_set_scores, with_set_scores
from mmray.design.task import Task
from mmray.design.tasks import cohort_matrix, cohort_tasks
from mmray.evaluation.refit import refit
from mmray.final.checks.gauge import Gauge
from mmray.final.checks.guard import Guard
from mmray.final.checks.summary import TrainingSummary
from mmray.final.model import FinalModel
from mmray.final.outputs import Calls, Output, Risks, Values
from mmray.fitting.cutoffs import own_cutoff
from mmray.fitting.panel import inputs_needed
from mmray.fitting.pipeline import Pipeline
from mmray.store.saved_run import SavedRun
from mmray.study.cohort import TaskSpec
from mmray.study.schema import Splits, Study


def save_final(results: SavedRun) -> None:
    """Write each file that the table `final_model` names."""
    for row in results.tables.get("final_model", pd.DataFrame()).itertuples():
        fitted = fit_final(results, row.cohort, row.task, row.modality, row.model, as_asked=True)
        fitted.save(results.directory / row.file)


def fit_final(
    results: SavedRun, cohort: str, name: str, modality: str, model: str, as_asked: bool = False
) -> FinalModel:
    """Refit a model of the run on all the samples of the task `name`.

    With `as_asked` it is the one in `final_model`, with the study's panel and cut-off.
    """

    def own(table: str) -> pd.DataFrame:
        return results.of_task(table, cohort, name)

    study = stored_study(results)
    task, matrix = stored_task(results, study, cohort, name)
    planner = Planner(task, matrix)
    series = final_series(planner, study, [modality]) if as_asked else None
    series = series or planner.series(model, study.recipes, modality, study.seeds[0])
    train = task.dataset(matrix, modality)
    with one_thread(matrix.size):
        pipeline = refit(series, task, matrix)
    needed = np.ones(len(train.columns), bool)
    if series.recipe.panel and isinstance(pipeline, Pipeline):
        needed = inputs_needed(pipeline, train.columns)

    tested = own("final_predictions") if as_asked else pd.DataFrame()
    tested = tested if len(tested) else _rows_of(own("predictions"), series)
    cutoff = own("final_model")["cutoff"].item() if as_asked else np.nan
    rows = pd.Index(task.ids).get_indexer(tested["id"])
    held_out = tested[task.outcome.prediction_columns].to_numpy(float)
    output = _output(task, rows, held_out, cutoff, own_cutoff(pipeline.model, task.outcome))
    scores = pd.DataFrame(output.scores(held_out)).groupby(rows).mean().reindex(range(len(task.y)))
    described = own("feature_list").set_index("feature")
    reading = Reading.of(study.cohorts[cohort], train.columns, train.X, described)
    summary = TrainingSummary.of(train, logged := reading.features["logged"])
    gauge = Gauge.of(pipeline, output, summary, train.columns, needed)
    batches = own("samples").reindex(columns=["batch"])["batch"].astype(object).fillna("")
    with one_thread(matrix.size):
        guard = Guard.of(train, batches.to_numpy(), logged, scores.to_numpy(), gauge)
    expected = (
        _stated(own("final_model"), task) if as_asked else _summarised(own("summary"), series)
    )
    return FinalModel(
        cohort=cohort,
        task=name,
        modality=modality,
        name=model,
        outcome=task.outcome,
        inputs=train.columns,
        needed=needed,
        reading=reading,
        pipeline=pipeline,
        output=output,
        guard=guard,
        expected=expected,
    )


def stored_study(results: SavedRun) -> Study:
    """Return the run's study, without a sweep: Tune's objects are recorded only by name."""
    return Study.model_validate(results.study | {"sweep": None})


def stored_task(results: SavedRun, study: Study, cohort: str, name: str) -> tuple[Task, Array]:
    """Return the task as the run saw it, from the results alone: the input files may be gone."""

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
    if not spec.outcome:
        tasks = {name: TaskSpec(classes=own("classes")["class"].tolist())}
        spec = spec.model_copy(update={"tasks": tasks})
    task = next(cohort_tasks(rebuilt, columns, spec, Splits(), study.preprocess))
    if wants_set_scores(study, task):
        task = with_set_scores(
            task, own("set_members").groupby("set")["feature"].agg(list).to_dict()
        )
    return task, matrix


def _rows_of(table: pd.DataFrame, series: Series) -> pd.DataFrame:
    named = table.reindex(columns=["modality", "model"])
    return table[(named["modality"] == series.modality) & (named["model"] == series.model)]


def _output(task: Task, rows: Array, held_out: Array, cutoff: float, usual_cutoff: float) -> Output:
    if task.outcome.kind == "classes":
        return Calls.of(task.y[rows], held_out, cutoff, usual_cutoff)
    if task.outcome.kind == "survival":
        return Risks()
    subjects = len(np.unique(rows if task.groups is None else task.groups[rows]))
    return Values.of(task.y[rows], held_out[:, 0], subjects)


def _stated(final: pd.DataFrame, task: Task) -> dict[str, list[float]]:
    row, headline = final.iloc[0].to_dict(), task.outcome.headline
    prefixes = {metric: "ci" if metric == headline else metric for metric in task.outcome.metrics}
    return {m: [row[m], row[f"{p}_low"], row[f"{p}_high"]] for m, p in prefixes.items()}


def _summarised(summary: pd.DataFrame, series: Series) -> dict[str, list[float]]:
    rows = _rows_of(summary, series).itertuples()
    return {row.metric: [row.mean, row.ci_low, row.ci_high] for row in rows}
