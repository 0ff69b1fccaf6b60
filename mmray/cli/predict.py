"""The command `predict`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import mmray
from mmray.cli.options import Address, Cpus, Event, EventIs, exit_status, wrapped
from mmray.common.errors import InputError

if TYPE_CHECKING:
    from mmray.final.model import FinalModel


def predict(
    source: Annotated[Path, Argument(metavar="DIR", help="Results, or a saved .mmray model.")],
    tables: Annotated[list[Path], Argument(metavar="TABLE...")],
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="By default TABLE_predictions.csv, here.")
    ] = None,
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="Validate on these classes.")
    ] = None,
    value: Annotated[str | None, Option(metavar="COLUMN", help="Or on these values.")] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help="Or on these times.")] = None,
    event: Event = None,
    case: Annotated[str | None, Option(metavar="CLASS", help="If named otherwise here.")] = None,
    event_is: EventIs = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each sample's five leading contributions.")
    ] = False,
    model: Annotated[str | None, Option(help="By default the recommended one.")] = None,
    modality: Annotated[str | None, Option(help="By default the recommended one.")] = None,
    cohort: Annotated[str | None, Option(help="Needed where the study has several.")] = None,
    task: Annotated[str | None, Option(help="Needed where the study has several.")] = None,
    trust: Annotated[
        list[str] | None,
        Option(metavar="PACKAGE.CLASS", help="Types of other packages that the model may hold."),
    ] = None,
    cpus: Cpus = None,
    address: Address = None,
) -> None:
    """Predict new samples with a run's final model, and validate it if their outcome is known."""
    out = out or Path(f"{tables[0].stem}_predictions.csv")
    truth = {"label": label, "value": value, "time": time, "event": event}
    truth |= {"case": case, "event_is": event_is}
    choice = {"model": model, "modality": modality, "cohort": cohort, "task": task}
    with exit_status():
        from mmray.store.claim import check_format

        if not source.is_file():
            check_format(source)  # Refused before slow imports.
        from mmray.cli import prediction_text as text

        validating = any(truth.values())
        if validating and (explain or address):
            raise InputError("A validation takes neither --explain nor --address.")
        text.check_replaceable(out, validating)
        fitted = _model(source, choice, trust or [])
        from mmray.final.in_parts import cut_up

        typer.echo(wrapped(fitted.description))
        if validating:
            typer.echo(text.saved_validation(fitted.validate(*tables, **truth), out))
        elif path := cut_up(fitted, tuple(tables), always=bool(address)):
            from mmray.runtime.streaming import streamed

            with closing(streamed(fitted, path, explain, cpus, address)) as pieces:
                typer.echo(text.saved_predictions(pieces, out))
        else:
            typer.echo(text.saved_predictions([fitted.predict(*tables, explain=explain)], out))


def _model(source: Path, choice: dict[str, str | None], trust: list[str]) -> "FinalModel":
    results = None if source.is_file() else mmray.load(source)
    from mmray.final.model import FinalModel
    from mmray.final.predict import final_model

    trusted = [name.strip() for names in trust for name in names.split(",")]
    if results is not None:
        return final_model(results, **choice, trusted=trusted)
    if any(choice.values()):
        raise InputError(f"{source} is one model. To choose another, name the run's folder.")
    return FinalModel.load(source, trusted)
