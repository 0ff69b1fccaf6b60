"""The preprocessing and the models of a run, in words."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from mmray.outcomes.metrics import BY_NAME
from mmray.report.task import TaskView
from mmray.report.wording import joined
from mmray.study.steps import ALL_BLOCKS, step_parts

STEP_WORDS = {
    "drop_missing": "removal of features with {share:.0%} or more missing",
    "mean": "mean imputation",
    "median": "median imputation",
    "fifth_minimum": "replacement of zeros and missing values by a fifth of the minimum",
    "total_sum": "total-sum normalisation",
    "quotient": "probabilistic quotient normalisation",
    "ratio": "ratios to {reference}",
    "internal_standards": "normalisation to internal standards",
    "log2": "log2 transformation",
    "log10": "log10 transformation",
    "autoscale": "autoscaling",
    "pareto": "Pareto scaling",
    "normal_scores": "rank-based normal scores",
    "soft_clip": "soft clipping at {limit:g} SD",
    "detected": "indicators of detection",
    "adjust": "linear adjustment",
    "equal_blocks": "scaling of the blocks to equal total variance",
}
_DEFAULTS = {"share": 0.3, "limit": 2.5}


def preprocessing_text(task: TaskView) -> Iterator[str]:
    known = task.study["recipes"]
    used = list(known)
    if "sweep_winner" in task:
        swept = task.study["sweep"]["model"]
        used = known[swept]["members"] or [swept] if swept in known else []
    recipes = {task.title(name): known[name] for name in used if not known[name]["members"]}
    listed = task["feature_list"]
    kinds = dict(zip(listed.get("block", []), listed.get("kind", []), strict=True))
    if task.modalities and "combined" not in task.modalities:
        evaluated = {block for name in task.modalities for block in (name, *name.split("+"))}
        kinds = {block: kind for block, kind in kinds.items() if block in evaluated}
    blocks = defaultdict(list)
    for block, kind in (kinds | {ALL_BLOCKS: ""}).items():
        users = defaultdict(list)
        for title, recipe in recipes.items():
            if steps := recipe["preprocess"].get(block, recipe["preprocess"].get(kind)):
                users[joined(map(_step, steps), 20)].append(title)
        for steps, titles in users.items():
            whose = f"For {joined(titles, 12)}, the" if len(titles) < len(recipes) else "The"
            blocks[whose, steps].append(block if kind else "joined")
    for (whose, steps), names in blocks.items():
        yield f"{whose} {joined(names)} features underwent {steps}."
    logged = {*task.rows("findings", code="already_logged").get("subject", [])}
    logged |= {name for recipe in recipes.values() for name, so in recipe["logged"].items() if so}
    if logged:
        yield f"As {joined(sorted(logged))} held logarithms, it was not normalised or logged again."
    adjust = task.study["adjust"]
    if terms := adjust["covariates"] + ["batch"] * adjust["batch"]:
        yield f"The metabolites were adjusted for {joined(terms, 20)}."


def _step(spec: str | dict[str, Any]) -> str:
    name, settings = step_parts(spec)
    words = STEP_WORDS.get(name, name)
    others = {key: value for key, value in settings.items() if f"{{{key}" not in words}
    return words.format(**_DEFAULTS | settings) + (f" ({_settings(others)})" if others else "")


def models_text(task: TaskView) -> Iterator[str]:
    recipes, asked = task.study["recipes"], task.study["models"]
    members: dict[str, str] = {}

    def described(model: str, words: str) -> str:
        return f"{task.title(model)} ({words})" if words else task.title(model)

    def clauses(recipe: dict[str, Any]) -> Iterator[str]:
        yield from (*_own(recipe), *_extras(recipe))
        own = {name.removesuffix(recipe["member_suffix"]): name for name in recipe["members"]}
        if not own:
            return
        titles = joined(map(task.title, own.values()), 20)
        yield "the same members" if own.keys() == members.keys() else f"combining {titles}"
        shared = set.intersection(*(set(_extras(recipes[name])) for name in own.values()))
        if all(recipes[name]["search"]["method"] == "none" for name in own.values()):
            shared.add("no tuning")
        if shared:
            yield f"each with {joined(sorted(shared))}"
        for plain, name in own.items():
            words = "" if name in asked else "; ".join(_own(recipes[name]))
            members[plain] = max(members.get(plain, ""), words and described(name, words), key=len)

    models = [described(model, "; ".join(clauses(recipes[model]))) for model in asked]
    yield f"The models were {joined(models, 100)}."
    if settings := joined(filter(None, members.values()), 100):
        yield f"The members were set as follows: {settings}."
    if "epochs" in task:
        yield f"The networks were trained by Adam for {task['epochs']['epoch'].max()} epochs."


def _own(recipe: dict[str, Any]) -> Iterator[str]:
    if recipe["params"]:
        yield _settings(recipe["params"])
    search, space = recipe["search"], recipe["search"]["space"]
    if space and search["method"] != "none":
        folds = "leave-one-out" if search["folds"] == "leave_one_out" else f"{search['folds']}-fold"
        ranges = joined(f"{key} from {{{', '.join(map(str, space[key]))}}}" for key in space)
        metric = BY_NAME[search["metric"]].title
        yield f"{ranges} by {search['method']} search on {folds} {metric}"


def _extras(recipe: dict[str, Any]) -> Iterator[str]:
    if select := recipe["select"]:
        yield f"the top {select['top']} features by {select['by']}"
    if recipe["smote"]:
        yield "SMOTE"
    if genetic := recipe["genetic"]:
        yield f"a {genetic['method']} search over {genetic['budget']} feature subsets"


def _settings(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in settings.items())
