"""The rule models: how they compare, and the features, ranges and pairs that their rules use."""

import pandas as pd

from mmray.report.exhibit import Drawing, exhibit
from mmray.report.task import SERIES, TaskView
from mmray.report.vega import Spec, layers, mark, names, number, only, panels
from mmray.stats.significance import LEVEL

_PAIR = ["feature_1", "feature_2"]
_SHARE = "Share of splits"
_BINS = "Bins are quantiles of the training rows, 1 the lowest, unless the study gives cut points."
RULES, FEATURES, PAIRED = 10, 20, 15


@exhibit("rules", "The rule models compared", needs=["rule_summary"])
def rule_summary(task: TaskView) -> Drawing:
    shown = [*SERIES, "f1", "f1_sd", "f1_p_value", task.headline, "auc_p_value", "complexity", "C"]
    return Drawing(
        task.titled(task["rule_summary"][[*shown, "stability"]]),
        None,
        "Means over splits, with p-values from permuted labels. F1 is high for any model where "
        "most samples are cases, so judge by its p-value or by AUC. Complexity is the number of "
        "inputs to the regression, C its most frequent setting (smaller shrinks more), and "
        "stability the share of inputs that two splits have in common.",
    )


@exhibit("rules", "The most frequent rules", needs=["rules"])
def frequent_rules(task: TaskView) -> Drawing:
    table = task["rules"].groupby([*SERIES, "class"], sort=False).head(RULES)
    return Drawing(
        task.best_first(table[[*SERIES, "class", "rule", "frequency", "size", "share", "z"]]),
        None,
        "Frequency is the share of splits that found the rule. Its cut points, its size and the "
        "class's share in it are from the training rows of one typical split. They were chosen for "
        f"a high z, so expect a lower share in new samples.{_caution(task)}",
        choose=SERIES,
    )


@exhibit("rules", "How often each feature was used", needs=["rule_features"])
def rule_features(task: TaskView) -> Drawing:
    table = task["rule_features"].groupby(SERIES, sort=False).head(FEATURES)
    spec = mark("bar", x=number("frequency", _SHARE, domain=[0, 1]), y=names("feature"))
    caption = f"Up to {FEATURES} features that most often passed the filter and entered the model."
    return Drawing(task.best_first(table), spec, caption + _caution(task), choose=SERIES)


@exhibit("rules", "The ranges that rules cover", needs=["rule_ranges"])
def rule_ranges(task: TaskView) -> Drawing:
    leading = task["rule_features"].groupby(SERIES, sort=False).head(FEATURES)
    table = leading.drop(columns="frequency").merge(task["rule_ranges"])
    tiles = _tiles(_bin_axis("bin", table, "Bin or level"), names("feature"))
    return Drawing(
        task.best_first(table),
        panels(tiles, "class", 2, width=230, height={"step": 17}),
        "How often a rule of one feature, for the class named above, covered each bin. A feature "
        f"whose dark bins are low for one class and high for the other separates them. {_BINS}",
        choose=SERIES,
    )


@exhibit("rules", "Pairs of features in rules", needs=["rule_pairs"])
def rule_pairs(task: TaskView) -> Drawing:
    rest = [name for name in task.classes if name != task.case]
    sides = f"Below the diagonal: {task.case}. Above it: {rest[0]}." if task.case else None
    parts = [
        _triangles(pairs, task.case) for _, pairs in task["rule_pairs"].groupby(SERIES, sort=False)
    ]
    order = {"sort": {"field": "position", "op": "min"}}
    x = names("across", sides) | order | {"axis": {"labelAngle": -45, "labelLimit": 150}}
    tiles = only("isValid(datum.frequency)", _tiles(x, names("down") | order))
    diagonal = mark("text", {"text": "\\", "tooltip": None}, x=x, y=names("down") | order)
    return Drawing(
        task.best_first(pd.concat(parts)),
        layers(
            only("!isValid(datum.frequency)", diagonal),
            tiles,
            width={"step": 24},
            height={"step": 24},
        ),
        "How often two features made a rule together. Two features that each separate "
        "the classes make such a rule even if they do not interact.",
        choose=SERIES if task.case else [*SERIES, "class"],
    )


@exhibit("rules", "The map of a pair", needs=["rule_maps"])
def rule_maps(task: TaskView) -> Drawing:
    table = task["rule_maps"]
    table = table.assign(pair=table["feature_1"] + " (across), " + table["feature_2"] + " (up)")
    y = _bin_axis("bin_2", table, "Bin of the second feature")
    y |= {"sort": y["sort"][::-1]}
    tiles = _tiles(_bin_axis("bin_1", table, "Bin of the first feature"), y)
    return Drawing(
        task.best_first(table.drop(columns=_PAIR)),
        panels(tiles, "class", 2, width=250, height=250),
        f"How often a rule on both features covered each pair of their bins, by class. {_BINS}",
        choose=[*SERIES, "pair"],
    )


def _tiles(x: Spec, y: Spec) -> Spec:
    style = {"stroke": "white", "strokeWidth": 1, "tooltip": {"content": "data"}}
    return mark("rect", style, x=x, y=y, color=number("frequency", _SHARE, domain=[0, 1]))


def _bin_axis(field: str, table: pd.DataFrame, title: str) -> Spec:
    """Bin numbers in order, then levels."""
    order = sorted(table[field].unique(), key=lambda b: (not b.isdigit(), b.zfill(2)))
    angle = 0 if all(len(label) < 3 for label in order) else -60
    return names(field, title) | {"sort": order, "axis": {"labelAngle": angle}}


def _triangles(pairs: pd.DataFrame, below: str | None) -> pd.DataFrame:
    """Cells of the leading features' square: the class `below` under the diagonal and the other
    over it, or every class under it. The diagonal's rows have no frequency and set the order."""
    weights = pairs.melt("frequency", _PAIR).groupby("value", sort=False)["frequency"].sum()
    leading = weights.nlargest(PAIRED).index
    first, second = (leading.get_indexer(pairs[name]) for name in _PAIR)
    pairs = pairs.assign(flip=(first > second) == (pairs["class"] == below if below else True))
    pairs = pairs[(first >= 0) & (second >= 0)]
    cells = pairs.assign(
        across=pairs["feature_1"].mask(pairs["flip"], pairs["feature_2"]),
        down=pairs["feature_2"].mask(pairs["flip"], pairs["feature_1"]),
        position=PAIRED,
    )
    diagonal = pd.DataFrame({"across": leading, "down": leading, "position": range(len(leading))})
    frames = pairs[[*SERIES, "class"]].drop_duplicates().merge(diagonal, how="cross")
    return pd.concat([cells.drop(columns=[*_PAIR, "flip"]), frames])


def _caution(task: TaskView) -> str:
    doubtful = task["rule_summary"][~(task["rule_summary"]["auc_p_value"] <= LEVEL)]
    listed = "; ".join(f"{task.title(model)} on {data}" for data, model in doubtful[SERIES].values)
    return f" Not shown to beat chance, so read nothing into it: {listed}." if listed else ""
