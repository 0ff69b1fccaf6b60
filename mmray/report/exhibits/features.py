"""Which features the models rely on, and whether that repeats."""

import numpy as np
import pandas as pd

from mmray.report.colours import class_colour, modality_colour
from mmray.report.differing import BEFORE_ONLY, DIFFERS, UNCLAIMED, UNCLEAR, differing, relied_on
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.methods.statistics import named_test
from mmray.report.style import ACCENT, INK, MUTED, WARM
from mmray.report.task import CONSENSUS, SERIES, TaskView
from mmray.report.vega import Spec, banded, coloured, guide, intervals, layers, mark, names, number
from mmray.stats.significance import LEVEL

TOP, _LISTED = 20, 5_000
_EVIDENCE = {"stands out (q ≤ 0.05)": ACCENT, "could be chance": MUTED, "not tested": INK}
_FINDINGS = {
    DIFFERS: ACCENT,
    BEFORE_ONLY: WARM,
    UNCLEAR: MUTED,
    UNCLAIMED: MUTED,
    "clinical or covariate": INK,
}


def _with_evidence(task: TaskView, table: pd.DataFrame) -> tuple[pd.DataFrame, Spec]:
    """Return rows of `features` with the column `evidence`, and its colour. Where there are
    effects it is their verdict, so that the page has one q-value for a metabolite."""
    if "effects" in task:
        colours, verdicts = _FINDINGS, task.once(differing)["verdict"]
        words = table["feature"].map(verdicts).fillna(list(_FINDINGS)[-1]).to_numpy()
        table = table.drop(columns=["p_value", "q_value"])
    else:
        colours, q = _EVIDENCE, table["q_value"]
        words = np.array(list(_EVIDENCE))[np.select([q <= LEVEL, q.notna()], [0, 1], 2)]
    used = {word: colour for word, colour in colours.items() if word in words}
    return table.assign(evidence=words), coloured("evidence", used)


@exhibit("features", "Rank products", needs=["features"])
def rank_products(task: TaskView) -> Drawing:
    table = task["features"].dropna(subset="rank_product").sort_values("rank_product")
    table = table.groupby(["modality", "model"]).head(TOP)
    lead = task.ranking.iloc[0]
    order = (table["modality"] != lead["modality"]).astype(int) + (table["model"] != lead["model"])
    columns = [*SERIES, "feature", "rank_product", "rank_q1", "rank_q3", "p_value", "q_value"]
    table, colour = _with_evidence(task, table[columns].iloc[order.argsort(kind="stable")])
    x = number(
        "rank_product", "Rank over the splits (1 is first)", type="log", nice=False, padding=10
    )
    x["axis"] = {"values": [m * 10**e for e in range(5) for m in (1, 2, 5)], "tickCount": 15}
    spec = layers(*intervals(x, names("feature"), "rank_q1", "rank_q3", color=colour), width=420)
    caption = (
        "The dot is the geometric mean of a feature's rank over the splits, and the line spans the "
        "middle half of its ranks. Some feature ranks first even in noise, so the colour says "
        "what is known of each by itself. The consensus pools all models and modalities."
    )
    return Drawing(task.titled(table), spec, caption, ["modality", "model"])


@exhibit("features", "Importance across modalities", needs=["features"])
def importance(task: TaskView) -> Drawing:
    table = task["features"]
    table = table[(table["modality"] != CONSENSUS) & (table["model"] != CONSENSUS)]
    largest = table.groupby(["modality", "model"])["importance"].transform("max")
    table = table[["model", "modality", "feature"]].assign(
        importance=(100 * table["importance"] / largest).where(largest > 0)
    )
    table = table.dropna(subset="importance")
    each = table.groupby(["model", "feature"])["importance"]
    table = table.iloc[(-each.transform("max") - each.transform("mean")).argsort(kind="stable")]
    shown = table[["model", "feature"]].drop_duplicates().groupby("model").head(TOP)
    x = number("importance", "Importance (the largest is 100)", zero=True)
    y = names("feature") | {"axis": {"grid": True}}
    shape = names("modality") | {"scale": {"domain": task.modalities}}
    style = {"size": 70, "opacity": 0.85}
    spec = mark("point", style, x=x, y=y, color=modality_colour(task), shape=shape) | {"width": 420}
    caption = (
        "Each model's own measure of importance, averaged over the splits. A feature that matters "
        "in its own block but not in the combined data tells the model little that the other "
        "block does not."
    )
    return Drawing(task.best_first(shown.merge(table), ["model"]), spec, caption, ["model"])


@exhibit("features", "Direction and fold change", needs=["features", "descriptive"])
def changes(task: TaskView) -> Drawing:
    folds = task["descriptive"].dropna(subset="fold_change").drop_duplicates(["feature", "class"])
    columns = ["feature", "class", "fold_change", "ci_low", "ci_high"]
    table = task.ranking[["feature"]].merge(folds[columns])
    table = table[table["feature"].factorize()[0] < (TOP if task.case else TOP // 2)]
    x = number("fold_change", "Fold change", type="log", base=2, nice=False, padding=10)
    x["axis"] = {"format": ".3~g"}
    colour = class_colour(task, "class") | ({"legend": None} if task.case else {})
    at, size = banded("feature", "class", table["class"].nunique())
    spec = layers(guide(x=1), *intervals(x, **at, color=colour), **size)
    caption = (
        f"For the metabolites that the models rank first: the geometric mean in "
        f"{task.case or 'each class'} over that in the other samples, as measured and without "
        "adjustment, with 95% intervals. Right of the dashed line is higher. These features "
        "were picked for standing out, so their changes are likely to be smaller in a new cohort."
    )
    return Drawing(table, spec, caption)


@exhibit("features", "The models' ranking of all features", needs=["features"])
def ranking_table(task: TaskView) -> Drawing:
    table = task.ranking.sort_values("rank_product")[:_LISTED]
    table = table[["feature", "block", "rank_product", "top_share", "p_value", "q_value"]]
    table.insert(4, "relied_on", table["feature"].isin(relied_on(task)))
    caption = (
        f"Top share is how often a fit ranks the feature among its first {task.top_features}. The "
        "models rely on one that is there in most fits and stands out from permuted outcomes."
    )
    if len(task.ranking) > _LISTED:
        caption += f" These are the first {_LISTED:,}; the features table has all."
    return Drawing(_with_evidence(task, table)[0], None, caption)


@exhibit("features", "Unadjusted tests of the other features", needs=["descriptive"])
def feature_tests(task: TaskView) -> Drawing:
    table = task["descriptive"]
    if "effects" in task:
        table = table[task.once(differing).index.get_indexer(table["feature"]) < 0]
    table = table.sort_values("p_value").groupby(["test", "class"]).head(500)
    table = table.sort_values("test", key=lambda test: test != "mann_whitney", kind="stable")
    tests = [
        named_test(*test).removeprefix("the ") for test in table[["test", "paired"]].to_numpy()
    ]
    columns = ["class", "feature", "level", "direction", "fold_change", "p_value", "q_value"]
    caption = (
        "The class against the rest, without adjustment, for the features that have no estimated "
        "effect, such as the clinical variables. Up to 500 are listed for each test. The "
        "descriptive table has all features, and q allows for all of them."
    )
    return Drawing(table[columns].assign(test=tests), None, caption, ["test", "class"])
