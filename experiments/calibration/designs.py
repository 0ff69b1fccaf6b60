"""Simulated cohorts as studies really are laid out. Each is one table with the label `Class`, whose
index numbers the people."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

WIDTH, MARKERS = 80, 6
Draw = Callable[[np.random.Generator], pd.DataFrame]
_HALVES, _ORDER = np.repeat([0, 1], 50), np.arange(1, 101)


def table(rng, y, scores, ids=None, **columns) -> pd.DataFrame:
    """Return log-normal amounts from standard `scores`, under ids that say nothing by default."""
    ids = [f"S{n:04}" for n in rng.permutation(9999)[: len(y)]] if ids is None else ids
    front = pd.DataFrame({"Sample": ids, "Class": np.array(["control", "case"])[y], **columns})
    amounts = np.exp(rng.uniform(2, 9, WIDTH) + 0.4 * scores)
    return pd.concat([front, pd.DataFrame(amounts).add_prefix("met_")], axis=1)


def noise(rng, rows, shared=0.0):
    """With `shared`, that part of the variance comes from five pathways."""
    pathways = rng.normal(size=(rows, 5))[:, np.arange(WIDTH) % 5]
    return np.sqrt(1 - shared) * rng.normal(size=(rows, WIDTH)) + np.sqrt(shared) * pathways


def markers(y, effect):
    return effect * np.outer(y, np.arange(WIDTH) < MARKERS)


def offsets(rng, levels):
    return rng.normal(0, 0.5, (levels.max() + 1, WIDTH))[levels]


def drift(rng, places):
    return np.outer(2 * places / places.max() - 1, rng.normal(0, 0.7, WIDTH))


def plain(rng, effect=0.0, ids=None, **columns):
    return table(rng, _HALVES, noise(rng, 100) + markers(_HALVES, effect), ids, **columns)


def repeats(rng, times, alike, name=None, column=None, effect=0.0, shared=0.0):
    """`times` is each person's number of rows, and `name` makes an id of a person and a visit."""
    who = np.repeat(np.arange(len(times)), times)
    y, visits = who % 2, np.concatenate([np.arange(count) for count in times])
    lasting, passing = noise(rng, len(times), shared)[who], noise(rng, len(who), shared)
    scores = np.sqrt(alike) * lasting + np.sqrt(1 - alike) * passing + markers(y, effect)
    ids = [name(*pair) for pair in zip(who, visits, strict=True)] if name else None
    found = table(rng, y, scores, ids, **({column: [f"V{n}" for n in who]} if column else {}))
    return found.set_axis(who)


def factor(rng, name, levels, words=None, effect=0.0):
    shown = levels + 1 if words is None else np.array(words)[levels]
    scores = noise(rng, 100) + offsets(rng, levels) + markers(_HALVES, effect)
    return table(rng, _HALVES, scores, **{name: shown})


def run(rng, name, places, shown=None, effect=0.0):
    scores = noise(rng, 100) + drift(rng, places) + markers(_HALVES, effect)
    return table(rng, _HALVES, scores, **{name: places if shown is None else shown})


def mostly(share):
    """Return a site that holds `share` of each class."""
    return np.where((_ORDER * (1 - share)).round(6) % 1 < 1 - share - 1e-6, 1 - _HALVES, _HALVES)


def later_cases(rng):
    return (_HALVES + expit(rng.logistic(size=100)) * 1.6).argsort().argsort() + 1


def blank_batch(rng):
    found = factor(rng, "Batch", _HALVES, ["B1", "B2"])
    return found.assign(Batch=found["Batch"].where(_ORDER != 8, ""))


def dated(rng):
    days = 2 * _HALVES + _ORDER % 2
    return factor(rng, "Mitattu", days, [f"{day}.03.2024" for day in (4, 5, 18, 19)])


def two_factors(rng):
    site, machine = (np.where(rng.random(100) < 0.25, 1 - _HALVES, _HALVES) for _ in range(2))
    scores = noise(rng, 100) + offsets(rng, site) + offsets(rng, machine)
    return table(rng, _HALVES, scores, Centro=site + 1, Instrument=np.array(["QE", "TOF"])[machine])


def plate_in_ids(rng):
    plates = (_ORDER - 1) // 25
    ids = [f"Plate{plate + 1}_{n % 25:02}.raw" for n, plate in enumerate(plates)]
    return table(rng, _HALVES, noise(rng, 100) + offsets(rng, plates), ids)


def diluted(rng, effect=0.0, censored=False, shared=0.0):
    level = rng.normal(size=100) - 1.5 * _HALVES
    own = noise(rng, 100, shared) * (rng.uniform(0.5, 2, WIDTH) if shared else 1)
    found = table(rng, _HALVES, own + level[:, None] + markers(_HALVES, effect))
    amounts = found.filter(like="met_")
    limits = np.diag(np.quantile(amounts, np.linspace(0, 0.4, WIDTH), axis=0))
    return found.assign(**amounts.where(amounts >= limits)) if censored else found


