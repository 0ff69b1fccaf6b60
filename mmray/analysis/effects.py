"""Each metabolite's effect, unadjusted and adjusted."""

import pandas as pd

from mmray.analysis.class_effects import OVERALL, ClassModel
from mmray.analysis.declaration import analysis
from mmray.analysis.linear_inputs import LinearDesign, LinearInputs
from mmray.analysis.run import TaskRun
from mmray.analysis.trend_effects import HazardModel, SlopeModel, TrendModel
from mmray.common.findings import Finding
from mmray.outcomes.outcome import Outcome
from mmray.stats.significance import LEVEL, fdr

# In order. Each kind of outcome has some of them.
_COLUMNS = [
    *("feature", "block", "contrast", "adjusted_for", "estimate", "ci_low", "ci_high", "p_value"),
    *("q_value", "differs", "odds_ratio", "odds_ratio_low", "odds_ratio_high", "estimate_per_sd"),
    *("hazard_ratio", "hazard_ratio_low", "hazard_ratio_high", "proportional_p_value"),
    *("standard_error", "scale", "design", "samples", "linear_p_value", "detection_p_value"),
    *("detected_case", "detected_control"),
]


@analysis(gives=["effects", "covariates"], early=True)
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    inputs = LinearInputs.of(run)
    if not len(inputs.columns):
        return {}
    parts = [_effects(run, inputs, design) for design in inputs.designs]
    parts[-1]["differs"] = _differs(parts[-1]) & (run.task.no_claim is None)
    return {
        "effects": pd.concat(parts, ignore_index=True).filter(_COLUMNS),
        "covariates": _covariates(run, inputs.covariates[list(inputs.designs[-1].adjusted_for)]),
        "findings": pd.DataFrame(inputs.notes, columns=Finding._fields),
    }


def _effects(run: TaskRun, inputs: LinearInputs, design: LinearDesign) -> pd.DataFrame:
    """Return the rows of one design. Each block's variances are moderated by themselves."""
    model, columns, parts = _model(run.outcome, design), inputs.columns, []
    for block in dict.fromkeys(columns.blocks):
        own = columns.blocks == block
        lead = {"feature": columns.names[own], "block": block}
        lead["scale"] = "as given" if inputs.logged[own].any() else "log2"
        for contrast, found in model.effects(inputs.values[:, own], inputs.detected[:, own]):
            parts.append(pd.DataFrame(lead | found | {"contrast": contrast}))
    table = pd.concat(parts, ignore_index=True)
    table["q_value"] = table.groupby("contrast")["p_value"].transform(fdr)
    adjusted_for = ", ".join(design.adjusted_for)
    return table.assign(adjusted_for=adjusted_for, differs=False, design=model.design.name)


def _model(outcome: Outcome, design: LinearDesign) -> ClassModel | TrendModel:
    if outcome.kind == "classes":
        return ClassModel(design, outcome.outputs)
    return (HazardModel if outcome.kind == "survival" else SlopeModel)(design, *outcome.contrasts)


def _differs(table: pd.DataFrame) -> pd.Series:
    """A pair of classes differs only in a metabolite that also passes the overall test."""
    passed, overall = table["q_value"] <= LEVEL, table["contrast"] == OVERALL
    return passed & ~(overall & ~passed).groupby(table["feature"]).transform("any")


def _covariates(run: TaskRun, covariates: pd.DataFrame) -> pd.DataFrame:
    """Return each sample's covariates, as a `number` or as the `level` of a category."""
    parts = [pd.DataFrame(columns=["covariate", "id", "number", "level"])]
    for name, column in covariates.items():
        value = (
            {"level": column.astype("str")} if column.dtype == "category" else {"number": column}
        )
        parts.append(pd.DataFrame({"covariate": name, "id": run.task.ids} | value))
    return pd.concat(parts, ignore_index=True).astype({"number": float, "level": "str"})
