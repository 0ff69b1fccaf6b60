"""The sentences on the model that is saved, where the study asks for a panel or a cut-off."""

from collections.abc import Iterator

from mmray.common.names import counted
from mmray.report.task import TaskView
from mmray.report.wording import joined


def saved_text(task: TaskView) -> Iterator[str]:
    if "final_predictions" not in task:
        return
    asked, final = task.study["final"], task["final_model"].iloc[0]
    model = task.title(final["model"])
    if "panel_members" in task:
        members = joined(task["panel_members"]["feature"], 20)
        size = counted(final["features"], "feature")
        yield f"A panel of {size} ({members}) was fitted on all samples ({model})."
        if asked["features"]:
            yield "The study named its members, and the estimates do not allow for that choice."
        else:
            chosen = "members and their number" if asked["panel"] == "auto" else "members"
            yield f"To estimate its performance, its {chosen} were chosen anew in every fit."
        if task.design == "holdout":
            yield "Each test set was predicted in thirds, each by a panel from all other samples."
    for metric in ("sensitivity", "specificity"):
        if asked[metric]:
            yield (
                f"The cut-off, a probability of {final['cutoff']:.3g}, was set for a {metric} of "
                f"{asked[metric]:g} among the test predictions."
            )
