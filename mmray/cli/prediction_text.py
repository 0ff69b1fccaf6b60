"""The file and the text that the command `predict` writes."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from mmray.cli.terminal import wrapped
from mmray.common.errors import InputError
from mmray.common.names import counted
from mmray.store.spreadsheet import write_csv


def check_replaceable(path: Path) -> None:
    """Only an earlier file of predictions may be written over."""
    if path.is_file():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            if file.readline(100).startswith('"id","predicted",'):
                return
    if path.exists():
        raise InputError(f"{path} exists and does not hold mmray's predictions. Name a new file.")


def saved_predictions(predictions: pd.DataFrame, path: Path) -> str:
    lines = [wrapped(f"- {finding.message}") for finding in predictions.attrs.pop("findings", [])]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_csv(pa.Table.from_pandas(predictions, preserve_index=False), path)
    if unusual := int(predictions["unusual"].sum()):
        lines.append(f"Far outside the training data: {counted(unusual, 'sample')}; see `reason`.")
    return "\n".join([*lines, f"Predictions for {counted(len(predictions), 'sample')}: {path}"])
