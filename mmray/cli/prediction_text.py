"""The files and the text that the command `predict` writes."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd
import pyarrow as pa

from mmray.cli.options import wrapped
from mmray.common.errors import InputError
from mmray.common.names import counted
from mmray.store.spreadsheet import save_csv, write_csv
from mmray.store.writing import written

if TYPE_CHECKING:
    from mmray.final.validation import Validation

_MOST_REASONS = 3
_PREDICTIONS = ('"id","predicted",', '"id","risk","survival",')
_METRICS = ('"among","samples","metric",',)
_PAGE = ('<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>Validation of',)


def check_replaceable(out: Path, validating: bool = False) -> None:
    """Refuse to write over any file but an earlier one of the same kind."""
    files: dict[Path, tuple[str, ...]] = {out: _PREDICTIONS}
    if validating:
        files |= dict(zip(_validation_files(out), (_METRICS, _PAGE), strict=True))
    for path, starts in files.items():
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                if file.read(200).startswith(starts):
                    continue
        if path.exists():
            raise InputError(
                f"{path} exists and does not hold mmray's predictions. Name a new file with --out."
            )


def saved_predictions(pieces: Iterable[pd.DataFrame], out: Path) -> str:
    """Write the predictions as they come, and return what there is to say about them."""
    lines, counts = [], _Counts()
    with written(out) as draft:
        for number, piece in enumerate(pieces):
            lines += [f"- {finding.message}" for finding in piece.attrs.pop("findings", [])]
            write_csv(pa.Table.from_pandas(piece, preserve_index=False), draft, append=number > 0)
            counts.add(piece)
    lines += [*counts.lines(), f"Predictions for {counted(counts.samples, 'sample')}:"]
    return wrapped("\n".join(lines)) + f" {out}"


def saved_validation(validation: "Validation", out: Path) -> str:
    """Write the predictions, the metrics and the page, and return the validation as text."""
    from mmray.report.validation import sections, write_validation

    parts = [saved_predictions([validation.predictions], out)]
    for heading, *tables in sections(validation):
        parts += [f"{heading}:", *(table.to_string() for table in tables if table is not None)]
    metrics, page = _validation_files(out)
    save_csv(validation.metrics, metrics)
    write_validation(validation, page, _Counts().add(validation.predictions).lines())
    return "\n\n".join([*parts, f"Validation report: {page}"])


def _validation_files(out: Path) -> tuple[Path, Path]:
    name = f"{out.stem.removesuffix('_predictions')}_validation"
    return out.with_name(f"{name}.csv"), out.with_name(f"{name}.html")


class _Counts:
    """The counts of withheld predictions, by reason."""

    def __init__(self) -> None:
        self.samples = self.withheld = 0
        self.reasons: Counter[str] = Counter()

    def add(self, predictions: pd.DataFrame) -> Self:
        self.samples += len(predictions)
        self.withheld += int(predictions.iloc[:, 1].isna().sum())
        self.reasons.update(predictions["reason"][predictions["unusual"]].tolist())
        return self

    def lines(self) -> list[str]:
        lines = [f"Withheld: {self.withheld:,} of {counted(self.samples, 'sample')}."]
        if (unusual := self.reasons.total()) > self.withheld:
            lines.append(f"Far outside the training data: {counted(unusual, 'sample')}.")
        for reason, count in self.reasons.most_common(_MOST_REASONS):
            lines.append(f"- {counted(count, 'sample')}: {reason}")
        return lines + ["- The column `reason` has the rest."] * (len(self.reasons) > _MOST_REASONS)
