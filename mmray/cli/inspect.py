"""The command `inspect`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mmray.cli.options import Id, Label, exit_status
from mmray.common.errors import InputError


def inspect(
    files: Annotated[list[Path], Argument(metavar="FILE...")],
    label: Label = None,
    id: Id = None,
    write: Annotated[Path | None, Option(metavar="STUDY.yaml", help="Start a study file.")] = None,
) -> None:
    """Show what mmray understands of some files."""
    with exit_status():
        if write and write.exists():
            raise InputError(f"{write} exists already. Name a new file.")
        from mmray.analysis.examination import examined
        from mmray.cohorts.inspection import inspect_files
        from mmray.store.writing import written

        folder = write.parent if write else Path()
        found = inspect_files(files, label=label, id=id, folder=folder, examine=examined)
        typer.echo(found.summary)
        if write:
            with written(write) as draft:
                draft.write_text(found.study, "utf-8")
            typer.echo(f"Study file: {write}")
        if found.problem:
            raise InputError(found.problem)
