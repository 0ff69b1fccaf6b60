"""Figures of the sets of metabolites, and of their members' effects."""

import numpy as np
import pandas as pd

from mmray.report.differing import differing, effect_title
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.style import ACCENT, INK, MUTED, WARM
from mmray.report.task import TaskView
from mmray.report.vega import coloured, guide, intervals, layers, mark, names, number
from mmray.stats.significance import LEVEL

_SHOWN, _MOST_SETS, _MOST_MEMBERS, _LISTED = 20, 40, 30, 2_000
_EVIDENCE = {"moves more than the rest": WARM, "moves": ACCENT, "could be chance": MUTED}
_SHAPES = {"higher": "triangle-up", "lower": "triangle-down", "mixed": "circle"}


def _graded(task: TaskView) -> pd.DataFrame:
    table = task["sets"]
    level = np.select([table["stands_out"], table["moves"]], [0, 1], 2)
    return table.assign(evidence=np.array(list(_EVIDENCE))[level])


def _directions(task: TaskView) -> str:
    if len(task.outcome.contrasts) > 1:
        return "Directions are for the class that the set parts best from the others."
    return f"Directions are for {task.words.higher_in}."


@exhibit("sets", "Pathways and classes", needs=["sets"])
def set_scores(task: TaskView) -> Drawing | None:
    if task.no_claim:
        return None
    columns = ["set", "source", "size", "contrast", "direction", "evidence", "q_value"]
    table = _graded(task)[:_SHOWN][[*columns, "rest_q_value", "mean_abs_z", "leading"]]
    used = {word: colour for word, colour in _EVIDENCE.items() if word in set(table["evidence"])}
    shape = coloured("direction", _SHAPES) | {
        "legend": {"symbolFillColor": INK, "orient": "bottom"}
    }
    size = number("size", "Measured members", type="sqrt", zero=True, range=[0, 320])
    size["legend"] = None
    x = number("mean_abs_z", "Mean size of the members' z-scores", zero=True)
    y = names("set") | {"axis": {"grid": True}}
    style = {"tooltip": {"content": "data"}}
    points = mark(
        "point", style, x=x, y=y, color=coloured("evidence", used), shape=shape, size=size
    )
    caption = (
        f"The {len(table)} leading sets of {len(task['sets']):,}. Larger marks have more measured "
        "members, and noise lies near the dashed line. A set moves if its members, without the "
        "strongest, follow the outcome more closely than they follow permuted outcomes, at a false "
        f"discovery rate of {LEVEL:.0%}. {_directions(task)}"
    )
    return Drawing(table, layers(guide(x=np.sqrt(2 / np.pi)), points, width=380), caption)


@exhibit("sets", "The members of each set", needs=["sets", "set_members"])
def set_members(task: TaskView) -> Drawing:
    sets = _graded(task)[:_MOST_SETS][["set"]]
    table = sets.merge(task["set_members"].groupby("set").head(_MOST_MEMBERS))
    caption = f"Up to {_MOST_MEMBERS} members of each of the {len(sets)} leading sets, by their "
    y = names("feature")
    if "effects" in task and len(task.outcome.contrasts) == 1:
        effects = task.once(differing)[["estimate", "ci_low", "ci_high", "q_value", "differs"]]
        table = table.join(effects, on="feature").dropna(subset="estimate")
        words = np.where(table.pop("differs"), "a finding by itself", "not by itself")
        table, by = table.assign(evidence=words), "estimate"
        colour = coloured("evidence", {"a finding by itself": ACCENT, "not by itself": MUTED})
        parts = intervals(number(by, effect_title(task)), y, color=colour)
        caption += "effects, with 95% intervals."
    else:
        by, parts = "z", [mark("bar", x=number("z", "Adjusted z-score", zero=True), y=y)]
        caption += "z-scores."
    table = sets.merge(table.sort_values(by, ascending=False)).drop(columns="leading")
    spec = layers(guide(x=0), *parts, width=380)
    return Drawing(table, spec, f"{caption} {_directions(task)}", ["set"])


@exhibit("sets", "Every set", needs=["sets"])
def set_table(task: TaskView) -> Drawing:
    columns = ["set", "source", "size", *["contrast"] * (len(task.outcome.contrasts) > 1)]
    columns += ["direction", "p_value", "q_value", "rest_q_value", "leading"]
    caption = (
        "The q-value is for whether the set moves, and the rest q-value for whether it moves more "
        "than the other measured metabolites. Sets overlap, so one group of metabolites can stand "
        "behind several: compare their leading members. The table sets names the merged ones."
    )
    return Drawing(_graded(task)[:_LISTED][columns], None, caption)


@exhibit("sets", "How the features were matched", needs=["set_matches"])
def set_matches(task: TaskView) -> Drawing | None:
    table = task["set_matches"]
    known = table["compound"].notna() | table["lipid_class"].notna()
    if not known.any():
        return None
    caption = (
        "Each feature's compound in the libraries, and the number of sets that it is in. A name "
        "that could be several isomers is not matched. To correct a match, give the right name or "
        "id in the study: sets: {matches: {feature: HMDB0000094}}."
    )
    if len(table) > _LISTED:
        caption += f" These are {_LISTED:,} features; the table set_matches has all."
    return Drawing(table.iloc[(~known).argsort(kind="stable")][:_LISTED], None, caption)
