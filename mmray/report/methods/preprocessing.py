"""The preprocessing of each block for each model, in words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from mmray.report.methods.models import fitted_recipes, modalities_of, settings_text
from mmray.report.task import TaskView
from mmray.report.wording import joined
from mmray.study.steps import ALL_BLOCKS, StepSpec, step_parts

STEP_WORDS = {
    "drop_missing": "removal of features with {share:.0%} or more missing",
    "mean": "mean imputation",
    "median": "median imputation",
    "fifth_minimum": "replacement of zeros and missing values by a fifth of the minimum",
    "total_sum": "total-sum normalisation",
    "quotient": "probabilistic quotient normalisation (Dieterle et al. 2006)",
    "ratio": "ratios to {reference}",
    "internal_standards": "normalisation to internal standards",
    "log2": "log2 transformation",
    "log10": "log10 transformation",
    "autoscale": "autoscaling",
    "pareto": "Pareto scaling",
    "normal_scores": "transformation to rank-based normal scores",
    "soft_clip": "soft clipping at {limit:g} SD",
    "detected": "the addition of indicators of detection",
    "adjust": "linear adjustment",
    "equal_blocks": "scaling of the blocks to equal total variance",
    "set_scores": "replacement of each set by its first principal component",
}
ON_LOGARITHMS = dict.fromkeys(["total_sum", "quotient", "log2", "log10"], "")
"""The words for the steps that do something else, or nothing, to a block of logarithms."""
ON_LOGARITHMS["fifth_minimum"] = "replacement of missing values by the minimum"
_ONCE_IMPUTED = {"fifth_minimum": "replacement of zeros by a fifth of the minimum"}
_DEFAULTS = {"share": 0.3, "limit": 2.5}


def preprocessing_text(task: TaskView) -> Iterator[str]:
    recipes = {name: r for name, r in fitted_recipes(task).items() if not r["members"]}
    kinds = {b: kind for b, kind in task.blocks.items() if any(_reads(task, m, b) for m in recipes)}
    if not recipes:
        return
    yield (
        "For these models, all preprocessing, feature selection and tuning was learned from the "
        "training samples of each split alone."
    )
    if logged := [block for block in kinds if block in task.logged]:
        yield f"The {joined(logged)} features were supplied as logarithms."
    for block, kind in (kinds | {ALL_BLOCKS: ""}).items():
        users = defaultdict(list)
        for name, recipe in recipes.items():
            if kind and not _reads(task, name, block):
                continue
            steps = recipe["preprocess"].get(block, recipe["preprocess"].get(kind, []))
            words = steps_text(steps, recipe["logged"].get(block, block in logged))
            users[words].append(task.title(name))
        if any(users):
            yield from _by_model(block if kind else "joined", users)
    if terms := task.adjusters:
        yield f"The metabolites were then adjusted for {joined(terms, 20)} by linear regression."


def steps_text(steps: Sequence[StepSpec], logged: bool) -> str:
    """Return what a block's steps did to it, in order."""
    words, found = STEP_WORDS | (ON_LOGARITHMS if logged else {}), []
    for name, settings in map(step_parts, steps):
        if phrase := words.get(name, name):
            found.append(_with_settings(phrase, settings))
        if name in ("mean", "median"):
            words = words | (dict.fromkeys(_ONCE_IMPUTED, "") if logged else _ONCE_IMPUTED)
    return joined(found, 20)


def _reads(task: TaskView, model: str, block: str) -> bool:
    """Return whether a model was evaluated on any modality that holds the block."""
    own = modalities_of(task, model)
    return not own or any(name == "combined" or block in (name, *name.split("+")) for name in own)


def _by_model(block: str, users: dict[str, list[str]]) -> Iterator[str]:
    for steps, titles in users.items():
        lead = "The" if len(users) == 1 else f"For {joined(titles, 100)}, the"
        yield f"{lead} {block} features underwent {steps or 'no preprocessing'}."


def _with_settings(phrase: str, settings: dict[str, Any]) -> str:
    others = {key: value for key, value in settings.items() if f"{{{key}" not in phrase}
    return phrase.format(**_DEFAULTS | settings) + (f" ({settings_text(others)})" if others else "")
