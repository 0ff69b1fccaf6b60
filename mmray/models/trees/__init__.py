"""Random forests, extra trees and single trees, on one kernel built for very many small fits."""

from mmray.models.trees.estimators import DecisionTree, ExtraTrees, RandomForest

__all__ = ["DecisionTree", "ExtraTrees", "RandomForest"]
