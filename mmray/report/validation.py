"""A validation as text and as a short page."""

from importlib.metadata import version
from pathlib import Path

import pandas as pd

from mmray.common.names import counted
from mmray.final.validation.calibration import TITLES
from mmray.final.validation.validate import ALL, CALLED, Validation
from mmray.outcomes.metrics import BY_NAME
from mmray.report.page import template
from mmray.report.validation_figures import figures
from mmray.report.wording import decimal
from mmray.store.writing import write_text

TITLE = "Validation of a saved model"
_SHOWN_OF_CLASSES = ("auc", "sensitivity", "specificity", "accuracy", "precision", "brier")


def sections(validation: Validation) -> list[tuple[str, pd.DataFrame, pd.DataFrame | None]]:
    """Return a heading, the metrics and any confusion matrix, for each set of samples."""
    found = []
    for among, rows in validation.metrics.groupby("among", sort=False):
        count = counted(rows["samples"].iloc[0], "sample")
        heading = {
            CALLED: f"In the {count} with a prediction",
            ALL: f"In all {count}, had none been withheld",
        }[str(among)]
        if validation.model.classes:
            order = [*_SHOWN_OF_CLASSES, *TITLES]
            rows = rows.set_index("metric").reindex(order).dropna(subset="estimate").reset_index()
        titles = [TITLES.get(name) or BY_NAME[name].title for name in rows["metric"]]
        ends = zip(rows["ci_low"], rows["ci_high"], strict=True)
        metrics = pd.DataFrame(
            {
                "estimate": list(map(decimal, rows["estimate"])),
                "95% interval": [" to ".join(map(decimal, e)) * pd.notna(e[0]) for e in ends],
                "expected": [decimal(value) * pd.notna(value) for value in rows["expected"]],
            },
            [title[0].upper() + title[1:] for title in titles],
        )
        found.append((heading, metrics, _matrix(validation, str(among))))
    return found


def write_validation(validation: Validation, path: Path, withheld: list[str]) -> None:
    """Write one page that needs no other file. `withheld` are the lines on withheld samples."""
    page = template("validation.html").render(
        title=TITLE,
        described=validation.model.description,
        notes=[finding.message for finding in validation.findings] + withheld,
        sections=sections(validation),
        figures=[(one, one.image("svg").decode()) for one in figures(validation)],
        version=version("mmray"),
    )
    write_text(path, page)


def _matrix(validation: Validation, among: str) -> pd.DataFrame | None:
    counts = validation.confusion[validation.confusion["among"] == among]
    if counts.empty:
        return None
    matrix = counts.pivot_table("samples", "label", "predicted", "sum", sort=False)
    return matrix.rename_axis(index=None, columns=None).add_prefix("called ").add_prefix("true ", 0)
