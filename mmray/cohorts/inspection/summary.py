"""The short summary of a cohort that `inspect` prints."""

import numpy as np

from mmray.cohorts.cohort import Block, Cohort
from mmray.cohorts.inspection.draft import Draft
from mmray.cohorts.table import Table
from mmray.common.names import counted, listed

_ASSUMED = {"id_assumed": "id", "group_assumed": "group", "batch_assumed": "batch"}


def assumed(cohort: Cohort) -> dict[str, str]:
    """Return the columns that were taken for the id, the group and the batch."""
    found = [finding for finding in reversed(cohort.findings) if finding.code in _ASSUMED]
    return {_ASSUMED[finding.code]: finding.subject for finding in found}


def describe_table(table: Table) -> str:
    size = f"{counted(len(table), 'row')}, {counted(len(table.headers), 'column')}"
    return f"{table.source}: {table.format} format, {size}"


def describe_cohort(cohort: Cohort, draft: Draft, design: str) -> str:
    samples, guessed = cohort.samples, assumed(cohort)
    reasons = cohort.set_aside["reason"].value_counts().sort_index()
    id_name = draft.id or guessed.get("id")
    lines = {
        "Samples": f"{len(samples):,}",
        "Set aside": "; ".join(f"{count} {why}" for why, count in reasons.items()) or "none",
        "Id": repr(id_name) if id_name else "none",
        **_outcome(cohort, draft),
    }
    for key in ("group", "batch"):
        if key in samples:
            otherwise = "the stacked tables" if key == "batch" else "found"
            column = repr(guessed[key]) if key in guessed else otherwise
            lines[key.capitalize()] = f"{column}, {counted(samples[key].nunique(), 'value')}"
    lines |= {f"Block {name}": _block(block) for name, block in cohort.blocks.items()}
    if design:
        lines["Design"] = design
    if cohort.splits is not None:
        lines["Splits"] = str(cohort.splits["split"].nunique())

    notes = [f"warning: {repair} Without the study, `run` stops there." for repair in draft.repairs]
    notes += [
        f"{finding.level}: {finding.message}"
        for finding in sorted(cohort.findings, key=lambda finding: finding.level != "warning")
        if finding.message not in design
    ]
    width = max(map(len, lines))
    table = "\n".join(f"{key:<{width}}  {text}" for key, text in lines.items())
    return "\n".join(["", table, *[""] * bool(notes), *notes])


def _outcome(cohort: Cohort, draft: Draft) -> dict[str, str]:
    samples, outcome = cohort.samples, draft.section.get("outcome", {})
    guess = " (a guess)" if {"label", "outcome"} & set(draft.comments) else ""
    if "value" in outcome:
        low, middle, high = np.quantile(samples["value"], [0, 0.5, 1])
        spread = f"{low:.4g} to {high:.4g}, median {middle:.4g}"
        lines = {"Outcome": f"the value of {outcome['value']!r}{guess}: {spread}"}
    elif outcome:
        events = counted(int(samples["event"].sum()), "event")
        lines = {"Outcome": f"{outcome['time']!r} until {outcome['event']!r}{guess}: {events}"}
    else:
        sizes = samples["label"].value_counts().sort_index()
        others = f"; others possible: {listed(draft.other_labels)}" * bool(draft.other_labels)
        lines = {
            "Label": f"{draft.section['label']!r}{guess}{others}",
            "Classes": ", ".join(f"{name!r} {size}" for name, size in sizes.items()),
        }
    offers = [" ".join(f"--{key} {name!r}" for key, name in own.items()) for own in draft.offers]
    return lines | ({"Or predict": "; ".join(offers)} if offers else {})


def _block(block: Block) -> str:
    features = block.features
    if block.kind == "clinical":
        gaps = features.isna().to_numpy().mean()
        zeros = (features.select_dtypes(float).to_numpy() == 0).sum() / features.size
    else:
        values = features.to_numpy()
        gaps, zeros = np.isnan(values).mean(), (values == 0).mean()
    return (
        f"{counted(features.shape[1], 'feature')}, {gaps:.1%} gaps, {zeros:.1%} zeros or below "
        f"detection: {listed(features.columns, 4)}"
    )
