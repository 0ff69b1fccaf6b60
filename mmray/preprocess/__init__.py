"""Transformers that are fitted on training rows alone, and the names that a study calls them."""

from typing import Any

STEPS: dict[str, tuple[str, dict[str, Any]]] = {
    "drop_missing": ("mmray.preprocess.missing.DropMissing", {}),
    "mean": ("mmray.preprocess.missing.Impute", {"statistic": "mean"}),
    "median": ("mmray.preprocess.missing.Impute", {"statistic": "median"}),
    "fifth_minimum": ("mmray.preprocess.missing.FifthMinimum", {}),
    "total_sum": ("mmray.preprocess.normalise.TotalSum", {}),
    "quotient": ("mmray.preprocess.normalise.ProbabilisticQuotient", {}),
    "ratio": ("mmray.preprocess.normalise.Ratio", {}),
    "internal_standards": ("mmray.preprocess.standards.InternalStandards", {}),
    "log2": ("mmray.preprocess.logs.Log", {"base": 2.0}),
    "log10": ("mmray.preprocess.logs.Log", {"base": 10.0}),
    "autoscale": ("mmray.preprocess.scale.Scale", {"power": 1.0}),
    "pareto": ("mmray.preprocess.scale.Scale", {"power": 0.5}),
    "normal_scores": ("mmray.preprocess.ranks.NormalScores", {}),
    "soft_clip": ("mmray.preprocess.ranks.SoftClip", {}),
    "detected": ("mmray.preprocess.detected.Detected", {}),
    "adjust": ("mmray.preprocess.joint.Adjust", {}),
    "equal_blocks": ("mmray.preprocess.joint.EqualBlocks", {}),
}
ALL_BLOCKS = "all_blocks"
"""The key of the steps that see every block side by side, after each block's own steps."""
