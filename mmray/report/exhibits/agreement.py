"""Whether the rankings repeat: between splits, orders of the columns and models."""

from mmray.report.colours import modality_colour
from mmray.report.exhibit import Drawing, exhibit
from mmray.report.task import TaskView
from mmray.report.thinning import in_lots
from mmray.report.vega import banded, layers, mark, number


@exhibit("features", "Do the splits agree on the top features", needs=["stability"])
def rank_stability(task: TaskView) -> Drawing:
    table, lots = in_lots(task, task["stability"].dropna(subset="jaccard"))
    x = number("jaccard", "Overlap between splits (Jaccard)", domain=[0, 1])
    at, size = banded("model", "modality", len(task.modalities))
    at["color"], null = modality_colour(task), x | {"field": "null_jaccard"}
    spec = layers(
        mark("rule", {"opacity": 0.5}, x=null, x2={"field": "jaccard"}, **at),
        mark("tick", {"thickness": 2, "size": 9, "opacity": 1}, x=null, **at),
        mark("point", x=x, **at),
        **size,
    )
    caption = (
        "The dot is the mean overlap between two splits' top features. Splits share samples and so "
        "agree even on noise: the bar is the overlap under permuted outcomes, of the model if it "
        "was refitted on those and else of a plain ranking by association. "
        "A ranking is stable as far as its dot lies to the right of its bar."
    )
    return Drawing(task.titled(table), spec, caption, lots)


@exhibit("features", "Does the order of the columns matter", needs=["rank_agreement"])
def feature_order(task: TaskView) -> Drawing:
    table = task.rows("rank_agreement", across="feature_order")
    table = table.rename(columns={"modality_a": "modality", "model_a": "model"})
    x = number("spearman", "Rank correlation with the given order", domain={"unionWith": [0, 1]})
    at, size = banded("model", "modality", table["modality"].nunique())
    spec = mark("point", {"opacity": 0.75}, x=x, color=modality_colour(task), **at) | size
    caption = (
        "Each dot compares the ranking of the features with that after a shuffle of the columns. "
        "Near 1 the order is irrelevant. A convolutional network reads neighbouring columns "
        "together, so a low value means that its ranking reflects the layout of the table."
    )
    return Drawing(task.titled(table[["model", "modality", "spearman"]]), spec, caption)


@exhibit("features", "Do the models agree", needs=["rank_agreement"])
def model_agreement(task: TaskView) -> Drawing:
    table = task.titled(task.rows("rank_agreement", across="models"))
    table = table.rename(columns={"modality_a": "modality"}).sort_values(
        "spearman", ascending=False
    )
    caption = (
        "Spearman's correlation between two models' rankings of all features. Among many features "
        "that do not matter the order is arbitrary, which keeps it low."
    )
    table = task.best_first(table[["modality", "model_a", "model_b", "spearman"]])
    return Drawing(table, None, caption, ["modality"])
