"""The commands that fit models: `demo`, `run` and `sweep`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import mmray
from mmray.cli.options import (
    Address,
    Cpus,
    DryRun,
    Event,
    EventIs,
    Id,
    Label,
    Out,
    Store,
    Time,
    Value,
    exit_status,
)
from mmray.common.errors import InputError, RunError

_NOT_OF_THE_STUDY = ("sources", "out", "cpus", "address", "store", "dry_run")


def demo(out: Out = Path("demo-results"), cpus: Cpus = None) -> None:
    """Analyse a simulated cohort with planted clinical and metabolite signals."""
    with exit_status():
        from mmray.cli.shortcuts import demo_study

        _run(mmray.run, demo_study(), out, cpus=cpus)


def run(
    sources: Annotated[list[Path], Argument(metavar="STUDY.yaml|TABLE...")],
    out: Out = None,
    label: Label = None,
    value: Value = None,
    time: Time = None,
    event: Event = None,
    event_is: EventIs = None,
    horizon: Annotated[str | None, Option(metavar="TIME", help="When to predict survival.")] = None,
    id: Id = None,
    clinical: Annotated[str | None, Option(metavar="A,B,C", help="The clinical columns.")] = None,
    ignore: Annotated[str | None, Option(metavar="A,B", help="Columns to leave out.")] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="The subject or family.")] = None,
    batch: Annotated[str | None, Option(metavar="COLUMN", help="The plate or batch.")] = None,
    case: Annotated[str | None, Option(metavar="CLASS", help="Compare it with the rest.")] = None,
    protocol: Annotated[str | None, Option(help="The workflow. By default, standard.")] = None,
    panel: Annotated[str | None, Option(metavar="N|auto", help="Save a panel this large.")] = None,
    features: Annotated[str | None, Option(metavar="A,B,C", help="Or a panel of these.")] = None,
    model: Annotated[str | None, Option(help="The model to save. For a panel, logistic.")] = None,
    sensitivity: Annotated[str | None, Option(metavar="0.9", help="Its cut-off's aim.")] = None,
    specificity: Annotated[str | None, Option(metavar="0.9", help="Or this aim.")] = None,
    cpus: Cpus = None,
    address: Address = None,
    store: Store = None,
    dry_run: DryRun = False,
) -> None:
    """Run a study file, or analyse some tables. A second run does only what is missing."""
    options = {name: given for name, given in locals().items() if name not in _NOT_OF_THE_STUDY}
    with exit_status():
        from mmray.cli.shortcuts import study_of

        study, remarks = study_of(sources, **options)
        for remark in remarks:
            typer.echo(remark, err=True)
        _check_file(study)
        if dry_run:
            from mmray.cli.terminal import plan_text

            typer.echo(plan_text(study, cpus))
        else:
            _run(mmray.run, study, out, cpus=cpus, address=address, store=store)


def sweep(
    study: Annotated[Path, Argument(metavar="STUDY.yaml")],
    out: Out = None,
    cpus: Cpus = None,
    address: Address = None,
    store: Store = None,
) -> None:
    """Score the configurations of a study's `sweep:` section, and rank them."""
    with exit_status():
        _check_file(study)
        from mmray.sweep.run import sweep

        _run(sweep, study, out, cpus=cpus, address=address, store=store)


def _check_file(study: object) -> None:
    """Refuse a faulty study file before the slow imports."""
    if isinstance(study, Path):
        from mmray.study.loading import load_study

        load_study(study)


def _run(
    runner: Callable[..., "mmray.Results"], study: Any, out: Path | None, **options: Any
) -> None:
    from mmray.cli.terminal import summary_text

    if out is None:
        raise InputError("Name a folder for the results: --out DIR.")
    results = runner(study, out, **options)
    typer.echo(summary_text(results))
    if results.failures:
        raise RunError("\n".join(results.failures))