def matched(rng, effect, controls=1, plates=False):
    sets = np.repeat(np.arange(100 // (1 + controls)), 1 + controls)
    y = (np.arange(len(sets)) % (1 + controls) == 0).astype(int)
    scores = 0.8 * noise(rng, 50)[sets] + 0.6 * (noise(rng, len(y)) + markers(y, effect))
    plate = {"Plate": rng.permutation(len(y)) % 4} if plates else {}
    return table(
        rng, y, scores + (offsets(rng, plate["Plate"]) if plates else 0), Set=sets + 1, **plate
    )


def reruns(rng):
    return repeats(rng, [2] * 30 + [1] * 50, 0.95, lambda p, v: f"K{p}" + "_rerun" * int(v))


def consecutive(rng):
    """One to six faintly alike visits, under ids that only count the rows."""
    found = repeats(rng, rng.integers(1, 7, 34), 0.35)
    return found.assign(Sample=[f"U{n:03}" for n in range(len(found))])


_WITHIN_CLASS = [f"{name}_{n}" for name in ("Ctrl", "Case") for n in range(1, 51)]

NO_BIOLOGY: dict[str, Draw] = {
    "Noise": plain,
    "Two injections, `P01_2`": partial(repeats, times=[2] * 50, alike=0.9, name="P{:02}_{}".format),
    "Five injections": partial(repeats, times=[5] * 24, alike=0.98, name="P{:02}_rep{}".format),
    "Visits, `P01b`": partial(
        repeats, times=[3] * 40, alike=0.5, name=lambda p, v: f"P{p:02}{'abc'[v]}"
    ),
    "Visits, in a column": partial(repeats, times=[3] * 40, alike=0.7, column="Volunteer"),
    "Visits, `1012`, correlated features": partial(
        repeats, times=[1, 2, 3, 4] * 12, alike=0.4, name=lambda p, v: f"{101 + p}{v}", shared=0.4
    ),
    "Some samples run again": reruns,
    "Unmarked repeats": partial(repeats, times=[3] * 40, alike=0.6),
    "Unmarked repeats, one to four": partial(repeats, times=[1, 2, 3, 4, 2] * 10, alike=0.8),
    "Unmarked visits in consecutive rows": consecutive,
    "Eight visits, in a column": partial(repeats, times=[8] * 16, alike=0.5, column="Proband"),
    "Matched sets": partial(matched, effect=0, controls=2),
    "The plate is the class": partial(factor, name="Plate", levels=_HALVES),
    "The batch is the class, one blank": blank_batch,
    "The instrument is the class, as 0 or 1": partial(
        factor, name="Instrument", levels=_HALVES, words=[0, 1]
    ),
    "The plate is in the ids": plate_in_ids,
    "Two plates a class, unknown name": partial(factor, name="Levy", levels=(_ORDER - 1) // 25),
    "Two dates a class, unknown name": dated,
    "Cases run last": partial(run, name="Injection order", places=_ORDER),
    "Cases run last, unknown name": partial(run, name="Ajo", places=_ORDER),
    "Cases run later": lambda rng: run(rng, "Reihenfolge", later_cases(rng)),
    "90% from one site": partial(factor, name="Site", levels=mostly(0.9), words=["N", "S"]),
    "80% from one site, unknown name": partial(
        factor, name="Paikka", levels=mostly(0.8), words=["Oulu", "Turku"]
    ),
    "Uneven sites and instruments": two_factors,
    "Dilution": diluted,
    "Dilution, with limits of detection": partial(diluted, censored=True),
    "Dilution, correlated features": partial(diluted, shared=0.4),
}
REAL_EFFECT: dict[str, Draw] = {
    "Independent samples": partial(plain, effect=0.8),
    "Ids numbered within each class": partial(plain, effect=0.8, ids=_WITHIN_CLASS),
    "Sorted by class, with row numbers": partial(plain, effect=0.8, Nr=_ORDER),
    "A stage for the cases": partial(plain, effect=0.8, Stage=_HALVES * (1 + _ORDER % 3)),
    "Balanced plates": partial(factor, name="Plate", levels=_ORDER % 4, effect=0.8),
    "Random run order": lambda rng: run(rng, "Order", rng.permutation(_ORDER), effect=0.8),
    "70% from one site": partial(factor, name="Site", levels=mostly(0.7), effect=0.8),
    "Matched pairs": partial(matched, effect=1),
    "Matched pairs on random plates": partial(matched, effect=1, plates=True),
    "Two injections": partial(
        repeats, times=[2] * 100, alike=0.9, name="P{:02}_{}".format, effect=0.8
    ),
    "Dilution beside the markers": partial(diluted, effect=1.2),
}
