"""A cohort's findings that need no fitted model, for `inspect`."""

from dataclasses import replace

from mmray.analysis.data_findings import cohort_findings
from mmray.cohorts.cohort import Cohort
from mmray.design.detection import Design
from mmray.design.summary import design_summary
from mmray.design.tasks import cohort_matrix, cohort_tasks
from mmray.study.cohort import CohortSpec
from mmray.study.schema import AdjustSpec, Splits


def examined(cohort: Cohort, spec: CohortSpec) -> tuple[Cohort, str]:
    """Return the cohort with its design and every finding, and the design in words."""
    design = Design.of(cohort, spec)
    cohort = design.cohort
    matrix, columns = cohort_matrix(cohort, AdjustSpec())
    tasks = cohort_tasks(cohort, columns, spec, Splits(), {})
    findings = [finding for task in tasks for finding in design.judged(task, matrix)[1]]
    findings += [*cohort_findings(cohort), *cohort.findings]
    return replace(cohort, findings=findings), design_summary(cohort.samples, findings)
