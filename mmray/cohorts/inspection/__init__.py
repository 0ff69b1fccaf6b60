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
    examine: Callable[[Cohort, CohortSpec], tuple[Cohort, str]] = lambda cohort, _: (cohort, ""),
) -> Inspection:
    """Reads files as one cohort. Paths in the study start from `folder`, where it will be kept.

    `examine` returns the cohort with its design and further findings, and the design in words.
    """
    draft = Draft(paths, label, id)
    parts = [describe_table(table) for _, table in draft.tables] + draft.remarks
    while True:
        try:
            spec = CohortSpec.model_validate(draft.section)
            cohort, design = examine(load_cohort(draft.name, spec, Path()), spec)
            break
        except InputError as error:
            if not (isinstance(error, UnreadableColumn) and draft.ignore(error, _MOST_IGNORED)):
                return Inspection("\n".join(parts), study_file(draft, None, folder), str(error))
    parts.append(describe_cohort(cohort, draft, design))
    return Inspection("\n".join(parts), study_file(draft, cohort, folder))
