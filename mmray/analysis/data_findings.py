"""Warnings about a cohort's own columns: leaks, confounders, duplicates and small classes."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from mmray.analysis.usual_covariates import usual_covariates
from mmray.cohorts.cohort import Cohort
from mmray.cohorts.columns.guesses import counters
from mmray.cohorts.columns.roles import column_role
from mmray.cohorts.samples.stacking import ORIGIN
from mmray.common.arrays import Array, contrasted
from mmray.common.findings import CONFOUNDER, MAY_BE_TECHNICAL, NESTS_CLASSES, Finding
from mmray.common.names import counted
from mmray.design.detection.words import is_technical
from mmray.design.summary import DESIGN_NOTES
from mmray.stats.arrays import indicators, numbered
from mmray.stats.descriptive import column_aucs, rank_z, sides, two_sided
from mmray.stats.duplicates import duplicate_pairs
from mmray.stats.significance import LEVEL

_LEAK_AUC = 0.99
_GAP_AUC = {"metabolomics": 0.75, "clinical": 0.625, "unused": 0.625}
_CONFOUNDED_AUC = 0.7
_LEVEL_AUC = 0.625
"""A 0/1 column's AUC is a half plus half the difference between the two shares."""
_FEWEST_SUBJECTS = 15
_MOST_NAMED = 5
_COLUMNS_AT_ONCE = 4000
_NESTING = (NESTS_CLASSES, MAY_BE_TECHNICAL)


def cohort_findings(cohort: Cohort, labels: pd.Series | None = None) -> list[Finding]:
    """`labels`, indexed by sample id, narrows the checks to one task's samples and classes."""
    labels = cohort.samples["label"] if labels is None else labels
    samples, y = cohort.samples.loc[labels.index], labels.to_numpy(str)
    units = numbered(samples["group"].to_numpy(str) if "group" in samples else None, len(y))
    findings = [*_few_cases(samples, y, units), *_duplicates(cohort, labels, units)]
    value = samples["value"].to_numpy(float) if "value" in samples else None
    if len(np.unique(y)) > 1:
        for name, block in cohort.blocks.items():
            found = list(_columns(block.features.loc[labels.index], y, units, block.kind, value))
            findings += found if block.kind == "clinical" else _shortened(found, name)
        spare = _about_patients(cohort).loc[labels.index]
        findings += _columns(spare, y, units, "unused", value)
    usual = usual_covariates([finding.subject for finding in findings])
    return sorted(findings, key=lambda f: (f.level != "warning", f.subject not in usual))


def _about_patients(cohort: Cohort) -> pd.DataFrame:
    """Return the spare columns but those that number the rows or describe the design."""
    spare = cohort.annotations
    numbers = spare.select_dtypes(float)
    counting = numbers.columns[counters(numbers.to_numpy(), 3 * len(spare))]
    design = [f.subject for f in cohort.findings if f.code in (*DESIGN_NOTES, *_NESTING)]
    others = {ORIGIN, *", ".join(design).split(", "), *filter(is_technical, spare)}
    others.update(name for name in counting if column_role(name) != "clinical")
    about = [name for name in spare if column_role(name) in (None, "label", "clinical")]
    return spare[[name for name in about if name not in others]]


def _few_cases(samples: pd.DataFrame, y: Array, units: Array) -> Iterator[Finding]:
    sides = [(label, f"Class {label!r}", y == label, 1) for label in np.unique(y).tolist()]
    if "value" in samples:
        sides = [("samples", "The cohort", np.ones(len(y), bool), 2)]
    elif "event" in samples:
        sides = [("event", "The event", samples["event"].to_numpy(float) > 0, 1)]
    for label, name, rows, times in sides:
        if (count := len(np.unique(units[rows]))) < times * _FEWEST_SUBJECTS:
            message = (
                f"{name} has {counted(count, 'independent subject')}. Its scores rest on very few "
                "test samples: read the intervals, not the means."
            )
            yield Finding("few_cases", label, message, "warning")


