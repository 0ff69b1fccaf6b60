"""PLS and OPLS of all samples: their scores, their validation and the features behind them."""

import numpy as np
import pandas as pd

from mmray.common.names import counted
from mmray.report.colours import class_colour
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.exhibits.permutations import histogram
from mmray.report.labels import labelled_axis, labelled_plot, with_labels
from mmray.report.style import ACCENT, DIVERGING, FAINT, MUTED, RISING
from mmray.report.task import TaskView
from mmray.report.thinning import some_samples
from mmray.report.vega import Spec, coloured, guide, layers, mark, names, number, only, tips
from mmray.report.wording import chance, decimal, joined
from mmray.stats.pca import hotelling_ellipse
from mmray.stats.significance import LEVEL

_TOP, _LABELS, _MOST_FEATURES, _MOST_SAMPLES = 20, 10, 5_000, 2_000
_FINDING, _OTHER = "a finding", "no finding"
_SCORES = (
    "Each dot is a sample. Cross-validated scores place it by a model that never saw it. Fitted "
    "scores, which most papers show, follow the outcome even in pure noise."
)


def _statistics(task: TaskView, fewest: int = 1) -> dict[str, str]:
    """Return each modality's statistics as one line, for at least `fewest` components."""
    lines = {}
    for chosen in task.rows("pls_summary", chosen=True).itertuples():
        count = max(chosen.components, fewest)
        row = task.rows("pls_summary", modality=chosen.modality, components=count).iloc[0]
        shares = ", ".join(f"{name.upper()} {decimal(row[name])}" for name in ("r2x", "r2y", "q2"))
        tested = f", {chance(chosen.p_value)}" * (count == chosen.components)
        lines[chosen.modality] = f"{counted(count, 'component')}: {shares}{tested}"
    return lines


def _verdict(task: TaskView) -> str:
    chosen = task.rows("pls_summary", chosen=True)
    lucky = chosen["modality"][(chosen["p_value"] > LEVEL) | (chosen["q2"] <= 0)]
    words = "".join(f" On {name} data the model predicts no better than chance." for name in lucky)
    allowed_for = ["batch", *task.study["adjust"]["covariates"]]
    batches = " The batches go with the outcome, so each was centred first."
    if ignored := [name for name in task.covariates if name not in allowed_for]:
        words += f" The model is not adjusted for {joined(ignored)}."
    return words + batches * bool(chosen["within_batches"].any())


def _heading() -> Spec:
    """Return a layer that writes the column `statistics` above the plot."""
    style = {"align": "left", "baseline": "bottom", "dy": -6, "fontSize": 11, "tooltip": None}
    text = mark("text", style, x={"value": 0}, y={"value": 0}, text={"field": "statistics"})
    return text | {"transform": [{"aggregate": [], "groupby": ["statistics"]}]}


def _scores(task: TaskView, model: str, titles: dict[str, str]) -> Drawing | None:
    (first, second), classes = titles, task.outcome.kind == "classes"
    shade = "label" if classes else "value"
    table = task["pls_scores"].dropna(subset=first)[["modality", "scores", "id", *titles]]
    if table.empty:
        return None
    table = table.merge(task["samples"][["id", shade]], how="left")
    rows, note = some_samples(task, _MOST_SAMPLES)
    parts = [table[table["id"].isin(task["samples"]["id"].iloc[rows])].assign(part="sample")]
    colour = number("value", task.outcome.contrasts[0], range=RISING[1:])
    colour["legend"] = {"gradientLength": 140, "gradientThickness": 8}
    at = {"x": number(first, titles[first]), "y": number(second, titles[second])}
    colour = class_colour(task) if classes else colour
    at["color"] = colour | {"legend": colour.get("legend", {}) | {"offset": 26}}
    dots = mark("point", {"size": 30, "opacity": 0.8}, tooltip=tips("id", shade), **at)
    plot = [only("datum.part == 'sample'", dots), _heading()]
    caption = _SCORES
    if classes:
        for key, own in table.groupby(["modality", "scores", "label"], sort=False):
            outline = pd.DataFrame(hotelling_ellipse(own[[*titles]].to_numpy(), vertices=49))
            about = dict(zip(["modality", "scores", "label"], key, strict=True), part="ellipse")
            parts.append(outline.set_axis([*titles], axis=1).assign(vertex=outline.index, **about))
        line = mark("line", {"strokeWidth": 1.2, "tooltip": None}, order={"field": "vertex"}, **at)
        plot.insert(0, only("datum.part == 'ellipse'", line))
        caption += " An ellipse is Hotelling's 95% region for a sample of its class."
    table = pd.concat(parts).assign(model=model)
    table["statistics"] = table["modality"].map(_statistics(task, 1 + ("orthogonal" in titles)))
    spec = layers(*plot, width=380, height=320)
    return Drawing(table, spec, caption + _verdict(task) + note, ["modality", "scores"])


@exhibit("pls", "PLS scores", needs=["pls_scores", "samples"])
def pls_scores(task: TaskView) -> Drawing | None:
    return _scores(task, task.words.pls, {"t1": "Component 1", "t2": "Component 2"})


