"""Tables of the cohort's samples, findings and characteristics, and its missing values."""

from collections.abc import Iterator

import pandas as pd

from mmray.report.colours import class_colour
from mmray.report.describing import label_note
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.task import TaskView
from mmray.report.vega import mark, names, number

_MOST_VARIABLES, _MOST_LEVELS = 60, 8


@exhibit("cohort", "Samples analysed and set aside")
def samples(task: TaskView) -> Drawing:
    rows = [("analysed", *row) for row in task.sizes.items()]
    if "set_aside" in task:
        reasons = task["set_aside"]["reason"].value_counts()
        rows += [("set aside", why, count) for why, count in reasons.items()]
    table = pd.DataFrame(rows, columns=["status", f"{task.words.group}_or_reason", "samples"])
    caption = "The rows of the input by what became of them. The set_aside table has their ids."
    caption = caption if "set_aside" in task else "No row was set aside."
    if "feature_list" in task and not task["feature_list"]["missing_share"].any():
        caption += " No feature has an empty cell."
    return Drawing(table, None, caption)


@exhibit("cohort", "What to know about the data", needs=["findings"])
def findings(task: TaskView) -> Drawing:
    table = task["findings"].sort_values("level", ascending=False, kind="stable")
    caption = (
        "A warning is a reason to distrust the results. A note says what was done to the data."
    )
    return Drawing(table[["level", "message"]].drop_duplicates(), None, caption)


@exhibit("cohort", "Characteristics by outcome", needs=["samples", "feature_list"])
def characteristics(task: TaskView) -> Drawing:
    measured = task["feature_list"].query("kind != 'clinical'")["feature"]
    labels = task["samples"]["label"].to_numpy()
    rows = [
        row
        for name in task.values.columns.difference(measured, sort=False)[:_MOST_VARIABLES]
        for row in _described([task.values[name][labels == k] for k in task.classes], name)
    ]
    sizes = [f"{name} (n = {(labels == name).sum():,})" for name in task.classes]
    caption = (
        "Median (quartiles) of numbers and count (share) of categories, for the clinical variables "
        "and the columns that no model reads. A model can use any difference that goes with the "
        f"outcome, including one that comes from how people were recruited.{label_note(task)}"
    )
    return Drawing(pd.DataFrame(rows, columns=["variable", *sizes, "missing"]), None, caption)


def _described(classes: list[pd.Series], name: str) -> Iterator[list[object]]:
    whole = pd.concat(classes)
    levels, gaps = sorted(whole.dropna().unique()), int(whole.isna().sum())
    if whole.dtype.kind == "f" and len(levels) > 2:
        quartiles = (map(_short, values.quantile([0.5, 0.25, 0.75])) for values in classes)
        yield [name, *("{} ({} to {})".format(*three) for three in quartiles), gaps]
    elif 1 < len(levels) <= _MOST_LEVELS:
        for level in levels:
            counts = (((values == level).sum(), max(values.count(), 1)) for values in classes)
            cells = (f"{count:,} ({count / total:.0%})" for count, total in counts)
            yield [f"{name}: {level if isinstance(level, str) else _short(level)}", *cells, gaps]


def _short(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


@exhibit("cohort", "Missing values", needs=["samples", "feature_list"])
def missing_values(task: TaskView) -> Drawing:
    listed = task["feature_list"]
    values = task.values[listed["feature"]]
    gaps = values.isna().to_numpy(copy=True)
    measured = ((listed["kind"] != "clinical") & ~listed["categorical"].astype(bool)).to_numpy()
    gaps[:, measured] |= values.loc[:, measured].to_numpy(float) == 0
    labels = task["samples"]["label"].to_numpy()
    gappy = gaps.any(axis=0)
    shares = pd.DataFrame(gaps[:, gappy], columns=values.columns[gappy]).groupby(labels).mean()
    uneven = (shares.max() - shares.min()).nlargest(15).index
    table = shares[uneven].rename_axis(index="label", columns="feature").unstack()
    x = number("missing", f"Share of the {task.words.group} without a value", zero=True, nice=False)
    x["scale"]["padding"], x["axis"] = 10, {"format": "%"}
    spec = mark("point", {"opacity": 0.85}, x=x, y=names("feature"), color=class_colour(task))
    spec["encoding"]["y"]["axis"] = {"grid": True}
    caption = (
        f"{gaps.mean():.1%} of all values are empty or, for metabolites, zero, in "
        f"{gappy.sum():,} of {len(listed):,} features. Shown are those whose gaps "
        "differ most by outcome. Where the dots lie far apart, the gap itself tells of the "
        f"outcome: by biology, or by how the samples were handled.{label_note(task)}"
    )
    return Drawing(table.reset_index(name="missing"), spec | {"width": 420}, caption)
