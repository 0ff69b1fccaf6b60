"""The file and the text that the command `predict` writes."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from mmray.cli.terminal import wrapped
from mmray.common.errors import InputError
from mmray.common.names import counted
from mmray.store.spreadsheet import write_csv
from mmray.store.writing import written

_MOST_REASONS = 3


def check_replaceable(path: Path) -> None:
    """Only an earlier file of predictions may be written over."""
    if path.is_file():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            if file.readline(100).startswith(('"id","predicted",', '"id","risk","survival",')):
                return
    if path.exists():
        raise InputError(f"{path} exists and does not hold mmray's predictions. Name a new file.")


def saved_predictions(predictions: pd.DataFrame, path: Path) -> str:
    lines = [wrapped(f"- {finding.message}") for finding in predictions.attrs.pop("findings", [])]
    with written(path) as draft:
        write_csv(pa.Table.from_pandas(predictions, preserve_index=False), draft)
    lines += _withheld(predictions)
    return "\n".join([*lines, f"Predictions for {counted(len(predictions), 'sample')}: {path}"])


def _withheld(predictions: pd.DataFrame) -> list[str]:
    """Return how many predictions are withheld, and the commonest reasons."""
    reasons = predictions["reason"][predictions["unusual"]].value_counts()
    withheld = predictions.iloc[:, 1].isna().sum()
    lines = [f"Withheld: {withheld:,} of {counted(len(predictions), 'sample')}."]
    if reasons.sum() > withheld:
        lines.append(f"Far outside the training data: {counted(reasons.sum(), 'sample')}.")
    for reason, count in reasons.iloc[:_MOST_REASONS].items():
        lines.append(wrapped(f"- {counted(count, 'sample')}: {reason}"))
    return lines + ["- The column `reason` has the rest."] * (len(reasons) > _MOST_REASONS)