@exhibit("pls", "Variance explained and predicted", needs=["pls_summary"])
def pls_summary(task: TaskView) -> Drawing:
    table = task["pls_summary"].drop(columns="within_batches").assign(model=task.words.pls)
    caption = (
        "With this many components, R2X is the share of the features' variance that is explained "
        "and R2Y that of the outcome, which rises towards 1 even in noise. Q2 is the share "
        "predicted in cross-validation: at 0 or below, nothing is. OPLS with as many components in "
        "all has the same three."
    )
    return Drawing(table, None, caption, ["modality"])


@exhibit("pls", "Q2 against permuted outcomes", needs=["pls_null"])
def pls_permutations(task: TaskView) -> Drawing:
    parts = []
    for row in task.rows("pls_summary", chosen=True).itertuples():
        null = task.rows("pls_null", modality=row.modality)["q2"].clip(lower=-1)
        bars = histogram(null, np.linspace(-1, 1, 81))
        parts.append(bars.assign(modality=row.modality, observed=row.q2))
    table = pd.concat(parts).assign(model=task.words.pls)
    table["statistics"] = table["modality"].map(_statistics(task))
    x, y = number("q2", "Q2"), number("permutations", "Permutations", zero=True)
    real = x | {"field": "observed", "aggregate": "max"}
    spec = layers(
        mark("rect", {"color": FAINT}, x=x, x2={"field": "q2_to"}, y=y, y2={"datum": 0}),
        mark("rule", {"strokeWidth": 3, "color": ACCENT}, x=real),
        _heading(),
        height=150,
    )
    caption = (
        "Grey is the Q2 that the same procedure reaches when the outcome is shuffled, and the blue "
        "line the real one. A line among the grey bars is no better than chance."
    )
    return Drawing(table, spec, caption, ["modality"])


def _features(task: TaskView, model: str, most: int) -> tuple[pd.DataFrame, Spec]:
    """Return each modality's features with the highest VIP, and their colour as findings."""
    table = task["pls_loadings"].sort_values("vip", ascending=False, kind="stable")
    table = task.best_first(table.groupby("modality").head(most)).assign(model=model)
    if "effects" not in task:
        return table, {"value": ACCENT}
    findings = task.rows("effects", differs=True)["feature"].unique()
    table["finding"] = np.where(table["feature"].isin(findings), _FINDING, _OTHER)
    return table, coloured("finding", {_FINDING: DIVERGING[0], _OTHER: MUTED})


@exhibit("pls", "Variable importance in projection (VIP)", needs=["pls_loadings"])
def pls_vip(task: TaskView) -> Drawing:
    table, colour = _features(task, task.words.pls, _TOP)
    x, y = number("vip", "VIP", zero=True), names("feature") | {"axis": {"grid": True}}
    dots = mark("point", x=x, y=y, color=colour, tooltip=tips("feature", "vip"))
    caption = (
        "The features that weigh most in the model of all samples. The squared VIPs average 1, so "
        "about a third exceed 1 in pure noise: that is no test." + _verdict(task)
    )
    table = table.drop(columns=["covariance", "correlation"])
    return Drawing(table, layers(guide(x=1), dots, height={"step": 17}), caption, ["modality"])


def _scatter(task: TaskView, model: str, titles: dict[str, str], caption: str) -> Drawing | None:
    table, colour = _features(task, model, _MOST_FEATURES)
    table = table.filter(["modality", "model", "feature", "vip", *titles, "finding"]).dropna()
    if table.empty:
        return None
    (first, second), parts = titles, []
    for _, rows in table.groupby("modality", sort=False):
        named = rows.index[rows.get("finding", rows["feature"]) != _OTHER]
        parts.append(with_labels(rows, first, second, named[:_LABELS]))
    x, y = labelled_axis(first, titles[first]), labelled_axis(second, titles[second])
    tooltip = tips("feature", "vip", *titles)
    dots = mark("point", {"size": 22, "opacity": 0.75}, x=x, y=y, color=colour, tooltip=tooltip)
    if task["pls_loadings"]["modality"].value_counts().max() > _MOST_FEATURES:
        caption += f" The {_MOST_FEATURES:,} features with the highest VIP are drawn."
    spec = labelled_plot(x, y, guide(x=0), guide(y=0), dots)
    return Drawing(pd.concat(parts), spec, caption + _verdict(task), ["modality"])


@exhibit("pls", "PLS loadings", needs=["pls_loadings"])
def pls_loadings(task: TaskView) -> Drawing | None:
    titles = {"loading_1": "Loading on component 1", "loading_2": "Loading on component 2"}
    caption = "A feature is high in the samples that lie in its direction in the scores plot."
    return _scatter(task, task.words.pls, titles, caption)


@exhibit("pls", "OPLS scores", needs=["pls_scores", "samples"])
def opls_scores(task: TaskView) -> Drawing | None:
    titles = {"predictive": "Predictive component", "orthogonal": "First orthogonal component"}
    drawing = _scores(task, f"O{task.words.pls}", titles)
    turned = " OPLS turns the PLS model so that one component holds all that it predicts."
    return drawing and drawing._replace(caption=drawing.caption + turned)


@exhibit("pls", "S-plot of OPLS", needs=["pls_loadings"])
def s_plot(task: TaskView) -> Drawing | None:
    titles = {"covariance": "Covariance, p[1]", "correlation": "Correlation, p(corr)[1]"}
    caption = (
        "Each feature's covariance with the predictive component, before scaling, against its "
        "correlation. Those at the two tips change both much and reliably; at the top right they "
        f"are higher for {task.words.higher_in}."
    )
    return _scatter(task, f"O{task.words.pls}", titles, caption)
