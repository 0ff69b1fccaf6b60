"""An overview of all samples: PCA of each block, and SUM-PCA of each modality with several."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun, long_frame
from mmray.common.arrays import Array, ArrayTable
from mmray.outcomes.dataset import Dataset
from mmray.preprocess.blocks import Preprocessing
from mmray.stats.pca import block_contributions, hotelling_ellipse, sum_pca

COMPONENTS = 5


@analysis(gives=["pca_scores", "pca_loadings", "pca_components", "pca_ellipses"], early=True)
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    data, parts = preprocessed(run), defaultdict(list)
    for modality in filterfalse(run.task.scores_sets, run.task.modalities):
        chosen = np.flatnonzero(np.isin(data.columns.blocks, run.task.blocks(modality)))
        for name, lead, table in _parts(data.select(chosen), run.task.ids) if len(chosen) else ():
            parts[name].append(({"modality": modality} | lead, table))
    return {name: long_frame(found) for name, found in parts.items()}


def preprocessed(run: TaskRun) -> Dataset:
    """All rows after the study's own steps, which read no label. Nothing is predicted from it."""
    steps = {  # SUM-PCA weighs the blocks itself, and a block alone keeps its own scale.
        key: [step for step in chain if step != "equal_blocks"]
        for key, chain in run.task.preprocess.items()
    }
    fitted, X = Preprocessing(steps, run.data.columns, run.task.logged).learn(run.data.X)
    return run.data.with_columns(X, fitted.columns)


def _parts(data: Dataset, ids: Array) -> Iterator[tuple[str, dict[str, Any], ArrayTable]]:
    blocks, labels, codes = data.columns.blocks, data.outcome.labels, data.outcome.labelled(data.y)
    scores, loadings, explained = sum_pca(data.X, blocks, COMPONENTS)
    yield "pca_scores", {}, {"id": ids, "label": np.array(labels)[codes]} | _named(scores)
    yield "pca_loadings", {}, {"feature": data.columns.names, "block": blocks} | _named(loadings)
    components = {"component": np.arange(1, len(explained) + 1), "explained": explained}
    for block, shares in block_contributions(loadings, blocks).items():
        yield "pca_components", {"block": block}, components | {"contribution": shares}
    for k in np.unique(codes) if len(explained) > 1 else ():
        pc1, pc2 = hotelling_ellipse(scores[codes == k, :2], vertices=61).T
        outline = {"vertex": np.arange(len(pc1)), "pc1": pc1, "pc2": pc2}
        yield "pca_ellipses", {"label": labels[k]}, outline


def _named(values: Array) -> ArrayTable:
    """A column for each component, empty past the rank."""
    filled = np.pad(values, ((0, 0), (0, COMPONENTS - values.shape[1])), constant_values=np.nan)
    return {f"pc{number}": column for number, column in enumerate(filled.T, 1)}
