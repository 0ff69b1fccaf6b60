"""Any series of the plan, ensembles included, fitted in one process."""

from dataclasses import dataclass

import numpy as np

from mmray.common.arrays import Array
from mmray.design.plan import Series
from mmray.design.task import Task
from mmray.fitting.ensembles.pipeline import EnsemblePipeline, stacked
from mmray.fitting.pipeline import Pipeline
from mmray.fitting.trainer import Trainer, build_model


@dataclass
class OnColumns:
    """A member, which under late fusion reads only some of its ensemble's columns."""

    positions: Array
    pipeline: Pipeline

    def probabilities(self, X: Array) -> Array:
        return self.pipeline.probabilities(X.take(self.positions, axis=1))


def refit(series: Series, task: Task, matrix: Array) -> Pipeline | EnsemblePipeline:
    """Fit on all the task's rows. The result reads the columns of the modality's dataset."""
    train, seed = task.dataset(matrix, series.modality), series.seed
    if not series.members:
        return Trainer(series.recipe, train.columns).fit(train, seed)
    read = np.append(task.modalities[series.modality], task.adjusters)
    held_out, fitted = {}, {}
    for name, member in series.members.items():
        own = task.dataset(matrix, member.modality)
        trainer = Trainer(member.recipe, own.columns)
        held_out[name] = trainer.out_of_fold(own, seed)
        positions = read.searchsorted(np.append(task.modalities[member.modality], task.adjusters))
        fitted[name] = OnColumns(positions, trainer.fit(own, seed))
    combiner = build_model(series.recipe).seeded(seed).learn(stacked(train, held_out))
    return EnsemblePipeline(fitted, combiner, train.n_classes)  # type: ignore[arg-type]
