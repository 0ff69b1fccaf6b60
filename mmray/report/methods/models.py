"""The models of a run and all their settings, in words."""

from collections.abc import Iterator
from typing import Any

from mmray.common.names import counted
from mmray.outcomes.metrics import BY_NAME
from mmray.report.task import TaskView
from mmray.report.wording import joined, metric_title

_LEFT_OUT = ", or to leave-one-out or out-of-bag ones where a member's own fit gives those"
# By the estimator's class: what its title leaves unsaid, and its paper.
_ABOUT = {
    "AdaBoost": "Freund and Schapire 1997",
    "Blend": "a logarithmic opinion pool, Heskes 1998",
    "Cox": "Cox 1972",
    "ElasticNet": "Zou and Hastie 2005",
    "ElasticNetCox": "Simon et al. 2011",
    "ElasticNetRegression": "with the penalty scaled to the noise, Zou and Hastie 2005",
    "ExtraTrees": "Geurts et al. 2006",
    "ExtraTreesRegression": "Geurts et al. 2006",
    "GaussianProcess": "Rasmussen and Williams 2006",
    "GaussianProcessRegression": "Rasmussen and Williams 2006",
    "GradientBoosting": "Friedman 2001",
    "KernelCox": "a Gaussian process as the log hazard, Cox 1972",
    "KernelSVM": "Cortes and Vapnik 1995",
    "LinearSVM": "Cortes and Vapnik 1995",
    "PLS": "Wold et al. 2001",
    "PLSDA": "Barker and Rayens 2003",
    "RandomForest": "Breiman 2001",
    "RidgeCox": "with the penalty set by empirical Bayes, Cox 1972",
    "RiskBlend": "a weighted sum of log hazard ratios",
    "SIMCA": "Pomerantsev and Rodionova 2014",
    "SpikeSlab": "a spike-and-slab prior, George and McCulloch 1993",
    "SpikeSlabRegression": "a spike-and-slab prior, George and McCulloch 1993",
    "Stack": "Wolpert 1992",
    "SurvivalForest": "randomised trees that split by log-rank scores",
    "ValueBlend": "a weighted sum of predictions",
    "XGBoost": "Chen and Guestrin 2016",
}
_UNSAID = ("random_state", "n_jobs", "verbose")
_WORDS = {"None": "none", "True": "yes", "False": "no"}


def fitted_recipes(task: TaskView) -> dict[str, dict[str, Any]]:
    """Return the recipes of the models that gave a score, and of their members."""
    known = task.study["recipes"]
    if "sweep_winner" in task:
        asked = [task.study["sweep"]["model"]]
    else:
        scored = set(task.rows("scores", status="ok").get("model", []))
        asked = [name for name in task.study["models"] if name in scored]
    asked = [name for name in asked if name in known]
    return {name: known[name] for one in asked for name in (one, *known[one]["members"])}


def modalities_of(task: TaskView, model: str) -> list[str]:
    """Return the modalities that a model has scores for, or else all that were evaluated."""
    return (
        list(dict.fromkeys(task.rows("scores", model=model).get("modality", ()))) or task.modalities
    )


def models_text(task: TaskView) -> Iterator[str]:
    recipes = fitted_recipes(task)
    asked = [name for name in task.study["models"] if name in recipes]
    members: dict[str, str] = {}

    def described(model: str, words: str) -> str:
        return f"{task.title(model)} ({words})" if words else task.title(model)

    def clauses(model: str) -> Iterator[str]:
        recipe = recipes[model]
        yield from (*_own(task, model), *_extras(recipe))
        if len(scored := modalities_of(task, model)) < len(task.modalities):
            yield f"on {joined(scored, 20)} data only"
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
        if recipe["fusion"] != "concatenate" and len(task.blocks) > 1:
            yield "members fitted to each block separately"
        if recipe["out_of_fold"]:
            folds = f"fitted to their {recipe['out_of_fold']}-fold out-of-fold predictions"
            yield folds + _LEFT_OUT * recipe["estimator"].endswith("Blend")
        for plain, name in own.items():
            words = "" if name in asked else "; ".join(_own(task, name))
            members[plain] = max(members.get(plain, ""), words and described(name, words), key=len)

    if models := [described(model, "; ".join(clauses(model))) for model in asked]:
        yield f"We fitted {counted(len(models), 'model')}: {joined(models, 100)}."
    if settings := joined(filter(None, members.values()), 100):
        yield f"The members were set as follows: {settings}."
    if any(recipe["smote"] for recipe in recipes.values()):
        yield "SMOTE (Chawla et al. 2002) added synthetic samples to the training sets only."
    if "epochs" in task:
        yield f"The networks were trained by Adam for {task['epochs']['epoch'].max()} epochs."


def sweep_text(task: TaskView) -> Iterator[str]:
    sweep, winner = task.study["sweep"], task["sweep_winner"].iloc[0]
    own = {"optuna": "Optuna", "grid": "grid search", "random": "random search"}
    method = own.get(sweep["method"], f"Ray Tune's {sweep['method']}")
    pruner = "successive halving" if sweep["halving"] else sweep.get("scheduler")
    method += f" with {pruner}" if pruner else ""
    varied = joined(task["sweep_values"]["parameter"].unique(), 30)
    yield (
        f"We compared {counted(len(task['leaderboard']), 'configuration')} of "
        f"{task.title(sweep['model'])} by {metric_title(winner['metric'])}, varying "
        f"{varied} by {method}. The winner had {winner['settings']}."
    )
    if winner["method"] == "held_out":
        yield f"It was scored on {winner['held_out']} samples that the sweep never used."
    else:
        yield (
            "Its score was corrected for its selection by bootstrapping the predictions "
            "(Tsamardinos et al. 2018)."
        )


def settings_text(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {_value(value)}" for key, value in settings.items())


def _own(task: TaskView, model: str) -> Iterator[str]:
    recipe = task.study["recipes"][model]
    search, (module, _, name) = recipe["search"], recipe["estimator"].rpartition(".")
    space = search["space"] if search["method"] != "none" else {}
    if not module.startswith("mmray."):
        yield recipe["estimator"]
    elif name in _ABOUT:
        yield _ABOUT[name]
    recorded = task.rows("model_defaults", model=model)
    settings = {row.parameter: row.value for row in recorded.itertuples()} | recipe["params"]
    if settings.get("scale") is False:  # Scaling is left to the preprocessing, which says so.
        del settings["scale"]
    if fixed := {key: value for key, value in settings.items() if key not in (*space, *_UNSAID)}:
        yield settings_text(fixed)
    if space:
        folds = "leave-one-out" if search["folds"] == "leave_one_out" else f"{search['folds']}-fold"
        ranges = joined(f"{key} from {{{', '.join(map(_value, space[key]))}}}" for key in space)
        metric = BY_NAME[search["metric"]].title
        yield f"{ranges} by {search['method']} search on inner {folds} {metric}"


def _extras(recipe: dict[str, Any]) -> Iterator[str]:
    if select := recipe["select"]:
        yield f"the top {select['top']} features by {select['by'].replace('_', ' ')}"
    if recipe["smote"]:
        yield "SMOTE"
    if genetic := recipe["genetic"]:
        yield f"a {genetic['method']} search over {genetic['budget']} feature subsets"


def _value(value: object) -> str:
    """Return a setting as text, with words for Python's None, True and False."""
    return _WORDS.get(str(value), str(value))
