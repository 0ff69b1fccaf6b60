"""The samples' own values: as a map, and for the leading features."""

import numpy as np
import pandas as pd

from mmray.report.colours import class_colour
from mmray.report.describing import label_note
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.style import INK
from mmray.report.swarm import swarm_offsets
from mmray.report.task import TaskView
from mmray.report.thinning import some_samples
from mmray.report.vega import layers, mark, names, number, panels

_MAPPED, _DRAWN, _COMPONENTS = 500, 300, 30


def _some(task: TaskView, most: int) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """Up to `most` samples, their values, and a sentence if some were left out."""
    samples, (rows, note) = task["samples"], some_samples(task, most)
    values = task.values.iloc[rows].reset_index(drop=True)
    return samples[["id", "label"]].iloc[rows].reset_index(drop=True), values, note


def _leading(task: TaskView, most: int) -> list[str]:
    """The leading features that are numbers with more than two values."""
    names = (name for name in task.ranking["feature"][: 4 * most] if name in task.values)
    numeric = (name for name in names if task.values[name].dtype.kind == "f")
    return [name for name in numeric if task.values[name].nunique() > 2][:most]


@exhibit("cohort", "t-SNE map of the samples", needs=["samples", "feature_list"], slow=True)
def tsne_map(task: TaskView) -> Drawing | None:
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    from mmray.stats.arrays import normal_scores
    from mmray.stats.pca import pca

    samples, values, note = _some(task, _MAPPED)
    X = normal_scores(values[task["feature_list"]["feature"]].select_dtypes("number").to_numpy())
    if len(X) < 10 or np.count_nonzero(X.any(axis=0)) < 3:
        return None
    scores, perplexity = pca(X, _COMPONENTS).scores, min(30, len(X) // 4)
    if scores.shape[1] < 2:
        return None
    start = 1e-4 * scores[:, :2] / scores[:, 0].std()
    tsne = TSNE(perplexity=perplexity, init=start, max_iter=400, angle=0.8)
    with threadpool_limits(1):  # The map then repeats on any machine.
        x, y = tsne.fit_transform(scores).T
    table = samples.assign(x=x, y=y)
    bare = {"axis": {"labels": False, "ticks": False, "grid": False}}
    spec = mark(
        "point",
        {"size": 36, "opacity": 0.85, "tooltip": {"content": "data"}},
        x=number("x", "t-SNE 1", nice=False, padding=12) | bare,
        y=number("y", "t-SNE 2", nice=False, padding=12) | bare,
        color=class_colour(task),
        shape=names("label") | {"scale": {"domain": class_colour(task)["scale"]["domain"]}},
    )
    caption = (
        "Each mark is a sample, placed near those with similar values; the outcome played no part. "
        "Only nearness has meaning: the sizes of clusters and the gaps between them do not. "
        f"From the first {scores.shape[1]} principal components of the numeric features' normal "
        f"scores, at perplexity {perplexity}."
    )
    return Drawing(table, spec | {"width": 400, "height": 300}, caption + note)


@exhibit("cohort", "Parallel coordinates", needs=["samples", "features"])
def parallel_coordinates(task: TaskView) -> Drawing | None:
    samples, values, note = _some(task, _DRAWN)
    if len(leading := _leading(task, 8)) < 2:
        return None
    table = _long(samples, 100 * values[leading].rank(pct=True), "percentile")
    x, y = number("percentile", "Percentile in the cohort", domain=[0, 100]), names("feature")
    shared = {"y": y | {"scale": {"type": "point", "padding": 0.1}}, "color": class_colour(task)}
    faint = {"strokeWidth": 0.7, "opacity": 0.22, "orient": "horizontal", "tooltip": None}
    bold = {"strokeWidth": 3.5, "orient": "horizontal"}
    spec = layers(
        mark("line", faint, x=x, detail=names("id"), **shared),
        mark("line", bold, x=x | {"aggregate": "median"}, **shared),
        width=460,
        height={"step": 36},
    )
    caption = (
        "Each thin line is a sample's path through the leading features, and each thick one a "
        f"{task.words.group}'s median. The features were picked for going with the outcome in "
        f"these very samples, so some distance is to be expected even in noise.{label_note(task)}"
    )
    return Drawing(table, spec, caption + note)


@exhibit("features", "Values by outcome", needs=["samples", "features"])
def values_by_class(task: TaskView) -> Drawing | None:
    samples, values, note = _some(task, _DRAWN)
    if not (leading := _leading(task, 9)):
        return None
    values = values[leading]
    skewed = [name for name in leading if values[name].min() >= 0 and values[name].skew() > 1]
    floors = values[skewed].where(values[skewed] > 0).min() / 5
    drawn = values.assign(**np.log10(values[skewed].clip(lower=floors, axis=1)))
    table = _long(samples, drawn, "value")
    table["panel"] = table["feature"].mask(
        table["feature"].isin(skewed), "log10 " + table["feature"]
    )
    table["side"] = swarm_offsets(
        table["value"], [table["feature"], table["label"]], [table["feature"]]
    )
    x = number("value", nice=False, padding=6) | {"axis": {"tickCount": 3}}
    y = names("label") | {"scale": {"domain": task.classes}, "axis": None}
    style = {"size": 12, "opacity": 0.7, "tooltip": {"content": "data"}}
    median = {"color": INK, "thickness": 2, "opacity": 1, "orient": "vertical", "size": 26}
    spec = layers(
        mark(
            "point",
            style,
            x=x,
            y=y,
            yOffset=number("side", domain=[-1, 1]),
            color=class_colour(task),
        ),
        mark("tick", median, x=x | {"aggregate": "median"}, y=y, yOffset={"datum": 0}),
    )
    caption = (
        f"Each dot is a sample as measured, and each bar a {task.words.group}'s median. Look for a "
        "shift of most samples rather than of a few. The look-up draws any other feature."
        + " On a log scale, zeros stand at a fifth of the smallest value." * bool(skewed)
        + label_note(task)
    )
    height = 36 * len(task.classes)
    return Drawing(table, panels(spec, "panel", 3, ["x"], width=220, height=height), caption + note)


def _long(samples: pd.DataFrame, values: pd.DataFrame, name: str) -> pd.DataFrame:
    parts = (
        samples.assign(feature=feature, **{name: column}) for feature, column in values.items()
    )
    return pd.concat(parts, ignore_index=True).dropna(subset=name)
