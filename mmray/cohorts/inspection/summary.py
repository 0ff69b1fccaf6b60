"""What was read, in a few lines."""

from mmray.cohorts.cohort import Cohort
from mmray.cohorts.inspection.draft import Draft
from mmray.cohorts.table import Table
from mmray.common.names import counted, listed

_ASSUMED = {"id_assumed": "id", "group_assumed": "group", "batch_assumed": "batch"}


def assumed(cohort: Cohort) -> dict[str, str]:
    """The columns that were taken for the id, the group and the batch."""
    found = [finding for finding in reversed(cohort.findings) if finding.code in _ASSUMED]
    return {_ASSUMED[finding.code]: finding.subject for finding in found}


def describe_table(table: Table) -> str:
    size = f"{counted(len(table), 'row')}, {counted(len(table.headers), 'column')}"
    return f"{table.source}: {table.format} format, {size}"


def describe_cohort(cohort: Cohort, draft: Draft, design: str) -> str:
    samples, guessed = cohort.samples, assumed(cohort)
    sizes = samples["label"].value_counts().sort_index()
    others = [name for name in draft.labels if name != draft.label]
    guess = " (a guess)" if "label" in draft.comments else ""
    reasons = cohort.set_aside["reason"].value_counts().sort_index()
    id_name = draft.section["id"] or draft.main.id or guessed.get("id")
    lines = {
        "Samples": f"{len(samples):,}",
        "Set aside": "; ".join(f"{count} {why}" for why, count in reasons.items()) or "none",
        "Id": repr(id_name) if id_name else "none",
        "Label": f"{draft.label!r}{guess}"
        + (f"; others possible: {listed(others)}" * bool(others)),
        "Classes": ", ".join(f"{name!r} {size}" for name, size in sizes.items()),
    }
    for key in ("group", "batch"):
        if key in samples:
            otherwise = "the stacked tables" if key == "batch" else "found"
            column = repr(guessed[key]) if key in guessed else otherwise
            lines[key.capitalize()] = f"{column}, {counted(samples[key].nunique(), 'value')}"
    for name, block in cohort.blocks.items():
        features = block.features
        zeros = (features.select_dtypes(float).to_numpy() == 0).sum() / features.size
        lines[f"Block {name}"] = (
            f"{counted(features.shape[1], 'feature')}, {features.isna().to_numpy().mean():.1%} "
            f"gaps, {zeros:.1%} zeros or below detection: {listed(features.columns, 4)}"
        )
    if design:
        lines["Design"] = design
    if cohort.splits is not None:
        lines["Splits"] = str(cohort.splits["split"].nunique())

    notes = [f"warning: {entry}, so it is ignored." for entry in draft.ignored.values()]
    notes += [
        f"{finding.level}: {finding.message}"
        for finding in sorted(cohort.findings, key=lambda finding: finding.level != "warning")
        if finding.message not in design
    ]
    width = max(map(len, lines))
    table = "\n".join(f"{key:<{width}}  {text}" for key, text in lines.items())
    return "\n".join(["", table, *[""] * bool(notes), *notes])
