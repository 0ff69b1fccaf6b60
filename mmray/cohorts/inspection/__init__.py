"""What `mmray inspect` shows, and the study file that it starts."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from mmray.cohorts.cohort import Cohort
from mmray.cohorts.columns.types import UnreadableColumn
from mmray.cohorts.inspection.draft import Draft
from mmray.cohorts.inspection.study_file import study_file
from mmray.cohorts.inspection.summary import describe_cohort, describe_table
from mmray.cohorts.load import load_cohort
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.study.cohort import CohortSpec

_MOST_IGNORED = 5


class Inspection(NamedTuple):
    """Plain text, without markup. Where `problem` says why no study can run, `study` is a start."""

    summary: str
    study: str
    problem: str = ""


def inspect_files(
    paths: Sequence[Path],
    *,
    label: str | None = None,
    id: str | None = None,
    folder: Path = Path(),
    check: Callable[[Cohort], list[Finding]] = lambda _: [],
) -> Inspection:
    """Reads files as one cohort. Paths in the study start from `folder`, where it will be kept.

    `check` adds findings about the cohort, such as leaks.
    """
    draft = Draft(paths, label, id)
    parts = [describe_table(table) for _, table in draft.tables] + draft.remarks
    while True:
        try:
            cohort = load_cohort(draft.name, CohortSpec.model_validate(draft.section), Path())
            break
        except InputError as error:
            if not (isinstance(error, UnreadableColumn) and draft.ignore(error, _MOST_IGNORED)):
                return Inspection("\n".join(parts), study_file(draft, None, folder), str(error))
    parts.append(describe_cohort(cohort, draft, [*check(cohort), *cohort.findings]))
    return Inspection("\n".join(parts), study_file(draft, cohort, folder))
