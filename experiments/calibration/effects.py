"""How often `effects` finds a metabolite in simulated noise, beside the plain linear model.

    python -m experiments.calibration.effects [COHORTS]

No metabolite differs, so the false discovery rate is the share of cohorts with any finding.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

from mmray.analysis.class_effects import ClassModel
from mmray.analysis.linear_inputs import LinearDesign
from mmray.analysis.trend_effects import HazardModel, SlopeModel
from mmray.preprocess.amounts import log2_values
from mmray.stats.significance import LEVEL, fdr

FEATURES = 300
SIZES = {"40 + 40": (40, 40), "85 + 15": (85, 15), "8 + 8": (8, 8), "50 + 20 + 10": (50, 20, 10)}
OUTCOMES = {"continuous": SlopeModel, "survival": HazardModel}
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
    model = ClassModel(LinearDesign.of(y, groups, covariates), tuple("abc"[: len(sizes)]))
    return _any_found(model, amounts)


def trend_false_findings(outcome, kind, rows, seed):
    """As `false_findings`, for a skewed continuous outcome or a mostly censored survival."""
    rng = np.random.default_rng(seed)
    amounts, classes, groups, covariates = noise(kind, (rows // 2, rows // 2), rng)
    # The classes stand for what the outcome shares with the covariates.
    units = np.arange(len(classes)) if kind != "repeats" else groups
    y = np.exp(rng.normal(size=len(classes))[units] + classes)
    if outcome == "survival":
        time, end = rng.exponential(size=len(y))[units] / y, rng.random(len(y))[units] / 4
        y = np.column_stack([np.minimum(time, end), time <= end])
    return _any_found(OUTCOMES[outcome](LinearDesign.of(y, groups, covariates), outcome), amounts)


def _any_found(model, amounts):
    _, table = next(model.effects(*log2_values(amounts)))
    return [(fdr(table[name]) <= LEVEL).any() for name in ("p_value", "linear_p_value")]


if __name__ == "__main__":
    cohorts = int(sys.argv[1]) if sys.argv[1:] else 400
    designs = {name: partial(false_findings, sizes=sizes) for name, sizes in SIZES.items()}
    designs |= {name: partial(trend_false_findings, name, rows=100) for name in OUTCOMES}
    print("| Noise |", " | ".join(designs), "|")
    for number, kind in enumerate(KINDS):
        seeds = [(number, seed) for seed in range(cohorts)]
        rates = (np.mean([run(kind=kind, seed=s) for s in seeds], 0) for run in designs.values())
        print(f"| {kind} |", " | ".join(f"{a:.1%} ({b:.1%})" for a, b in rates), "|", flush=True)
