"""The command `predict`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import mmray
from mmray.cli.options import exit_status
from mmray.common.errors import InputError


def predict(
    source: Annotated[Path, Argument(metavar="DIR", help="Results, or a saved .mmray model.")],
    tables: Annotated[list[Path], Argument(metavar="TABLE...")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="The file for the predictions.")],
    model: Annotated[str | None, Option(help="By default the recommended one.")] = None,
    modality: Annotated[str | None, Option(help="By default the recommended one.")] = None,
    cohort: Annotated[str | None, Option(help="Needed where the study has several.")] = None,
    task: Annotated[str | None, Option(help="Needed where the study has several.")] = None,
    trust: Annotated[
        list[str] | None,
        Option(metavar="PACKAGE.CLASS", help="Types of other packages that the model may hold."),
    ] = None,
) -> None:
    """Predict the classes of new samples with a run's final model."""
    with exit_status():
        from mmray.cli.prediction_text import check_replaceable, saved_predictions

        check_replaceable(out)
        choice = {"model": model, "modality": modality, "cohort": cohort, "task": task}
        trusted = [name.strip() for names in trust or [] for name in names.split(",")]
        if not source.is_file():
            predictions = mmray.load(source).predict(*tables, **choice, trusted=trusted)
        elif any(choice.values()):
            raise InputError(f"{source} is one model. To choose another, name the run's folder.")
        else:
            from mmray.final.model import FinalModel

            predictions = FinalModel.load(source, trusted).predict(*tables)
        typer.echo(saved_predictions(predictions, out))
