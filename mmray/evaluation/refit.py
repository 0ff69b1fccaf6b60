"""Any series of the plan, ensembles included, fitted in one process."""

from mmray.common.arrays import Array
from mmray.design.plan import Series
from mmray.design.task import Task
from mmray.fitting.ensembles.pipeline import EnsemblePipeline, fit_ensemble
from mmray.fitting.panel import fit_panel
from mmray.fitting.pipeline import Pipeline
from mmray.fitting.trainer import Trainer, build_model


def refit(
    series: Series, task: Task, matrix: Array, split: tuple[int, Array] | None = None
) -> Pipeline | EnsemblePipeline:
    """Fit on all the task's rows, or repeat a cell's fit, given its `split` as the number and the
    training rows. The result reads the columns of the modality's dataset."""
    train, seed = task.dataset(matrix, series.modality), series.seed
    if split:
        train, seed = train.rows(split[1]), series.seed_of(split[0])
    if series.recipe.panel:
        return fit_panel(series.recipe, train, seed)
    if not series.members:
        return Trainer(series.recipe, train.columns).fit(train, seed)
    members, read = series.members.items(), task.inputs(series.modality)
    recipes = {name: member.recipe for name, member in members}
    inputs = {name: read.searchsorted(task.inputs(member.modality)) for name, member in members}
    return fit_ensemble(build_model(series.recipe), recipes, train, seed, inputs)
