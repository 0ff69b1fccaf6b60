"""A study made ready to run: read, checked and planned, without Ray."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mmray.cohorts.cohort import Cohort
from mmray.cohorts.inspection.draft import with_other_sheets
from mmray.cohorts.load import load_cohort
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.common.names import match_name
from mmray.design.checks import check_block_names, check_recipe, check_splits
from mmray.design.detection import Design
from mmray.design.libraries import check_libraries
from mmray.design.plan import Planner, Series
from mmray.design.replication import ReplicationPlan, plan_replication
from mmray.design.set_modality import wants_set_scores, with_set_scores
from mmray.design.subgroups import subgroup_levels
from mmray.design.task import Task
from mmray.design.tasks import cohort_matrix, cohort_tasks, covariate_columns
from mmray.design.variants import model_recipes, variant_series
from mmray.sets.measured import MeasuredSets, measured_sets
from mmray.study.extras import leading_model
from mmray.study.loading import LoadedStudy
from mmray.study.meaning import Sets
from mmray.study.schema import Study


@dataclass
class Job:
    """`matrices` holds each cohort's features as numbers; tasks and findings go by `Task.key`."""

    study: Study
    cohorts: dict[str, Cohort] = field(default_factory=dict)
    matrices: dict[str, Array] = field(default_factory=dict)
    tasks: dict[tuple[str, str], Task] = field(default_factory=dict)
    findings: dict[tuple[str, str], list[Finding]] = field(default_factory=dict)
    series: list[Series] = field(default_factory=list)
    sets: dict[str, MeasuredSets] = field(default_factory=dict)
    replication: ReplicationPlan | None = None

    @property
    def fitted_tasks(self) -> dict[tuple[str, str], Task]:
        """Every task that has cells: the study's, and those that span its cohorts."""
        spanning = self.replication.tasks if self.replication else []
        return self.tasks | {task.key: task for task in spanning}


def prepare(loaded: LoadedStudy) -> Job:
    specs = {
        name: with_other_sheets(own, loaded.folder) for name, own in loaded.study.cohorts.items()
    }
    study = loaded.study.model_copy(update={"cohorts": specs})
    job = Job(study)
    designs = {
        name: Design.of(load_cohort(name, spec, loaded.folder), spec)
        for name, spec in study.cohorts.items()
    }
    job.cohorts = {name: design.cohort for name, design in designs.items()}
    job.study = study = _with_scales(study, job.cohorts)
    check_block_names(study.recipes.values(), [b for c in job.cohorts.values() for b in c.blocks])
    if "sets" in study.all_analyses:
        job.sets = measured_sets(job.cohorts, study.sets or Sets(), loaded.folder)
    for name, cohort in job.cohorts.items():
        covariate_columns(cohort, study.covariates or [])  # Refuses a misspelt one early.
        if study.subgroup:
            subgroup_levels(cohort, study.subgroup)
        job.matrices[name], columns = cohort_matrix(cohort, study.adjust)
        spec = study.cohorts[name]
        for plain in cohort_tasks(cohort, columns, spec, study.splits, study.preprocess):
            task, job.findings[plain.key] = designs[name].judged(plain, job.matrices[name])
            if name in job.sets and wants_set_scores(study, task):
                task = with_set_scores(task, job.sets[name].members)
            job.tasks[task.key] = task
            _plan(job, Planner(task, job.matrices[name]), loaded)
    if study.replication:
        model = study.replication.model or leading_model(study.models)
        plan = plan_replication(study, job.cohorts, list(job.tasks.values()), job.matrices)
        job.series += plan.series(model, model_recipes(loaded, model), study.seeds[0])
        job.replication, job.matrices = plan, job.matrices | plan.matrices
    return job


def _with_scales(study: Study, cohorts: Mapping[str, Cohort]) -> Study:
    """Write down each block's scale and the meaning of its zeros, for refits and new samples."""
    specs = {}
    for name, spec in study.cohorts.items():
        found = {
            key: spec.blocks[key].model_copy(
                update={"logged": True} | ({"zeros": "gaps"} if block.zeros_are_gaps else {})
            )
            for key, block in cohorts[name].blocks.items()
            if block.logged
        }
        update: dict[str, Any] = {"blocks": spec.blocks | found}
        for finding in cohorts[name].findings:
            if study.adjust.batch and finding.code == "batch_assumed":
                update["batch"] = finding.subject  # New samples will need this column.
        specs[name] = spec.model_copy(update=update)
    return study.model_copy(update={"cohorts": specs})


def _plan(job: Job, planner: Planner, loaded: LoadedStudy) -> None:
    study, task = job.study, planner.task
    job.findings[task.key] += check_splits(planner.sampler, study.recipes.values())
    job.findings[task.key] += check_libraries(study.recipes)
    if _changes_models(loaded.given):
        for name, recipe in study.recipes.items():
            check_recipe(name, recipe, task, job.matrices[task.cohort])
    where = f"cohort {task.cohort!r}"
    named = {match_name(name, task.modalities, "modality", where) for name in study.modalities}
    main = []
    for modality in [name for name in task.modalities if name in named or not named]:
        clinical = (task.columns.kinds[task.modalities[modality]] == "clinical").all()
        models = [m for m in study.models if clinical or not study.recipes[m].clinical_only]
        for seed in study.seeds:
            listed = [planner.series(m, study.recipes, modality, seed) for m in models]
            # A member gets its own row wherever it is fitted anyway.
            members = {
                m.model for s in listed for m in s.members.values() if m.modality == modality
            }
            unlisted = [m for m in study.recipes if m in members and m not in study.models]
            main += [planner.series(m, study.recipes, modality, seed) for m in unlisted]
            # Under late fusion no ensemble reads a member's inner folds on several blocks.
            alone = {m: r.model_copy(update={"out_of_fold": 0}) for m, r in study.recipes.items()}
            main += [
                planner.series(s.model, alone, modality, seed)
                if len(task.blocks(modality)) > 1 and not s.members and s.model not in members
                else s
                for s in listed
            ]
    if not main:
        raise InputError(f"{study.models[0]!r} reads clinical data alone, and {where} has none.")
    job.series += [*main, *variant_series(planner, loaded, main)]


def _changes_models(given: Mapping[str, Any]) -> bool:
    settings = given.get("model_settings", {}).values()
    return (
        "preprocess" in given
        or any(set(own) - {"permutations", "title"} for own in settings)
        or any("." in name for name in given.get("models", []))
    )
