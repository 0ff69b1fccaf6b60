"""The study that some files suggest: `inspect` shows and writes it, and `run` runs it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mmray.cohorts.cohort import Cohort
from mmray.cohorts.columns.types import UnreadableColumn
from mmray.cohorts.inspection.draft import Draft
from mmray.cohorts.inspection.study_file import study_file
from mmray.cohorts.inspection.summary import describe_cohort, describe_table
from mmray.cohorts.load import load_cohort
from mmray.common.errors import InputError
from mmray.study.cohort import CohortSpec


class Inspection(NamedTuple):
    """Plain text, without markup. Where `problem` says why no study can run, `study` is a start."""

    summary: str
    study: str
    problem: str = ""


def inspect_files(
    paths: Sequence[Path],
    *,
    folder: Path = Path(),
    examine: Callable[[Cohort, CohortSpec], tuple[Cohort, str]] = lambda cohort, _: (cohort, ""),
    **given: Any,
) -> Inspection:
    """Read files as one cohort, with the `given` keys of a study such as `label`.

    Paths in the study start from `folder`, where it will be kept. `examine` returns the cohort
    with its design and further findings, and the design in words.
    """
    draft = Draft(paths, given, guess=True)
    parts = [describe_table(own.table) for own in draft.found] + draft.remarks
    cohort = _loaded(draft)
    try:
        if isinstance(cohort, InputError):
            parts += [f"note: {n.message}" for own in draft.found for n in own.table.findings]
            raise cohort
        draft.found.clear()  # The tables may be large.
        cohort, design = examine(cohort, draft.spec)
    except InputError as error:
        return Inspection("\n".join(parts), study_file(draft, None, folder), str(error))
    parts.append(describe_cohort(cohort, draft, design))
    return Inspection("\n".join(parts), study_file(draft, cohort, folder))


def _loaded(draft: Draft) -> Cohort | InputError:
    """Return the draft's cohort, after any repairs that it needs, or why there is none."""
    while True:
        try:
            cohort = load_cohort(draft.stem, draft.spec, Path())
            if "drop" in draft.section or not draft.drop_rare(cohort.samples["label"]):
                return cohort
        except InputError as error:
            if not (isinstance(error, UnreadableColumn) and draft.repair(error)):
                return error