def _duplicates(cohort: Cohort, labels: pd.Series, units: Array) -> list[Finding]:
    measured = [b.features for b in cohort.blocks.values() if b.kind == "metabolomics"]
    tables = measured or [block.features for block in cohort.blocks.values()]
    tables = [table.iloc[:, :: 1 + table.shape[1] // _COLUMNS_AT_ONCE] for table in tables]
    X = np.hstack([t.loc[labels.index].select_dtypes("number").to_numpy(float) for t in tables])
    findings = []
    for pair in duplicate_pairs(X, units):
        (first, a), (second, b) = labels.iloc[list(pair)].items()
        clash = "" if a == b else f", yet one is {a!r} and the other {b!r}"
        message = (
            f"Samples {first!r} and {second!r} have the same or nearly the same values"
            f"{clash}. If they are one "
            "sample, remove a row or give both one `group`: otherwise it can be trained on and "
            "tested at once."
        )
        findings.append(Finding("duplicate_samples", f"{first}, {second}", message, "warning"))
    return _shortened(findings, "the cohort")


def _columns(
    table: pd.DataFrame, y: Array, units: Array, kind: str, value: Array | None
) -> Iterator[Finding]:
    """At most one finding per column: a leak by value, a leak by gaps, or a plain difference.
    `value` is the outcome where it is a number, whose thirds are `y`."""
    level: Literal["note", "warning"] = "note" if kind == "unused" else "warning"
    advice = {
        "unused": "No model reads it; keep it out of the blocks.",
        "clinical": "If it follows from the diagnosis or defines it, add it to `ignore`.",
        "metabolomics": "Check that this is biology, not treatment, handling or batch.",
    }[kind]
    values, names, levels = _numeric(table, y)
    by_value = _separations(values, names, y, units)
    by_value["level"] = levels[by_value["column"].to_numpy(int)]
    gaps = table.loc[:, table.isna().any()].isna()
    by_gaps = _separations(gaps.to_numpy(float), gaps.columns.to_numpy(), y, units)
    leaks = by_value[by_value["auc"] >= _LEAK_AUC]
    by_gaps = by_gaps[(by_gaps["auc"] >= _GAP_AUC[kind]) & ~by_gaps.index.isin(leaks.index)]
    if kind == "unused":  # Age is a confounder even, and above all, where it parts the classes.
        leaks = leaks.drop(usual_covariates(list(leaks.index)))
    for name, label, auc in leaks[["label", "auc"]].itertuples():
        message = f"{name!r} alone tells {label!r} from the rest (AUC {auc:.3f}). {advice}"
        yield Finding("label_leak", name, message, level)
    for name, label in by_gaps["label"].items():
        inside, outside = (gaps[name][rows].mean() for rows in (y == label, y != label))
        message = (
            f"{name!r} is missing for {inside:.0%} of {label!r} and {outside:.0%} of the rest, so "
            f"its gaps give the class away. {advice}"
        )
        yield Finding("gap_leak", str(name), message, level)
    if kind != "metabolomics":
        limit = np.where(by_value["level"].astype(bool), _LEVEL_AUC, _CONFOUNDED_AUC)
        told = [*leaks.index, *(() if kind == "unused" else by_gaps.index)]
        others = by_value[by_value["auc"] >= limit].drop(told, errors="ignore")
        for name, label, auc, at in others[["label", "auc", "column"]].itertuples():
            how = f"alone tells {label!r} from the rest with an AUC of {auc:.2f}"
            if value is not None:
                r = pd.DataFrame([values[:, at], value]).T.corr("spearman").iloc[0, 1]
                how = f"has a rank correlation of {r:.2f} with the outcome"
            message = f"{name!r} {how}, so metabolites and models may merely follow it."
            yield Finding(CONFOUNDER, name, message, "warning")


def _numeric(table: pd.DataFrame, y: Array) -> tuple[Array, Array, Array]:
    """The numbers, and 0/1 columns for categories; each one's source, and whether it is 0/1."""
    numbers = table.select_dtypes("number")
    parts, names = [numbers.to_numpy(float)], list(numbers.columns)
    for name in table.columns.difference(numbers.columns, sort=False):
        codes = pd.factorize(table[name])[0]
        common = np.flatnonzero(np.bincount(codes + 1)[1:] >= 3)
        each = codes[:, None] == common
        # Several levels may stand for one class, so also pool those that occur in a single class.
        pure = (each.T @ indicators(numbered(y, 0)) == each.sum(axis=0)[:, None]) & (
            each.sum(axis=0)[:, None] >= 5
        )
        parts.append(np.where(codes[:, None] < 0, np.nan, np.hstack([each, each @ pure])))
        names += [name] * parts[-1].shape[1]
    X = np.hstack(parts) if len(parts) > 1 else parts[0]
    return X, np.array(names, object), np.all((X == 0) | (X == 1) | np.isnan(X), axis=0)


def _separations(X: Array, names: Array, y: Array, units: Array) -> pd.DataFrame:
    """Per name, strongest first: the class that it best sets apart, if beyond chance."""
    present = np.unique(y)
    classes = present[contrasted(len(present))].tolist()
    parts = []
    for label in classes:
        chunks = np.array_split(X, 1 + X.shape[1] // _COLUMNS_AT_ONCE, axis=1)
        p = np.concatenate([two_sided(rank_z(sides(own, y == label, units))) for own in chunks])
        column = np.flatnonzero(p * len(names) * len(classes) < LEVEL)
        auc = 0.5 + np.abs(column_aucs(X[:, column], y == label) - 0.5)
        parts.append(pd.DataFrame({"label": label, "auc": auc, "column": column}, names[column]))
    found = pd.concat(parts).sort_values("auc", ascending=False, kind="stable")
    return found[~found.index.duplicated()]


def _shortened(findings: list[Finding], place: str) -> list[Finding]:
    """The first few findings of each code, the last of them counting the others."""
    kept = []
    for code in dict.fromkeys(finding.code for finding in findings):
        alike = [finding for finding in findings if finding.code == code]
        kept += alike[:_MOST_NAMED]
        if len(alike) > _MOST_NAMED:
            more = f" The same holds for {len(alike) - _MOST_NAMED} more in {place}."
            kept[-1] = kept[-1]._replace(message=kept[-1].message + more)
    return kept
