"""Which metabolites differ and by how much, unadjusted and adjusted."""

import pandas as pd

from mmray.analysis.class_effects import OVERALL, ClassModel
from mmray.analysis.declaration import analysis
from mmray.analysis.linear_inputs import Design, LinearInputs
from mmray.analysis.run import TaskRun
from mmray.common.findings import Finding
from mmray.stats.significance import LEVEL, fdr

_COLUMNS = [
    *("feature", "block", "contrast", "adjusted_for", "estimate", "ci_low", "ci_high", "p_value"),
    *("q_value", "differs", "odds_ratio", "odds_ratio_low", "odds_ratio_high", "scale", "samples"),
    *("linear_p_value", "detection_p_value", "detected_case", "detected_control"),
]


@analysis(gives=["effects"])
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    inputs = LinearInputs.of(run)
    if not len(inputs.columns):
        return {}
    parts = [_effects(run, inputs, design) for design in inputs.designs]
    parts[-1]["differs"] = _differs(parts[-1])
    return {
        "effects": pd.concat(parts, ignore_index=True)[_COLUMNS],
        "findings": pd.DataFrame(inputs.notes, columns=Finding._fields),
    }


def _effects(run: TaskRun, inputs: LinearInputs, design: Design) -> pd.DataFrame:
    """Return the rows of one design. Each block's variances are moderated by themselves."""
    model, columns, parts = ClassModel(design, run.outcome.outputs), inputs.columns, []
    for block in dict.fromkeys(columns.blocks):
        own = columns.blocks == block
        lead = {"feature": columns.names[own], "block": block}
        lead["scale"] = "as given" if inputs.logged[own].any() else "log2"
        for contrast, found in model.effects(inputs.values[:, own], inputs.detected[:, own]):
            parts.append(pd.DataFrame(lead | found | {"contrast": contrast}))
    table = pd.concat(parts, ignore_index=True)
    table["q_value"] = table.groupby("contrast")["p_value"].transform(fdr)
    return table.assign(adjusted_for=", ".join(design.adjusted_for), differs=False)


def _differs(table: pd.DataFrame) -> pd.Series:
    """A pair of classes differs only in a metabolite that also passes the overall test."""
    passed, overall = table["q_value"] <= LEVEL, table["contrast"] == OVERALL
    return passed & ~table["feature"].isin(table["feature"][overall & ~passed])
