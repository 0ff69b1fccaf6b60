"""The options, line width and exit statuses that the commands share."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer import Argument, Option

from mmray.common.errors import LESS_MEMORY, InputError, RunError

BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130

Folder = Annotated[Path, Argument(metavar="DIR", help="A folder of results.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The folder for the results.")]
Cpus = Annotated[int | None, Option(min=1, help="How many cores to use. By default all.")]
Address = Annotated[str | None, Option(help="The address of a Ray cluster to run on.")]
Store = Annotated[str | None, Option(help="A folder or an s3:// address for the finished cells.")]
DryRun = Annotated[bool, Option("--dry-run", help="Check everything, print the plan and stop.")]
Label = Annotated[str | None, Option(metavar="COLUMN", help="The column of the classes.")]
Value = Annotated[str | None, Option(metavar="COLUMN", help="Or a number to predict.")]
Time = Annotated[str | None, Option(metavar="COLUMN", help="Or the time of follow-up.")]
Event = Annotated[str | None, Option(metavar="COLUMN", help="With --time: the event.")]
EventIs = Annotated[str | None, Option(metavar="A,B", help="The values of an event.")]
Id = Annotated[str | None, Option(metavar="COLUMN", help="The column of the sample ids.")]


@contextmanager
def exit_status() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        _stop(f"Error: {error}", BAD_INPUT)
    except (RunError, OSError) as error:
        _stop(f"Error: {error}", FAILED)
    except MemoryError:
        command = " ".join(sys.argv[1:3])
        _stop(f"Error: Too little memory for `{command}`. {LESS_MEMORY}", FAILED)
    except KeyboardInterrupt:
        _stop("Interrupted. The same command goes on from here.", INTERRUPTED)


def _stop(message: str, status: int) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(status)


def wrapped(text: str) -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    return "\n".join(
        textwrap.fill(line, width, subsequent_indent="  ") for line in text.splitlines()
    )
