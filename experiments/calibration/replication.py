"""How often a metabolite is wrongly called replicated in simulated cohorts, and how often rightly.

    python -m experiments.calibration.replication [STUDIES]

Each cohort has 80 samples and 300 metabolites, in blocks of 10 with a correlation of 0.5.
"""

import sys

import numpy as np

from mmray.stats.linear import moderated
from mmray.stats.meta import in_two_cohorts, random_effects
from mmray.stats.significance import LEVEL, fdr

ROWS, FEATURES, PLANTED = 80, 300, 30
SHIFTS = {
    "noise, 2 cohorts": (0, 0),
    "noise, 4 cohorts": (0, 0, 0, 0),
    "one strong cohort of 2": (1.5, 0),
    "one strong cohort of 4": (1.5, 0, 0, 0),
    "opposite directions": (1, -1),
    "0.8 SD in both of 2": (0.8, 0.8),
    "0.8 SD in 2 of 3": (0.8, 0.8, 0),
    "0.8 SD in all of 3": (0.8, 0.8, 0.8),
}
"""The shift of the first 30 metabolites in each cohort, in standard deviations."""


def study(shifts, seed):
    """Return the false share of the findings and the share of shared effects found: for
    `replicated`, and for the pooled estimate's own test."""
    rng, y, fits = np.random.default_rng(seed), np.arange(ROWS) % 2, []
    planted = np.arange(FEATURES) < PLANTED
    for shift in shifts:
        blocks = rng.normal(size=(ROWS, FEATURES // 10)).repeat(10, axis=1)
        values = (rng.normal(size=blocks.shape) + blocks) / 2**0.5 + np.outer(y, shift * planted)
        fits.append(moderated(values, np.column_stack([np.ones(ROWS), y]), np.array([[0], [1.0]])))
    effects, errors, p = (
        np.vstack([getattr(fit, name) for fit in fits]) for name in ("estimate", "error", "p_value")
    )
    true = planted & (np.sum(np.array(shifts) > 0) > 1)
    ours = in_two_cohorts(p, np.sign(effects)).q_value <= LEVEL
    pooled = fdr(random_effects(effects, errors).pooled_p_value) <= LEVEL
    return [
        share
        for found in (ours, pooled)
        for share in (np.sum(found & ~true) / max(found.sum(), 1), np.sum(found & true) / PLANTED)
    ]


if __name__ == "__main__":
    studies = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    print("| Effects | FDR | Found | FDR, pooled test | Found, pooled test |\n" + "|---" * 5 + "|")
    for name, shifts in SHIFTS.items():
        shares = np.mean([study(shifts, seed) for seed in range(studies)], axis=0)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
