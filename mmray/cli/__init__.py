"""The command line. Each command loads what it needs, so that help and refusals are quick."""

import atexit
import gc
import io
import sys

import typer

from mmray.cli import folder, inspect, practice, predict, run

app = typer.Typer(
    help="Which data and which model tell patient groups apart, and how sure is that?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # They would print patients' values among the variables.
    rich_markup_mode=None,
)


@app.callback()
def _set_up() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows redirects output in a narrow code page.
        sys.stdout.reconfigure(errors="backslashreplace")
    # The GC would search the libraries' objects over and over as they load, and on leaving.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


for command in (
    run.demo,
    practice.practice,
    inspect.inspect,
    run.run,
    run.sweep,
    folder.status,
    folder.report,
    predict.predict,
):
    app.command()(command)
