"""How often `effects` finds a metabolite in simulated noise, beside the plain linear model.

    python -m experiments.calibration.effects [COHORTS]

No metabolite differs, so the false discovery rate is the share of cohorts with any finding.
"""

import sys

import numpy as np
import pandas as pd

from mmray.analysis.class_effects import ClassModel
from mmray.analysis.linear_inputs import Design
from mmray.preprocess.amounts import log2_values
from mmray.stats.significance import LEVEL, fdr

FEATURES = 300
SIZES = {"40 + 40": (40, 40), "85 + 15": (85, 15), "8 + 8": (8, 8), "50 + 20 + 10": (50, 20, 10)}
KINDS = ("log-normal", "skewed", "zeros", "gaps", "age", "batch", "pairs", "repeats")


def noise(kind, sizes, rng):
    """Return amounts, classes, groups and covariates."""
    y, groups, covariates = np.repeat(range(len(sizes)), sizes), None, {}
    if kind == "pairs":
        y, groups = np.tile(range(len(sizes)), sizes[-1]), np.arange(sizes[-1]).repeat(len(sizes))
    if kind == "repeats":
        y, groups = y.repeat(3), np.arange(len(y)).repeat(3)
    logs = rng.normal(size=(len(y), FEATURES))
    if groups is not None:
        logs += 1.5 * rng.normal(size=logs.shape)[groups]
    if kind == "skewed":
        logs = rng.lognormal(0, 0.8, logs.shape)
    if kind == "age":
        covariates["age"] = rng.normal(size=len(y)) + 1.5 * (y > 0)
        logs += np.outer(covariates["age"], rng.normal(size=FEATURES))
    if kind == "batch":
        batch = (y > 0) ^ (rng.random(len(y)) < 0.2)
        covariates["batch"] = pd.Categorical(batch)
        logs += np.outer(batch, rng.normal(size=FEATURES))
    amounts = np.exp(logs * rng.uniform(0.3, 1, FEATURES))
    if kind in ("zeros", "gaps", "batch", "pairs"):
        low = amounts.argsort(0).argsort(0) < len(y) * rng.uniform(0, 0.95, FEATURES)
        amounts[low] = np.nan if kind == "gaps" else 0
    return amounts, y, groups, pd.DataFrame(covariates, range(len(y)))


def false_findings(kind, sizes, seed):
    """Return whether `effects`, and the linear model alone, find anything."""
    amounts, y, groups, covariates = noise(kind, sizes, np.random.default_rng(seed))
    model = ClassModel(Design.of(y, groups, covariates), tuple("abc"[: len(sizes)]))
    _, table = next(model.effects(*log2_values(amounts)))
    return [(fdr(table[name]) <= LEVEL).any() for name in ("p_value", "linear_p_value")]


if __name__ == "__main__":
    cohorts = int(sys.argv[1]) if sys.argv[1:] else 400
    print("| Noise |", " | ".join(SIZES), "|")
    for number, kind in enumerate(KINDS):
        seeds = [(number, seed) for seed in range(cohorts)]
        rates = (np.mean([false_findings(kind, n, s) for s in seeds], 0) for n in SIZES.values())
        print(f"| {kind} |", " | ".join(f"{a:.1%} ({b:.1%})" for a, b in rates), "|", flush=True)
