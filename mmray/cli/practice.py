"""The command `practice`."""

from pathlib import Path

import typer

from mmray.cli.options import exit_status


def practice() -> None:
    """Write the tutorial's simulated files into this folder."""
    with exit_status():
        from mmray.cohorts.practice import FILES, write_practice_files

        write_practice_files(Path())
        typer.echo(f"Simulated files: {', '.join(FILES)}")
