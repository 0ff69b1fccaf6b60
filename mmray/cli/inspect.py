"""The command `inspect`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mmray.cli.options import Event, EventIs, Id, Label, Time, Value, exit_status
from mmray.common.errors import InputError


def inspect(
    files: Annotated[list[Path], Argument(metavar="FILE...")],
    label: Label = None,
    value: Value = None,
    time: Time = None,
    event: Event = None,
    event_is: EventIs = None,
    id: Id = None,
    write: Annotated[Path | None, Option(metavar="STUDY.yaml", help="Start a study file.")] = None,
) -> None:
    """Show what mmray understands of some files."""
    options = {"label": label, "id": id, "value": value, "time": time, "event": event}
    options["event_is"] = event_is
    with exit_status():
        if write and write.exists():
            raise InputError(f"{write} exists already. Name a new file.")
        from mmray.analysis.examination import examined
        from mmray.cli.shortcuts import cohort_keys
        from mmray.cohorts.inspection import inspect_files
        from mmray.store.writing import write_text

        folder = write.parent if write else Path()
        given = cohort_keys({key: name for key, name in options.items() if name is not None})
        found = inspect_files(files, folder=folder, examine=examined, **given)
        typer.echo(found.summary)
        if write:
            write_text(write, found.study)
            typer.echo(f"Study file: {write}")
        if found.problem:
            raise InputError(found.problem)
