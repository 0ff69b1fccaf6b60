"""The models of single metabolites, and PLS of all samples, in words."""

from collections.abc import Iterator

from mmray.common.names import counted
from mmray.report.describing import permuted_within
from mmray.report.differing import without_covariates
from mmray.report.methods.preprocessing import steps_text
from mmray.report.task import TaskView
from mmray.report.wording import joined
from mmray.stats.pls import FOLDS, LEAST_GAIN, MOST_COMPONENTS
from mmray.stats.significance import WORTH_CHECKING
from mmray.study.steps import NORMALISERS, step_parts, with_scaling

_MODERATED = "with variances moderated by empirical Bayes (Smyth 2004)"
_DESIGNS = {
    "paired": "The design was paired: each subject or group had an intercept of its own, and its "
    "samples with the same outcome were averaged.",
    "repeated": "Repeated samples of one subject or group were averaged first.",
    "clustered": "Standard errors were robust to the dependence within subjects or groups.",
}


def effects_text(task: TaskView) -> Iterator[str]:
    if "effects" not in task:
        return
    table = task["effects"]
    yield from _values(task)
    yield from {"classes": _classes, "continuous": _slopes, "survival": _hazards}[
        task.outcome.kind
    ](task)
    yield from _guards(task)
    if design := _DESIGNS.get(table["design"].iloc[-1]):
        yield design
    if task.covariates:
        yield (
            f"Models were fitted without adjustment and with {joined(task.covariates, 30)} as "
            f"covariates{_incomplete(task)}; findings are those of the adjusted models."
        )
    if task.no_claim:
        yield "No metabolite was reported, as the design did not allow a claim."
        return
    yield (
        "A metabolite was reported at a false discovery rate of 5% (Benjamini and Hochberg 1995), "
        f"among {table['feature'].nunique():,} metabolites."
    )
    yield "Heat maps were clustered by Ward's method on Euclidean distances of autoscaled values."


def _values(task: TaskView) -> Iterator[str]:
    clauses = []
    for block in task["effects"]["block"].unique():
        logged = block in task.logged
        steps = [step for step in task.steps(block) if step_parts(step)[0] in NORMALISERS]
        after = f" after {words}" if (words := steps_text(steps, logged)) else ""
        scale = "on the logarithmic scale on which they were supplied"
        if not logged:
            scale = "as log2 values, with zeros at a fifth of the smallest positive value"
        clauses.append(f"the {block} features were taken{after} {scale}")
    yield f"For the analysis of single metabolites, {'; '.join(clauses)}."
    yield "Missing values were left out of a metabolite's model."


def _classes(task: TaskView) -> Iterator[str]:
    table = task["effects"]
    yield f"Classes were compared by a linear model of each metabolite, {_MODERATED}."
    if not task.case:
        yield (
            "An overall F test was followed by a test of each pair of classes, and a pair was "
            "reported only if the overall test passed too."
        )
    conditional = "conditional " * (table["design"].iloc[-1] == "paired")
    yield f"Odds ratios per standard deviation came from {conditional}logistic regression."


def _slopes(task: TaskView) -> Iterator[str]:
    yield f"Each metabolite was regressed on {task.words.subject}, {_MODERATED}."


def _hazards(task: TaskView) -> Iterator[str]:
    yield (
        "Hazard ratios per standard deviation came from a proportional hazards model of each "
        "metabolite (Cox 1972), with Efron's rule for tied times (Efron 1977) and Wald's test. "
        "Proportionality was checked by a score test against Kaplan-Meier time (Grambsch and "
        "Therneau 1994)."
    )


def _guards(task: TaskView) -> Iterator[str]:
    table = task["effects"]
    if (table["p_value"] > table["linear_p_value"]).any():
        which = "Where values were often undetected or heavy-tailed, the p-value"
        if task.outcome.kind == "survival":
            which = f"Each p-value below {WORTH_CHECKING:g}"
        test = "permutation" if task.outcome.kind == "classes" else "resampling"
        yield f"{which} was raised to that of a {test} test (saddlepoint method), if larger."
    if table["detection_p_value"].notna().any():
        among = "a class" if task.outcome.kind == "classes" else "the samples"
        yield (
            f"Metabolites that were undetected in at least half of {among} were also tested on "
            "detection, and the smaller of the two p-values was doubled."
        )


def _incomplete(task: TaskView) -> str:
    lacking = without_covariates(task)
    return f", leaving out {counted(lacking, 'sample')} that lacked one" * bool(lacking)


def pls_text(task: TaskView) -> Iterator[str]:
    if "pls_summary" not in task:
        return
    table = task.rows("pls_summary", chosen=True)
    names = "PLS-DA (Barker and Rayens 2003)"
    if task.outcome.kind != "classes":
        names = "PLS regression (Wold et al. 2001)"
    if task["pls_scores"]["predictive"].notna().any():
        names += f" and O{task.words.pls} (Trygg and Wold 2002)"
    adjusted = joined(task.adjusters, 20)
    blocks = (
        f"the {block} features, after "
        + steps_text(with_scaling(task.steps(block)), block in task.logged)
        + f", adjustment for {adjusted}" * bool(adjusted)
        + " and centring within batches" * bool(within)
        for block, within in table[["modality", "within_batches"]].to_numpy()
    )
    yield f"For an overview, {names} of all samples used {'; and '.join(blocks)}."
    yield (
        f"Q2 and the plotted scores came from {FOLDS}-fold cross-validation, with the "
        f"preprocessing and the model learned inside each fold. Up to {MOST_COMPONENTS} components "
        "were added while Q2 "
        f"rose by at least {LEAST_GAIN:g}. Q2 was tested against {table['permutations'].max():,} "
        f"permutations of the outcome{permuted_within(task)}, each with its own choice of "
        "components."
    )
