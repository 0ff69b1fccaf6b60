"""The features that an ensemble's members rely on, and the splits in which none of them voted."""

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import Result, TaskRun, long_frame
from mmray.common.arrays import ArrayTable
from mmray.common.findings import Finding
from mmray.fitting.ensembles.pipeline import importance_shares


@analysis(gives=["member_features"], needs=["vote_rule"])
def tables(run: TaskRun, vote_rule: pd.DataFrame) -> dict[str, pd.DataFrame]:
    models = run.by_model()
    parts = []
    for (modality, model), results in models.items():
        names = [member.model for member in results[0].series.members.values()]
        members = [models[modality, name] for name in names if (modality, name) in models]
        if ranked := _ranked(run, members):
            parts.append(({"modality": modality, "model": model}, ranked))
    findings = pd.DataFrame(_silent_votes(vote_rule), columns=Finding._fields)
    return {"member_features": long_frame(parts), "findings": findings}


def _ranked(run: TaskRun, members: list[list[Result]]) -> ArrayTable | None:
    """`share` is a feature's mean share of a member's importance, `used` the share of fits that
    give it any, and `members` counts those for which it is among the top features."""
    fits = [
        [
            c.arrays["importance"]
            for result in results
            for c in result.ok
            if "importance" in c.arrays
        ]
        for results in members
    ]
    shares = [importance_shares(np.array(own)) for own in fits if own]
    if not shares:
        return None
    means = np.array([own.mean(axis=0) for own in shares])
    places = (-means).argsort(axis=1, kind="stable").argsort(axis=1)
    order = np.argsort(-means.mean(axis=0), kind="stable")
    return {
        "feature": run.data.columns.names[members[0][0].features][order],
        "rank": np.arange(1, len(order) + 1),
        "share": means.mean(axis=0)[order],
        "used": (np.vstack(shares) > 0).mean(axis=0)[order],
        "members": ((places < run.settings.top_features) & (means > 0)).sum(axis=0)[order],
    }


def _silent_votes(vote_rule: pd.DataFrame) -> list[Finding]:
    if vote_rule.empty:
        return []
    return [
        Finding(
            "no_member_passed",
            str(model),
            f"No member of {model} passed the gate on {modality} in {silent} of {len(rules)} "
            "fits, which are scored as chance.",
            "warning",
        )
        for (modality, model), rules in vote_rule.groupby(["modality", "model"])
        if (silent := (rules["voters"] == 0).sum())
    ]
