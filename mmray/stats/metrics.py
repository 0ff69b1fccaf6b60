"""The metrics' names and ranges, apart from their arithmetic so that reading them is cheap."""

import numpy as np

METRICS = (
    "auc",
    "accuracy",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "precision",
    "f1",
    "mcc",
    "brier",
)
AUC = METRICS.index("auc")
LOWEST = np.array([-1.0 if metric == "mcc" else 0.0 for metric in METRICS])
BETTER = np.array([-1.0 if metric == "brier" else 1.0 for metric in METRICS])
"""The sign of an improvement."""
