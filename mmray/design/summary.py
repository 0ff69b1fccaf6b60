"""The design in a few sentences, for `inspect`, the plan and the report."""

from collections.abc import Iterable

import pandas as pd

from mmray.common.findings import BATCH_CONFOUNDED, FACTOR_FOUND, GROUPS_FOUND, Finding
from mmray.common.names import counted

DESIGN_NOTES = ("group_assumed", GROUPS_FOUND, "batch_assumed", FACTOR_FOUND)
"""The codes of the notes that `design_summary` stands for."""


def design_summary(samples: pd.DataFrame, findings: Iterable[Finding]) -> str:
    findings = list(findings)

    def about(*codes: str) -> list[Finding]:
        return [finding for finding in findings if finding.code in codes]

    sentences = [finding.message for finding in about("group_assumed", GROUPS_FOUND)]
    if "group" not in samples or samples["group"].isna().all():
        sentences = ["Every row counts as a different person."]
    elif not sentences:
        sentences = [f"The rows form {counted(samples['group'].nunique(), 'group')}, never split."]
    factors = [finding.subject for finding in about("batch_assumed", FACTOR_FOUND)]
    if "batch" in samples and samples["batch"].notna().any() and not about("batch_assumed"):
        factors.insert(0, "the study's batch")
    if not factors:
        return " ".join([*sentences, "No batch, site, date or run order is known."])
    sentences.append(f"Taken as technical: {', '.join(factors)}.")
    sentences += [f"Samples are compared within {f.subject}." for f in about(BATCH_CONFOUNDED)]
    return " ".join(sentences)
