"""The question which features hold up."""

from mmray.report.answers.answer import Answer
from mmray.report.task import TaskView
from mmray.report.wording import joined


def features(task: TaskView, found: bool) -> Answer:
    question, ranking, see = "Which features hold up?", task.ranking, ["rank_products", "changes"]
    if ranking.empty:
        return Answer(question, "Not tested.", "No model ranked the features.")
    if ranking["q_value"].isna().all():
        first = f" Ranked first: {joined(ranking['feature'][:5])}." if found else ""
        why = "That takes at least 19 permutations, and some feature ranks first even in noise."
        return Answer(question, "Not tested.", why + first, see=see)
    held = ranking["feature"][ranking["holds"]]
    if held.empty:
        why = "No feature stands out from permuted labels at a false discovery rate of 5%"
        return Answer(question, "None.", f"{why}, so read the rankings as guesses.", see=see)
    directions = task.directions if task.case else {}
    words = (f"{name} ({directions[name]})" if name in directions else name for name in held)
    detail = f"At a false discovery rate of 5%: {joined(words)}."
    if any(name in directions for name in held):
        detail += f" Directions are for {task.case}."
    if not found:
        detail += " As no model beats chance, take this as a lead at most."
    verdict = f"{len(held):,} of {len(ranking):,}."
    return Answer(question, verdict, detail, "yes" if found else "caution", see)
