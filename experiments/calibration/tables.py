"""The calibration's results as Markdown. The published recipe's figure follows in brackets."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from experiments.calibration.cohorts import PLANTED
from mmray.outcomes.class_metrics import METRICS

Trials = dict[tuple[str, str], list[dict[str, Any]]]
"""By question and layout."""
_ENOUGH = 0.93


def markdown(trials: Trials) -> str:
    parts = {
        "Setting | Cohorts | Model significant | Difference | Added value | A feature": _false,
        "Setting | Cohorts | True AUC | AUC covered | Width over need | Least covered metric | "
        "False difference": _coverage,
        "Setting | Cohorts | Features found | Realised FDR | Added value | Difference": _power,
    }
    tables = [
        "\n".join(
            f"| {line} |"
            for line in [head, " | ".join(["---"] * len(rows[0])), *map(" | ".join, rows)]
        )
        for head, part in parts.items()
        if (rows := list(part(trials)))
    ]
    failed = sum(one["failed"] for found in trials.values() for one in found)
    return "\n\n".join([*tables, f"Failed cells: {failed}."])


def _share(found: list[dict[str, Any]], key: str) -> str:
    ours, theirs = (
        f"{np.mean([bool(one[name]) for one in found]):.1%}" if name in found[0] else ""
        for name in (key, f"published_{key}")
    )
    return f"{ours} ({theirs})" if theirs else ours


def _false(trials: Trials) -> Iterator[list[str]]:
    for (question, layout), found in trials.items():
        if question != "power" and not question.startswith("auc"):
            about_noise = [
                _share(found, k) * (question == "noise") for k in ("model", "difference")
            ]
            lead = [f"{question}, {layout}", str(len(found))]
            yield [*lead, *about_noise, _share(found, "added_value"), _share(found, "false")]


def _coverage(trials: Trials) -> Iterator[list[str]]:
    """Both blocks of every cohort count. The truth is 0.5 on noise, and otherwise the mean over the
    cohorts, which random splits leave unbiased; Kennard-Stone is held to one random split's."""
    for (question, layout), found in trials.items():
        if question != "noise" and not question.startswith("auc"):
            continue
        mean, low, high = _stacked(found, "intervals")
        unbiased = (
            trials.get((question, "one_split"), found) if layout == "kennard_stone" else found
        )
        truth = np.nanmean(_stacked(unbiased, "intervals")[0], axis=0)
        if question == "noise":  # Its blocks differ, so each has its own truth.
            truth = np.resize(np.nanmean(mean.reshape(len(found), -1), axis=0), mean.shape)
            truth[:, 0] = 0.5
        truth = np.broadcast_to(truth, mean.shape)
        covered = np.mean((low <= truth) & (truth <= high), axis=0)
        reach = np.where(truth > mean, high - mean, mean - low)[:, 0]
        needed = np.quantile(abs(truth - mean)[:, 0] / np.maximum(reach, 1e-12), _ENOUGH)
        low, high = _stacked(found, "published_intervals")[:, :, 0]
        published = f" ({np.mean((low <= truth[:, 0]) & (truth[:, 0] <= high)):.0%})"
        yield [
            layout,
            str(len(found)),
            f"{truth[0, 0]:.2f}",
            f"{covered[0]:.1%}{published * bool(np.isfinite(low).any())}",
            f"{1 / needed:.2f}",
            f"{covered.min():.1%} {METRICS[covered.argmin()]}",
            _share(found, "difference"),
        ]


def _stacked(found: list[dict[str, Any]], key: str) -> np.ndarray:
    """(columns, cohorts x blocks, metrics)."""
    values = np.array([one[key] for one in found], float)
    return np.moveaxis(values.reshape(-1, len(METRICS), values.shape[-1]), -1, 0)


def _power(trials: Trials) -> Iterator[list[str]]:
    for (question, layout), found in trials.items():
        if question == "power":
            true, false = (
                np.array([[one[key], one[f"published_{key}"]] for one in found])
                for key in ("true", "false")
            )
            shares = [true.mean(axis=0) / PLANTED, np.mean(false / np.maximum(true + false, 1), 0)]
            yield [
                layout,
                str(len(found)),
                *(f"{ours:.1%} ({theirs:.1%})" for ours, theirs in shares),
                _share(found, "added_value"),
                _share(found, "difference"),
            ]
