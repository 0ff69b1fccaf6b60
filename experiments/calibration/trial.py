"""One simulated cohort through mmray's own evaluation and analyses, in this process."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from experiments.calibration.cohorts import LAYOUTS, PLANTED, simulated
from mmray.analysis.registry import ANALYSES
from mmray.analysis.run import TaskRun
from mmray.design.job import prepare
from mmray.evaluation.serial import evaluate_serially
from mmray.stats.significance import LEVEL
from mmray.study.catalogue import overlaid
from mmray.study.loading import load_study

TESTED = {"noise": "second", "power": "second", "dominant": "combined"}
"""The modality whose labels are permuted. Other questions need no permutation."""


@dataclass(frozen=True)
class Method:
    """What is calibrated. `changes` are laid over every study. With no `permutations`, the
    protocol's signal test stands in."""

    protocol: str = "multimodal"
    model: str = "plsda"
    permutations: int = 19
    changes: dict[str, Any] = field(default_factory=dict)


def trial(method: Method, question: str, layout: str, shift: float, number: int) -> dict[str, Any]:
    """What the study concluded, and what the published recipe would have."""
    rng = np.random.default_rng([zlib.crc32(f"{question} {layout}".encode()), number])
    tested = TESTED.get(question)
    study = {
        "protocol": method.protocol,
        "cohorts": {"simulated": simulated(LAYOUTS[layout], question, shift, rng)},
        "models": [method.model],
        "modalities": ["first", "combined" if tested == "combined" else "second"],
        "splits": LAYOUTS[layout].splits,
        **({"permutations": method.permutations} if method.permutations else {}),
        "as_published": True,
        **{"shuffles": 0, "panels": False, "learning_curve": False, "final": False},
    }
    job = prepare(load_study(overlaid(study, method.changes)))
    job.series = [
        series if series.modality == tested else _unpermuted(series)
        for series in job.series
        if series.model == method.model
    ]
    run = TaskRun.of(job, next(iter(job.tasks.values())), evaluate_serially(job).__getitem__)

    def table(name: str) -> Any:
        return ANALYSES[name].build(run)[name]

    def any_below(values: Any) -> bool:
        return bool((values <= LEVEL).any())

    summary, comparisons, published = table("summary"), table("comparisons"), table("as_published")
    intervals, wilcoxon, shuffled = (
        published[published["test"] == test] for test in ("t_interval", "wilcoxon", "rank_shuffle")
    )
    found = {
        "failed": sum(len(result.failures()) for result in run.every_result),
        "intervals": summary[["mean", "ci_low", "ci_high"]].to_numpy().tolist(),
        "published_intervals": intervals[["ci_low", "ci_high"]].to_numpy().tolist(),
        "difference": any_below(comparisons["q_value"][comparisons["metric"] == "auc"]),
        "published_difference": any_below(wilcoxon["p_value"][wilcoxon["metric"] == "auc"]),
    }
    if not question.startswith("auc"):
        found["added_value"] = any_below(table("added_value")["q_value"])
    if tested:
        tests = table("permutation")
        found["model"] = any_below(tests["q_value"][tests["metric"] == "auc"])
        real = {"power": [f"second_{j}" for j in range(PLANTED)], "dominant": ["first_0"]}
        for prefix, rows in (("", table("features")), ("published_", shuffled)):
            called = rows["feature"][(rows["modality"] == tested) & (rows["q_value"] <= LEVEL)]
            true = int(called.isin(real.get(question, [])).sum())
            found |= {f"{prefix}true": true, f"{prefix}false": len(called) - true}
    return found


def _unpermuted(series: Any) -> Any:
    members = {name: _unpermuted(member) for name, member in series.members.items()}
    return replace(series, permutations=0, members=members)
