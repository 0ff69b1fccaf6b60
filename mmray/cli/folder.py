"""The commands that read a folder of results: `status` and `report`."""

from typing import Annotated

import typer
from typer import Option

import mmray
from mmray.cli.options import Folder, exit_status


def status(directory: Folder) -> None:
    """Show a run's progress, failures and time left."""
    with exit_status():
        from mmray.store.status import status_text

        typer.echo(status_text(directory))


def report(
    directory: Folder,
    figures: Annotated[bool, Option("--figures", help="Also write each figure's files.")] = False,
) -> None:
    """Draw the report again from a folder of results."""
    with exit_status():
        from mmray.report import write_figures, write_report

        results = mmray.load(directory)
        typer.echo(f"Report: {write_report(results)}")
        if figures:
            write_figures(results)
            typer.echo(f"Figures: {directory / 'figures'}")
