"""Every figure and table of the report, in order."""

from collections.abc import Iterator

from mmray.report.exhibit import SECTIONS, Drawing, Exhibit
from mmray.report.exhibits import (
    agreement,
    chemometrics,
    clusters,
    cohort,
    continuous,
    effects,
    ensembles,
    explanations,
    features,
    panel,
    pca,
    pls,
    predictions,
    replication,
    rules,
    samples,
    saved_model,
    scores,
    sets,
    survival,
    sweep,
    training,
)
from mmray.report.task import TaskView

MODULES = [
    cohort,
    pca,
    scores,
    predictions,
    continuous,
    survival,
    training,
    panel,
    saved_model,
    effects,
    clusters,
    pls,
    features,
    samples,
    explanations,
    agreement,
    sets,
    replication,
    chemometrics,
    rules,
    ensembles,
    sweep,
]
"""Within a section, exhibits stand in this order, then in the order of their file."""


def exhibits() -> dict[str, Exhibit]:
    members = (member for module in MODULES for member in vars(module).values())
    found = [member for member in members if isinstance(member, Exhibit)]
    found.sort(key=lambda member: list(SECTIONS).index(member.section))
    return {member.name: member for member in found}


def drawings(task: TaskView) -> Iterator[tuple[Exhibit, Drawing]]:
    for member in exhibits().values():
        if drawing := member.of(task):
            yield member, drawing
