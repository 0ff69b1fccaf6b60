"""Whether each block tells anything that the clinical data do not."""

from typing import Any

import numpy as np
import pandas as pd

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun
from mmray.outcomes.metrics import HEADLINE
from mmray.outcomes.outcome import Outcome
from mmray.stats.added_value import added_value_p
from mmray.stats.arrays import indicators, known_mean, standardised
from mmray.stats.association import views
from mmray.stats.intervals import difference
from mmray.stats.significance import LEVEL, fdr
from mmray.study.extras import ENSEMBLE

_LITTLE_ROOM = 0.95


@analysis(gives=["added_value"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    columns, task = run.data.columns, run.task
    clinical, rows = columns.kinds == "clinical", []
    if clinical.any() and not clinical.all():
        baseline = list(dict.fromkeys(columns.blocks[clinical]))
        Z, sources = run.views
        linear = views(run.data.X[:, clinical], columns.take(clinical))[0]
        if task.batches is not None:
            linear = np.hstack([linear, standardised(indicators(task.batches))])
        for level in task.overall_levels.values():
            linear = np.hstack([linear, standardised(standardised(level[:, None]) ** [1, 2, 3])])
        numbers = run.data.X[:, clinical & ~columns.categorical]
        for block in dict.fromkeys(columns.blocks[~clinical]):
            own = Z[:, columns.blocks[sources] == block]
            p = added_value_p(run.outcome.targets(task.y), own, linear, numbers, task.groups)
            row = {"block": block, "baseline": "+".join(baseline), "p_value": p}
            rows.append(row | _gains(run, baseline, block))
    lead = ["block", "baseline", "model", "p_value", "q_value", f"baseline_{run.outcome.headline}"]
    table = pd.DataFrame(rows, columns=[*lead, *_gain_columns(run.outcome)])
    table["q_value"] = fdr(table["p_value"].to_numpy())
    table["conclusion"] = [_conclusion(row, run) for row in table.itertuples()]
    return {"added_value": table}


def _gain_columns(outcome: Outcome) -> list[str]:
    errors = [f"{outcome.error}_{part}" for part in ("gain", "low", "high")]
    return [f"{outcome.headline}_gain", "ci_low", "ci_high", *errors]


def _gains(run: TaskRun, baseline: list[str], block: str) -> dict[str, Any]:
    """Return the block's gains for the ensemble, or else for the model that is best overall."""
    by_blocks = {frozenset(run.task.blocks(name)): name for name in run.task.modalities}
    without, added = (by_blocks.get(frozenset(b), "") for b in (baseline, [*baseline, block]))
    pairs = {
        model: (estimate, run.estimates[without, model])
        for (modality, model), estimate in run.estimates.items()
        if modality == added and (without, model) in run.estimates
    }
    if not pairs:
        return {}
    means = {model: [known_mean(e.values)[HEADLINE] for e in pair] for model, pair in pairs.items()}
    model = max(means, key=lambda model: (model == ENSEMBLE, np.nansum(means[model])))
    gain = np.array(difference(*pairs[model], run.resampling)[0])
    gains = [*gain[:, HEADLINE], *-gain[[0, 2, 1], run.outcome.metrics.index(run.outcome.error)]]
    lead = {"model": model, f"baseline_{run.outcome.headline}": means[model][1]}
    return lead | dict(zip(_gain_columns(run.outcome), gains, strict=True))


def _conclusion(row: Any, run: TaskRun) -> str:
    outcome = run.outcome
    gain, baseline = (getattr(row, n.format(outcome.headline)) for n in ("{}_gain", "baseline_{}"))
    if run.task.no_claim:
        return run.task.no_claim.message
    block, adds = f"The {row.block} block", row.q_value <= LEVEL
    if np.isnan(row.q_value):
        said = f"{block} was not tested for added value: there are too few subjects."
    elif adds:
        said = f"{block} tells something that the clinical data do not (q = {row.q_value:.2g})."
    else:
        said = (
            f"There is no evidence that the {row.block} block adds to the clinical data "
            f"(q = {row.q_value:.2g})."
        )
    if np.isnan(gain):
        return said
    title = next(one.recipe.title for one in run.series if one.model == row.model)
    said += (
        f" Adding it changes the {outcome.title} of {title or row.model} by {gain:+.3f} "
        f"(95% interval {row.ci_low:+.3f} to {row.ci_high:+.3f})"
    )
    said += ", so better prediction is not shown." if adds and row.ci_low <= 0 else "."
    if baseline >= _LITTLE_ROOM:
        said += f" The clinical data alone reach {baseline:.3f}, which leaves little room."
    return said
