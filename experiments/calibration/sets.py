"""How often the tests of sets err in simulated cohorts, beside the over-representation test.

    python -m experiments.calibration.sets [COHORTS]

Each cohort has 30 sets of 4 to 16 correlated metabolites, 30 overlapping random sets, and 60
metabolites in no set.
"""

import sys

import numpy as np
from scipy.special import stdtr
from scipy.stats import hypergeom

from mmray.design.permutations import Exchange
from mmray.outcomes.classes import Classes
from mmray.outcomes.continuous import Continuous
from mmray.outcomes.survival import Survival
from mmray.preprocess.amounts import log2_values
from mmray.stats.arrays import standardised
from mmray.stats.association import PermutedTargets
from mmray.stats.set_tests import SET_PERMUTATIONS, set_tests
from mmray.stats.significance import LEVEL, fdr

ROWS, SIZES = 90, np.tile([4, 6, 8, 10, 16], 6)
BLOCKS = np.split(np.arange(SIZES.sum()), np.cumsum(SIZES)[:-1])
FEATURES = SIZES.sum() + 60
DESIGNS = (
    *("two classes", "12 cases, skewed, zeros", "pairs", "repeats", "confounded batch"),
    *("confounded age", "three classes", "continuous", "survival"),
)
PLANTED = (2, 8)
"""Sets of 8 and 10 members, whose correlations are 0.24."""


def cohort(design, rng):
    """Return noise on the log scale, with the outcome's targets, the covariates and the design."""
    y, groups, batches, age = np.arange(ROWS) % 2, None, None, rng.normal(size=ROWS)
    covariates, outcome, logs = np.ones((ROWS, 1)), Classes(("a", "b")), _correlated(ROWS, rng)
    if design.startswith("12 cases"):
        y = 1 * (np.arange(ROWS) < 12)
        logs = log2_values(np.where(logs > -0.3, np.exp(np.exp(logs / 2)), 0))[0]
    elif design in ("pairs", "repeats"):
        groups = np.arange(ROWS) // (2 if design == "pairs" else 3)
        y, logs = (
            y if design == "pairs" else groups % 2,
            logs + 1.5 * _correlated(ROWS, rng)[groups],
        )
    elif design == "confounded batch":
        batches = 1 * (rng.random(ROWS) < 0.2 + 0.6 * y)
        logs = logs * (1 + batches[:, None]) + _correlated(2, rng)[batches]
    elif design == "three classes":
        y, outcome = np.arange(ROWS) % 3, Classes(("a", "b", "c"))
    elif design == "continuous":
        y, outcome = np.exp(age + rng.normal(size=ROWS)), Continuous("y")
    elif design == "survival":
        event, end = rng.exponential(np.exp(-age)), rng.exponential(2, ROWS)
        outcome = Survival("time", "event", 1)
        y = outcome.encoded(np.minimum(event, end), 1.0 * (event < end))
    if design in ("confounded age", "continuous", "survival"):
        age += 1.5 * y if design == "confounded age" else 0
        logs += np.outer(age, _correlated(1, rng))
        covariates = np.column_stack([covariates, age])
    return logs, outcome.targets(y), covariates, Exchange(y, groups, batches)


def _correlated(rows, rng):
    values = rng.normal(size=(rows, FEATURES))
    for block, shared in zip(BLOCKS, np.resize([0.12, 0.48, 0.24, 0.6, 0.8, 0.6], 30), strict=True):
        values[:, block] *= np.sqrt(1 - shared)
        values[:, block] += np.sqrt(shared) * rng.normal(size=(rows, 1))
    return values


def claims(logs, targets, covariates, exchange, rng):
    """Return which sets move, which stand out, and which are over-represented."""
    sets = [*BLOCKS, *(rng.choice(FEATURES, size, replace=False) for size in SIZES)]
    permuted = PermutedTargets(targets, *exchange.units(), SET_PERMUTATIONS, rng)
    tests = set_tests(logs, targets, covariates, permuted, sets)
    moves = fdr(tests.moves) <= LEVEL
    return moves, moves & (fdr(tests.exceeds) <= LEVEL), over_represented(tests.z[-1], sets, ROWS)


def over_represented(z, sets, rows):
    """Return the sets that the usual hypergeometric test finds among metabolites with p < 0.05."""
    listed = 2 * stdtr(rows - 2, -np.abs(z)) < LEVEL
    hits, sizes = np.array([(listed[own].sum(), len(own)) for own in sets]).T
    return fdr(hypergeom.sf(hits - 1, len(z), listed.sum(), sizes)) <= LEVEL


def trial(design, seed, shifts=0.0):
    """Return `claims` with each metabolite shifted by so many SDs between two equal classes."""
    rng = np.random.default_rng([seed, DESIGNS.index(design)])
    logs, targets, covariates, exchange = cohort(design, rng)
    shifts = shifts(rng) if callable(shifts) else shifts
    logs = logs + standardised(targets[:, -1:]) * shifts / 2
    return np.array(claims(logs, targets, covariates, exchange, rng))


def shifted(features, by):
    return by * np.isin(np.arange(FEATURES), features)


def main(cohorts):
    print("| Noise | Any set moves | Any stands out | Over-representation |\n" + "|---" * 4 + "|")
    for design in DESIGNS:
        print_row(design, [trial(design, seed).any(axis=1) for seed in range(cohorts)])
    print("\n| Planted | Found to move | To stand out | Over-representation |\n" + "|---" * 4 + "|")
    members, few = np.concatenate([BLOCKS[at] for at in PLANTED]), range(cohorts // 5)
    for design, by in (("two classes", 0.5), *((design, 0.8) for design in DESIGNS)):
        found = [trial(design, s, shifted(members, by))[:, PLANTED].mean(axis=1) for s in few]
        print_row(f"{design}, {by} SD", found)
    alone = shifted(BLOCKS[2][:1], 2)
    print_row("one member, 2 SD: its set", [trial(DESIGNS[0], s, alone)[:, 2] for s in few])
    scattered = {
        "every metabolite": lambda rng: rng.normal(0, 0.6, FEATURES),
        "one in ten": lambda rng: 1.0 * (rng.random(FEATURES) < 0.1),
    }
    for name, shifts in scattered.items():
        found = [trial(DESIGNS[0], seed, shifts).any(axis=1) for seed in range(cohorts)]
        print_row(f"{name}, whatever its set: any set", found)


def print_row(name, results):
    shares = " | ".join(f"{share:.1%}" for share in np.mean(results, axis=0))
    print(f"| {name} | {shares} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
