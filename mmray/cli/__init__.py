"""The command line. Each command loads what it needs, so that help and refusals are quick."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer import Argument, Option

import mmray
from mmray.common.errors import InputError, RunError
from mmray.common.imports import resolve

BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130

app = typer.Typer(
    help="Which data and which model tell patient groups apart, and how sure is that?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # They would print patients' values among the variables.
    rich_markup_mode=None,
)

Folder = Annotated[Path, Argument(metavar="DIR", help="A folder of results.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The folder for the results.")]
Cpus = Annotated[int | None, Option(min=1, help="How many cores to use. By default all.")]
Address = Annotated[str | None, Option(help="The address of a Ray cluster to run on.")]
Store = Annotated[str | None, Option(help="A folder or an s3:// address for the finished cells.")]
DryRun = Annotated[bool, Option("--dry-run", help="Check everything, print the plan and stop.")]
Label = Annotated[str | None, Option(metavar="COLUMN", help="The column of the classes.")]
Id = Annotated[str | None, Option(metavar="COLUMN", help="The column of the sample ids.")]


@app.callback()
def _spare_the_garbage_collector() -> None:
    # It would search the libraries' objects over and over as they load, and again on leaving.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


@app.command()
def demo(out: Out = Path("demo-results"), cpus: Cpus = None) -> None:
    """Analyse a simulated cohort with planted clinical and metabolite signals."""
    with _exit_status():
        _run(resolve("mmray.cli.shortcuts.demo_study")(), out, cpus=cpus)


@app.command()
def inspect(
    files: Annotated[list[Path], Argument(metavar="FILE...")],
    label: Label = None,
    id: Id = None,
    write: Annotated[Path | None, Option(metavar="STUDY.yaml", help="Start a study file.")] = None,
) -> None:
    """Show what mmray understands of some files."""
    with _exit_status():
        if write and write.exists():
            raise InputError(f"{write} exists already. Name a new file.")
        found = resolve("mmray.cohorts.inspection.inspect_files")(
            files,
            label=label,
            id=id,
            folder=write.parent if write else Path(),
            check=resolve("mmray.analysis.data_findings.cohort_findings"),
        )
        typer.echo(found.summary)
        if write:
            write.parent.mkdir(parents=True, exist_ok=True)
            write.write_text(found.study, "utf-8")
            typer.echo(f"Study file: {write}")
        if found.problem:
            raise InputError(found.problem)


@app.command()
def run(
    source: Annotated[Path, Argument(metavar="STUDY.yaml|TABLE")],
    out: Out = None,
    label: Label = None,
    id: Id = None,
    clinical: Annotated[str | None, Option(metavar="A,B,C", help="The clinical columns.")] = None,
    ignore: Annotated[str | None, Option(metavar="A,B", help="Columns to leave out.")] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="The subject or family.")] = None,
    case: Annotated[str | None, Option(metavar="CLASS", help="Compare it with the rest.")] = None,
    protocol: Annotated[str | None, Option(help="The workflow. By default, standard.")] = None,
    cpus: Cpus = None,
    address: Address = None,
    store: Store = None,
    dry_run: DryRun = False,
) -> None:
    """Run a study file, or analyse one table. A second run does only what is missing."""
    columns = {"label": label, "id": id, "clinical": clinical, "ignore": ignore, "group": group}
    with _exit_status():
        study = resolve("mmray.cli.shortcuts.study_of")(
            source, **columns, case=case, protocol=protocol
        )
        if dry_run:
            typer.echo(resolve("mmray.cli.terminal.plan_text")(study))
        else:
            _run(study, out, cpus=cpus, address=address, store=store)


@app.command()
def sweep(
    study: Annotated[Path, Argument(metavar="STUDY.yaml")],
    out: Out = None,
    cpus: Cpus = None,
    address: Address = None,
    store: Store = None,
) -> None:
    """Score the configurations of a study's `sweep:` section, and rank them."""
    with _exit_status():
        _run(study, out, runner="mmray.sweep.run.sweep", cpus=cpus, address=address, store=store)


@app.command()
def status(directory: Folder) -> None:
    """Show a run's progress, failures and time left."""
    with _exit_status():
        typer.echo(resolve("mmray.store.status.status_text")(directory))


@app.command()
def report(
    directory: Folder,
    figures: Annotated[bool, Option("--figures", help="Also write each figure's files.")] = False,
) -> None:
    """Draw the report again from a folder of results."""
    with _exit_status():
        results = mmray.load(directory)
        typer.echo(f"Report: {resolve('mmray.report.write_report')(results)}")
        if figures:
            resolve("mmray.report.write_figures")(results)
            typer.echo(f"Figures: {directory / 'figures'}")


@app.command()
def predict(
    source: Annotated[Path, Argument(metavar="DIR", help="Results, or a saved .mmray model.")],
    tables: Annotated[list[Path], Argument(metavar="TABLE...")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="The file for the predictions.")],
    model: Annotated[str | None, Option(help="By default the recommended one.")] = None,
    modality: Annotated[str | None, Option(help="By default the recommended one.")] = None,
    cohort: Annotated[str | None, Option(help="Needed where the study has several.")] = None,
    task: Annotated[str | None, Option(help="Needed where the study has several.")] = None,
) -> None:
    """Predict the classes of new samples with a run's final model."""
    with _exit_status():
        resolve("mmray.cli.terminal.check_replaceable")(out)
        choice = {"model": model, "modality": modality, "cohort": cohort, "task": task}
        if not source.is_file():
            predictions = mmray.load(source).predict(*tables, **choice)
        elif any(choice.values()):
            raise InputError(f"{source} is one model. To choose another, name the run's folder.")
        else:
            predictions = resolve("mmray.final.model.FinalModel").load(source).predict(*tables)
        typer.echo(resolve("mmray.cli.terminal.saved_predictions")(predictions, out))


def _run(study: Any, out: Path | None, runner: str = "mmray.api.run", **options: Any) -> None:
    if out is None:
        raise InputError("Name a folder for the results: --out DIR.")
    results = resolve(runner)(study, out, **options)
    typer.echo(resolve("mmray.cli.terminal.summary_text")(results))
    if results.failures:
        raise RunError("\n".join(results.failures))


@contextmanager
def _exit_status() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        _stop(f"Error: {error}", BAD_INPUT)
    except (RunError, OSError) as error:
        _stop(f"Error: {error}", FAILED)
    except KeyboardInterrupt:
        _stop("Interrupted. The same command goes on from here.", INTERRUPTED)


def _stop(message: str, status: int) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(status)
