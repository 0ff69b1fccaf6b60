"""Simulated cohorts whose signals are known."""

import numpy as np
import pandas as pd

CLINICAL = ("age", "sex", "bmi", "crp", "smoker")
"""The clinical columns. `age` and `crp` carry the clinical signal."""

_PATHWAY = 10


def simulate(
    samples: int = 120,
    metabolites: int = 100,
    *,
    classes: int = 2,
    informative: int = 5,
    metabolite_effect: float = 1.0,
    clinical_effect: float = 0.8,
    correlation: float = 0.4,
    missing: float = 0.02,
    seed: int = 0,
) -> pd.DataFrame:
    """Return a simulated cohort with planted clinical and metabolite signals.

    An effect is a case class's distance from the controls in standard deviations (of the log,
    for metabolites and `crp`); zero gives pure noise. The first case class is raised in every
    informative feature, later ones in some and lowered in the others.

    Parameters
    ----------
    samples, metabolites : int
        The size of the table. Metabolites are log-normal.
    classes : int, default=2
        Classes of equal size: `control` and `case`, or `control`, `case_1`, `case_2`...
    informative : int, default=5
        The first metabolites, which lie in different pathways and carry the signal.
    metabolite_effect, clinical_effect : float
        The size of the signal in each.
    correlation : float, default=0.4
        Between the logs within pathways of ten metabolites.
    missing : float, default=0.02
        The share of the metabolites' values that is empty, at random.
    seed : int, default=0
        The seed of every random draw.

    Returns
    -------
    DataFrame
        The columns `id`, `label`, those of `CLINICAL`, and `metabolite_001` onward.

    Examples
    --------
    >>> simulate(samples=40, metabolites=10)["label"].nunique()
    2
    """
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(samples) % classes)

    def shifts(count: int) -> np.ndarray:
        period = np.maximum(y - 1, 1)[:, None]
        signs = np.where(y[:, None] > 1, 1 - 2 * (np.arange(count) // period % 2), 1)
        return signs * (y[:, None] > 0)

    pathways = -(-metabolites // _PATHWAY)
    shared = rng.standard_normal((samples, pathways))[:, np.arange(metabolites) % pathways]
    own = rng.standard_normal((samples, metabolites))
    logs = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    logs[:, :informative] += metabolite_effect * shifts(min(informative, metabolites))
    levels = np.exp(rng.uniform(2, 9, metabolites) + rng.uniform(0.3, 0.8, metabolites) * logs)
    levels[rng.random(levels.shape) < missing] = np.nan

    age, crp = (rng.standard_normal((samples, 2)) + clinical_effect * shifts(2)).T
    cases = ["case"] if classes == 2 else [f"case_{k}" for k in range(1, classes)]
    patients = pd.DataFrame(
        {
            "id": _numbered("S", samples),
            "label": np.array(["control", *cases])[y],
            "age": np.round(55 + 9 * age),
            "sex": rng.choice(["Female", "Male"], samples),
            "bmi": np.round(26 * np.exp(0.14 * rng.standard_normal(samples)), 1),
            "crp": np.round(3 * np.exp(0.7 * crp), 2),
            "smoker": rng.choice(["No", "Yes"], samples, p=[0.75, 0.25]),
        }
    )
    measured = pd.DataFrame(levels.round(4), columns=_numbered("metabolite_", metabolites))
    return pd.concat([patients, measured], axis=1)


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:0{max(3, len(str(count)))}}" for number in range(1, count + 1)]
