"""The metrics. Each means the same for every model; to add one, add a line to `PER_CLASS`."""

from collections.abc import Callable
from math import nan, sqrt
from typing import NamedTuple

import numpy as np

from mmray.dataset import Array


class Outcome(NamedTuple):
    """One class against the rest: confusion counts, AUC and Brier score."""

    tp: float
    fp: float
    fn: float
    tn: float
    auc: float
    brier: float


def _share(part: float, rest: float) -> float:
    return part / (part + rest) if part + rest else nan


def _mcc(o: Outcome) -> float:
    margins = (o.tp + o.fp) * (o.tp + o.fn) * (o.tn + o.fp) * (o.tn + o.fn)
    return (o.tp * o.tn - o.fp * o.fn) / sqrt(margins) if margins else 0.0


PER_CLASS: dict[str, Callable[[Outcome], float]] = {
    "auc": lambda o: o.auc,
    "accuracy": lambda o: _share(o.tp + o.tn, o.fp + o.fn),
    "balanced_accuracy": lambda o: (_share(o.tp, o.fn) + _share(o.tn, o.fp)) / 2,
    "sensitivity": lambda o: _share(o.tp, o.fn),
    "specificity": lambda o: _share(o.tn, o.fp),
    "precision": lambda o: _share(o.tp, o.fp) if o.tp else 0.0,
    "f1": lambda o: _share(2 * o.tp, o.fp + o.fn),
    "mcc": _mcc,
    "brier": lambda o: o.brier,
}
METRICS = tuple(PER_CLASS)


def auc(scores: Array, is_case: Array) -> float:
    """The chance that a case scores above a control, ties counting half. Never flipped."""
    cases, controls = scores[is_case], np.sort(scores[~is_case])
    pairs = len(cases) * len(controls)
    below = controls.searchsorted(cases, "left") + controls.searchsorted(cases, "right")
    return int(below.sum()) / (2 * pairs) if pairs else nan


def outcome(is_case: Array, probability: Array, claimed: Array) -> Outcome:
    cases, claims = np.count_nonzero(is_case), np.count_nonzero(claimed)
    tp = np.count_nonzero(is_case & claimed)
    error = probability - is_case
    counts = map(float, (tp, claims - tp, cases - tp, len(is_case) - cases - claims + tp))
    return Outcome(*counts, auc(probability, is_case), float(error @ error) / len(error))  # type: ignore[call-arg]


def class_scores(y: Array, probabilities: Array, verdicts: Array) -> Array:
    """(classes, METRICS): each class against the rest."""
    classes = range(probabilities.shape[1])
    outcomes = [outcome(y == k, probabilities[:, k], verdicts[:, k]) for k in classes]
    return np.array([[metric(o) for metric in PER_CLASS.values()] for o in outcomes])


def scores(y: Array, probabilities: Array, verdicts: Array) -> Array:
    """One value per metric: the case class's, or with more classes the macro mean.

    Accuracy and balanced accuracy count a row as right if its own class alone claims it.
    """
    sizes = np.bincount(y, minlength=probabilities.shape[1])
    if len(sizes) == 2:
        case = outcome(y == 1, probabilities[:, 1], verdicts[:, 1])
        values = {name: metric(case) for name, metric in PER_CLASS.items()}
    else:
        macro = class_scores(y, probabilities, verdicts)[sizes > 0].mean(axis=0)
        values = dict(zip(METRICS, macro, strict=True))
    right = verdicts[np.arange(len(y)), y] & (verdicts.sum(axis=1) == 1)
    values["accuracy"] = np.count_nonzero(right) / len(y)
    values["balanced_accuracy"] = float(right @ (1 / sizes[y])) / np.count_nonzero(sizes)
    return np.array(list(values.values()))


def merits(metric: str, y: Array, probabilities: Array) -> Array:
    """One metric of many candidates' (candidates, rows, classes) probabilities; higher is better."""
    sizes = np.bincount(y, minlength=probabilities.shape[2])
    if metric == "brier":
        errors = probabilities - (y[:, None] == np.arange(len(sizes)))
        return -(errors * errors).mean(axis=(1, 2))
    if metric == "auc":
        present = np.flatnonzero(sizes)
        if len(present) < 2:
            return np.full(len(probabilities), 0.5)
        classes = present[1:] if len(sizes) == 2 else present
        return sum(_aucs(probabilities[:, :, k], y == k) for k in classes) / len(classes)  # type: ignore[return-value]
    right = probabilities.argmax(axis=2) == y
    if metric == "accuracy":
        return right.mean(axis=1)
    return right @ (1 / sizes[y]) / np.count_nonzero(sizes)


def _aucs(scores: Array, is_case: Array) -> Array:
    if len(is_case) > 100:  # Past this, comparing all pairs at once is slower than sorting.
        return np.array([auc(row, is_case) for row in scores])
    signs = np.sign(scores[:, is_case, None] - scores[:, None, ~is_case]).reshape(len(scores), -1)
    return 0.5 + signs.sum(axis=1) / (2 * signs.shape[1])
