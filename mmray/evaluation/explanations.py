"""The predictions, importances and attributions that a cell keeps under the real labels."""

import numpy as np

from mmray.common.arrays import Array
from mmray.evaluation.records import Cell
from mmray.fitting.pipeline import Pipeline
from mmray.models.model import Model
from mmray.outcomes.dataset import Dataset

ATTRIBUTED_FEATURES = 30
"""How many features' attributions are kept for each test row."""


def keep_predictions(cell: Cell, model: Model, train: Dataset, X_test: Array) -> None:
    """Adds `train_scores`, `train_predictions` and the model's tables. Rows are as the model
    sees them. `predictions` and `verdicts` for the test rows are there already."""
    predictions = model.in_sample(train.X)
    cell.arrays["train_predictions"] = predictions
    cell.arrays["train_scores"] = train.outcome.scores(
        train.y, predictions, model.verdicts(train.X, predictions)
    )
    cell.tables |= model.details() | model.row_details(X_test)


def keep_reasons(cell: Cell, pipeline: Pipeline, train: Dataset, test: Dataset, count: int) -> None:
    """Adds `importance` for the first `count` features and, where the model has them,
    `train_importance` and `test_importance`: (1 + classes, features), overall first."""
    model = pipeline.model
    overall = model.importance()
    cell.arrays["importance"] = pipeline.by_feature(overall)[:count]
    for part, rows in (("train", train), ("test", test)):
        if (attributions := model.attributions(rows.X, rows.y)) is not None:
            keep_attributions(cell, part, pipeline.by_feature(attributions)[:, :count], rows)
    if (by_class := model.class_importance()) is not None:
        stacked = np.vstack([overall, by_class])
        cell.arrays["train_importance"] = pipeline.by_feature(stacked)[:, :count]
    if held_out := getattr(model, "held_out_importance", None):
        cell.arrays["test_importance"] = pipeline.by_feature(held_out(test.X, test.y))[:, :count]


def keep_attributions(cell: Cell, part: str, attributions: Array, rows: Dataset) -> None:
    """Adds the part's mean absolute attributions. For the test rows, also the `attributions`
    themselves, of the features in `attributed`."""
    among = np.vstack([np.ones(len(rows.y), bool), *rows.outcome.members(rows.y)])
    means = among @ np.abs(attributions) / np.maximum(among.sum(axis=1, keepdims=True), 1)
    cell.arrays[f"{part}_importance"] = means
    if part == "test":
        top = np.argsort(-means[0], kind="stable")[:ATTRIBUTED_FEATURES]
        cell.arrays |= {"attributed": top, "attributions": attributions[:, top]}
