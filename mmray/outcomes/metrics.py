"""The names, ranges and directions of the metrics. Their formulas are with each kind of outcome."""

from math import inf
from typing import NamedTuple


class Metric(NamedTuple):
    """`title` is the name in a sentence. `better` is the sign of an improvement."""

    name: str
    title: str
    lowest: float = 0.0
    better: float = 1.0
    highest: float = 1.0


OF_CLASSES = (
    Metric("auc", "AUC"),
    Metric("accuracy", "accuracy"),
    Metric("balanced_accuracy", "balanced accuracy"),
    Metric("sensitivity", "sensitivity"),
    Metric("specificity", "specificity"),
    Metric("precision", "precision"),
    Metric("f1", "F1"),
    Metric("mcc", "MCC", lowest=-1.0),
    Metric("brier", "Brier score", better=-1.0),
)
OF_CONTINUOUS = (
    Metric("r2", "R²", lowest=-inf),
    Metric("rmse", "RMSE", better=-1.0, highest=inf),
    Metric("mae", "MAE", better=-1.0, highest=inf),
    Metric("spearman", "Spearman's correlation", lowest=-1.0),
)
OF_SURVIVAL = (
    Metric("c_index", "C-index"),
    Metric("uno_c", "Uno's C"),
    Metric("time_auc", "AUC at the horizon"),
    Metric("brier", "Brier score", better=-1.0),
)
BY_NAME = {metric.name: metric for metric in (*OF_CLASSES, *OF_CONTINUOUS, *OF_SURVIVAL)}
SEARCHED = {
    "classes": ("auc", "accuracy", "balanced_accuracy", "brier"),
    "continuous": tuple(metric.name for metric in OF_CONTINUOUS),
    "survival": tuple(metric.name for metric in OF_SURVIVAL),
}
"""The metrics that a hyperparameter search can go by, for each kind of outcome."""
HEADLINE = 0
"""The position of the metric that verdicts rest on, among any outcome's metrics."""
