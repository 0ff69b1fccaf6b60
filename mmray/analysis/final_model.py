"""The model that is saved: which it is, its cut-off, what to expect of it, and its equation."""

import hashlib
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mmray.analysis.choice import recommended
from mmray.analysis.declaration import analysis
from mmray.analysis.equation import MOST_TERMS, equation
from mmray.analysis.run import Result, TaskRun, long_frame
from mmray.common.arrays import Array
from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.design.final import FINAL
from mmray.evaluation.refit import refit
from mmray.fitting.cutoffs import called, cutoff_reaching, own_cutoff
from mmray.fitting.panel import inputs_needed, members_of
from mmray.fitting.pipeline import Pipeline
from mmray.stats.intervals import interval
from mmray.stats.jackknife import Scored, jackknife
from mmray.study.extras import PANEL_MODELS, Final

_NAMED = (
    "These features were named by the study. If they were picked by looking at these samples, that "
    "choice is not allowed for, and the figures lean high."
)
_CHOSEN = "The features were chosen anew inside every split, so the figures allow for that choice."
_CHOICE_SPREAD = 1.2
"""Widens a chosen panel's intervals. It is set by simulation: see experiments/prediction."""


@analysis(
    gives=["final_model", "final_predictions", "panel_members", "equation"],
    needs=["scores", "best_model"],
)
def tables(run: TaskRun, scores: pd.DataFrame, best_model: pd.DataFrame) -> dict[str, pd.DataFrame]:
    wanted = run.settings.final or Final()
    if run.task.no_claim and not wanted.model:
        return {}
    try:
        results = _chosen(run, scores, best_model, wanted)
    except InputError as error:
        return _warning(run, "no_final_model", f"No model was saved. {error}")
    series, fits, cutoff = results[0].series, run.scored(results), np.nan
    if wanted.aim:
        cutoff, fits = _at_cutoff(run, fits, *wanted.aim)
    row: dict[str, Any] = {"modality": series.modality, "model": series.model}
    row |= {"samples": len(run.task.y), "features": len(results[0].features), "cutoff": cutoff}
    found = {}
    if series.purpose == FINAL or wanted.aim:
        found["final_predictions"] = long_frame(_predictions(run, fit) for fit in fits)
    if series.recipe.panel or (wanted.model in PANEL_MODELS.values() and not series.members):
        fitted = refit(series, run.task, run.matrix)
        assert isinstance(fitted, Pipeline)
        found |= _written_out(run, results[0], fitted)
        row["cutoff"] = cutoff if wanted.aim else own_cutoff(fitted.model, run.outcome)
        row["features"] = len(members_of(fitted))
    note = _NAMED if wanted.features else _CHOSEN if wanted.panel else ""
    if wanted.features:
        named = _warning(run, "panel_named", _NAMED)["findings"]
        found["findings"] = pd.concat([found.get("findings"), named], ignore_index=True)
    row |= _figures(run, results, fits) | {"note": note, "file": _file(run, results[0], wanted)}
    return {"final_model": pd.DataFrame([row])} | found


def _chosen(run: TaskRun, scores: pd.DataFrame, best: pd.DataFrame, wanted: Final) -> list[Result]:
    """Return the final model's results, one for each seed."""
    if not (own := run.results(FINAL)):
        return run.by_model()[recommended(scores, run.outcome, wanted, best)]
    if not own[0].ok:
        raise InputError("It could not be fitted: see the other findings.")
    return own


def _at_cutoff(
    run: TaskRun, fits: list[Scored], metric: str, share: float
) -> tuple[float, list[Scored]]:
    """Return the cut-off from all test predictions, and the fits, each called at a cut-off from
    the predictions for the other subjects. A single split has only its own to go by."""
    rows = np.concatenate([fit.rows for fit in fits])
    case = np.concatenate([fit.predictions[:, 1] for fit in fits])
    y, subjects = run.task.y[rows], run.resampling.units[rows]

    def cutoff(used: Array) -> float:
        used = used if len(set(y[used])) == 2 else np.ones(len(y), bool)
        return cutoff_reaching(metric, share, case[used], y[used], subjects[used])

    return cutoff(np.ones(len(y), bool)), [
        fit._replace(verdicts=called(fit.predictions, cutoff(~np.isin(rows, fit.rows))))
        for fit in fits
    ]


def _figures(run: TaskRun, results: list[Result], fits: list[Scored]) -> dict[str, float]:
    """Return each metric with its interval: the headline's as `ci_low` and `ci_high`."""
    series, design = results[0].series, run.resampling
    if series.recipe.panel and series.recipe.panel.test_parts > 1:
        design = replace(design, reciprocity=1.0)  # The test rows train each other's fits.
    unchanged = series.purpose != FINAL and not (run.settings.final or Final()).aim
    estimate = (
        run.estimates[series.modality, series.model] if unchanged else jackknife(fits, design)
    )
    if series.recipe.panel and series.recipe.select and not series.recipe.select.features:
        estimate = estimate._replace(influences=_CHOICE_SPREAD * estimate.influences)
    figures: dict[str, float] = {}
    for metric, *values in zip(run.outcome.metrics, *interval(estimate, design), strict=True):
        prefix = "ci" if metric == run.outcome.headline else metric
        figures |= dict(zip([metric, f"{prefix}_low", f"{prefix}_high"], values, strict=True))
    return figures


def _predictions(run: TaskRun, fit: Scored) -> tuple[dict[str, Any], dict[str, Array]]:
    truth = {"id": run.task.ids[fit.rows]} | run.outcome.observed(run.task.y[fit.rows])
    return {"split": fit.split + 1}, truth | run.outcome.predicted(fit.predictions, fit.verdicts)


def _written_out(run: TaskRun, result: Result, fitted: Pipeline) -> dict[str, pd.DataFrame]:
    """Return the panel's members and the equation, where there are such."""
    train, found = run.task.dataset(run.matrix, result.series.modality), {}
    needed = np.ones(len(train.columns), bool)
    if result.series.recipe.panel:
        needed, members = inputs_needed(fitted, train.columns), members_of(fitted)
        picks = np.concatenate([cell.arrays["members"] for cell in result.ok])
        shares = np.bincount(picks, minlength=len(needed)) / sum(cell.fits for cell in result.ok)
        own = train.columns.take(members)
        found["panel_members"] = pd.DataFrame(
            {"feature": own.names, "block": own.blocks, "share": shares[members]}
        )
    if (table := equation(fitted, train, needed, result.series.recipe.logged)) is not None:
        return found | {"equation": table}
    if result.series.model not in PANEL_MODELS.values() or len(run.outcome.contrasts) > 1:
        return found
    message = (
        f"The saved model has no equation. That needs at most {MOST_TERMS} features, no negative "
        "amount, and a `preprocess` that only fills gaps, takes the amounts' logarithms and scales."
    )
    return found | _warning(run, "no_equation", message)


def _file(run: TaskRun, result: Result, wanted: Final) -> str:
    # The digest keeps the file of an earlier run, on other data or settings, from being used.
    digest = hashlib.sha256(repr([result.series.key, wanted.aim]).encode()).hexdigest()[:8]
    name = f"{run.task.cohort:.40} {run.task.name:.40} {result.series.model:.40}"
    return f"final/{re.sub(r'[^A-Za-z0-9]+', '_', name)}_{digest}.mmray"


def _warning(run: TaskRun, code: str, message: str) -> dict[str, pd.DataFrame]:
    return {"findings": pd.DataFrame([Finding(code, run.task.name, message, "warning")])}
