"""From a cohort to its matrix and its tasks."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mmray.cohorts.cohort import Cohort
from mmray.common.arrays import Array, Columns
from mmray.common.errors import InputError
from mmray.common.names import match_name
from mmray.design.targets import task_targets
from mmray.design.task import Task
from mmray.stats.folds import Split
from mmray.study.cohort import CohortSpec
from mmray.study.schema import AdjustSpec, Splits
from mmray.study.steps import StepSpec

COMBINED = "combined"


def cohort_matrix(cohort: Cohort, adjust: AdjustSpec) -> tuple[Array, Columns]:
    """Clinical blocks, then the others, then the adjusters; a category as its level's number."""
    blocks = sorted(cohort.blocks.items(), key=lambda item: (item[1].kind, item[0]))
    frames = [(name, str(block.kind), block.features) for name, block in blocks]
    frames += _adjusters(cohort, adjust)
    parts, described = [], []
    for block, kind, frame in frames:
        levels = [
            tuple(dtype.categories) if isinstance(dtype, pd.CategoricalDtype) else None
            for dtype in frame.dtypes
        ]
        coded = {
            j: frame.iloc[:, j].cat.codes for j, named in enumerate(levels) if named is not None
        }
        if coded:
            frame = frame.copy()
            for j, codes in coded.items():
                frame.isetitem(j, np.where(codes < 0, np.nan, codes))
        values = frame.to_numpy(np.float64)
        parts.append(values)
        described.append(Columns.of(frame.columns.tolist(), block, kind, levels))
    matrix = np.hstack(parts) if len(parts) > 1 else parts[0]  # A lone block is not copied.
    return np.ascontiguousarray(matrix), Columns.joined(described).anew()


def cohort_tasks(
    cohort: Cohort,
    columns: Columns,
    spec: CohortSpec,
    splits: Splits,
    preprocess: dict[str, list[StepSpec]],
) -> Iterator[Task]:
    """Yield each task that the cohort's `spec` names, or else the one of its whole outcome."""
    logged = {name: True for name, block in cohort.blocks.items() if block.logged}
    for name, rows, y, outcome in task_targets(cohort, spec):
        samples = cohort.samples.iloc[rows]
        task = Task(
            cohort=cohort.name,
            name=name,
            ids=samples.index.to_numpy(str),
            rows=rows,
            y=y,
            outcome=outcome,
            groups=_numbered(samples, "group"),
            batches=_numbered(samples, "batch"),
            columns=columns,
            modalities=_modalities(columns),
            adjusters=np.flatnonzero(np.isin(columns.kinds, ("covariate", "batch"))),
            splits=splits,
            preprocess=preprocess,
            logged=logged,
        )
        task = replace(task, given=_given_splits(cohort, samples, splits))
        yield task
        if splits.method == "kennard_stone" and splits.repeats and not task.given:
            # Kennard-Stone's test rows lie inside the training rows, so its figures lean high.
            random = splits.model_copy(update={"method": "holdout"})
            yield replace(task, name=f"{name}_random_splits", splits=random)


def covariate_columns(cohort: Cohort, names: list[str]) -> pd.DataFrame:
    clinical = [block.features for block in cohort.blocks.values() if block.kind == "clinical"]
    known = pd.concat([cohort.annotations, *clinical], axis=1)
    known = known.loc[:, ~known.columns.duplicated()]
    where = f"the clinical or spare columns of cohort {cohort.name!r}"
    return known[[match_name(name, known.columns, "covariate", where) for name in names]]


def _adjusters(cohort: Cohort, adjust: AdjustSpec) -> Iterator[tuple[str, str, pd.DataFrame]]:
    if adjust.covariates:
        yield "covariate", "covariate", covariate_columns(cohort, adjust.covariates)
    if adjust.batch:
        yield (
            "batch",
            "batch",
            _batch_column(cohort, "`adjust.batch`").astype("category").to_frame(),
        )


def _batch_column(cohort: Cohort, asked_by: str) -> pd.Series:
    if "batch" not in cohort.samples:
        raise InputError(f"{asked_by} needs batches: name a `batch` in cohort {cohort.name!r}.")
    return cohort.samples["batch"]


def _modalities(columns: Columns) -> dict[str, Array]:
    is_feature = np.isin(columns.kinds, ("clinical", "metabolomics"))
    kinds = dict(zip(columns.blocks[is_feature], columns.kinds[is_feature], strict=True))
    if reserved := [name for name in kinds if name in (COMBINED, "consensus", "all_blocks")]:
        raise InputError(f"A block cannot be called {reserved[0]!r}; give it another name.")
    sets = {name: [name] for name in kinds}
    clinical = [name for name, kind in kinds.items() if kind == "clinical"]
    others = [name for name in kinds if name not in clinical]
    if clinical and len(others) > 1:
        sets |= {"+".join([*clinical, name]): [*clinical, name] for name in others}
    if len(kinds) > 1:
        sets[COMBINED] = list(kinds)
    return {n: np.flatnonzero(np.isin(columns.blocks, b) & is_feature) for n, b in sets.items()}


def _numbered(samples: pd.DataFrame, column: str) -> Array | None:
    return pd.factorize(samples[column])[0] if column in samples else None


def _given_splits(cohort: Cohort, samples: pd.DataFrame, splits: Splits) -> dict[str, Split]:
    if cohort.splits is not None:
        return {
            str(name): Split(
                *(
                    np.flatnonzero(samples.index.isin(p["id"][p["role"] == r]))
                    for r in Split._fields
                )
            )
            for name, p in cohort.splits.groupby("split", sort=False)
        }
    if splits.method != "by_batch":
        return {}
    batch = _batch_column(cohort, "Splitting by batch")[samples.index]
    known = sorted(set(batch))
    external = [match_name(name, known, "batch") for name in splits.test_batches]
    given = {}
    for tested in [external] if external else [[name] for name in known]:
        train, test = Split.testing(batch.isin(tested).to_numpy())
        if "group" in samples:  # A subject who is in a tested batch cannot be trained on.
            groups = samples["group"].to_numpy()
            train = train[~np.isin(groups[train], groups[test])]
        given[" + ".join(tested)] = Split(train, test)
    return given
