"""SHAP values for the cell of a voting or stacking ensemble."""

from collections.abc import Mapping

import numpy as np

from mmray.design.plan import Series
from mmray.evaluation.explanations import keep_attributions
from mmray.evaluation.records import Cell
from mmray.fitting.ensembles.combiner import Combiner
from mmray.fitting.ensembles.explain import explain
from mmray.fitting.ensembles.pipeline import EnsemblePipeline
from mmray.fitting.trainer import Trainer
from mmray.models.model import Model
from mmray.outcomes.dataset import Dataset


def keep_shap_values(
    cell: Cell,
    series: Series,
    members: Mapping[str, Cell],
    combiner: Model,
    train: Dataset,
    test: Dataset,
    seed: int,
) -> None:
    """Members keep predictions, not models, so those with a say redo their last fit from what
    their searches chose. `shap_totals` completes the sum for the features that are not listed."""
    fused_late = any(member.modality != series.modality for member in series.members.values())
    if cell.permutation or fused_late or not isinstance(combiner, Combiner):
        return
    ensemble = EnsemblePipeline(dict.fromkeys(members), combiner, train.n_classes)
    for say, (name, member) in zip(combiner.weights_, members.items(), strict=True):
        if say:
            trainer = Trainer(series.members[name].recipe, train.columns)
            ensemble.members[name] = trainer.fit(train, seed, str(member.arrays["choice"]))
    target = np.ones_like(test.y) if train.n_classes == 2 else test.y
    if found := explain(ensemble, train.X, test.X, target, seed):
        keep_attributions(cell, "test", found.values[:, : len(cell.evidence)], test)
        cell.tables["shap_totals"] = {
            "row": np.arange(len(target)),
            "base": found.base,
            "unlisted": found.values.sum(axis=1) - cell.arrays["attributions"].sum(axis=1),
        }
