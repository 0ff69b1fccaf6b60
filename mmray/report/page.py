"""`report.html`: one file that holds its text, its tables and the program that draws them."""

import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from os import getpid
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from mmray.report.answers import design, task_answers
from mmray.report.describing import task_heading, task_size
from mmray.report.encoding import packed, script_text
from mmray.report.exhibit import SECTIONS, Exhibit
from mmray.report.lookup import LOOKUP_BYTES, lookup
from mmray.report.methods import methods, references
from mmray.report.registry import exhibits
from mmray.report.style import CONFIG, PHONE
from mmray.report.task import TaskView, tasks
from mmray.report.tripod import LEFT_TO_AUTHORS, checklist
from mmray.report.workbook import write_workbook
from mmray.store.saved_run import SavedRun
from mmray.store.writing import write_text


def write_report(results: SavedRun) -> Path:
    """Write `report.html` and `tables.xlsx` into the results' folder; returns the page."""

    path = Path(results.directory) / "report.html"
    with ThreadPoolExecutor(1) as beside:  # Its library leaves the interpreter to the page.
        workbook = beside.submit(write_workbook, results.tables, path.with_name("tables.xlsx"))
        write_text(path, page(results))
        workbook.result()
    return path


def template(name: str) -> Template:
    """Return a template of `assets/`, which escapes users' text."""

    loader = PackageLoader("mmray.report", "assets")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters["script_text"] = script_text
    return pages.get_template(name)


def page(results: SavedRun) -> str:
    everything = tasks(results)
    budget = LOOKUP_BYTES // len(everything)
    return template("page.html").render(
        tasks=[_chapter(task, f"t{place}", budget) for place, task in enumerate(everything, 1)],
        cohorts=list(dict.fromkeys(task.cohort for task in everything)),
        study=results.study,
        versions=results.versions,
        sections=SECTIONS,
        left_to_authors=LEFT_TO_AUTHORS,
        config={"config": CONFIG, "phone": PHONE},
        vega=_vega_program(),
    )


def _chapter(task: TaskView, anchor: str, budget: int) -> dict[str, Any]:
    quick = task.study["protocol"] == "standard"
    wanted = (exhibit for exhibit in exhibits().values() if not (quick and exhibit.slow))
    shown = {exhibit.name: one for exhibit in wanted if (one := _shown(exhibit, task))}
    for kind in ("Figure", "Table"):
        for number, one in enumerate((one for one in shown.values() if one["kind"] == kind), 1):
            one["label"] = f"{kind} {number}"
    return {
        "anchor": anchor,
        "cohort": task.cohort,
        "name": task.name,
        "heading": task_heading(task),
        "size": f"{task_size(task)} {design(task)}",
        "answers": task_answers(task),
        "exhibits": shown,
        "lookup": _lookup(task, budget),
        "sections": list(dict.fromkeys(one["section"] for one in shown.values())),
        "methods": (paragraphs := methods(task)),
        "references": references(paragraphs),
        "checklist": checklist(task, shown),
    }


def _shown(exhibit: Exhibit, task: TaskView) -> dict[str, Any] | None:
    about = {"section": exhibit.section, "title": exhibit.title, "kind": "Figure", "data": None}
    try:
        drawing = exhibit.of(task)
    except Exception as error:  # One figure must not cost a long run its whole report.
        warnings.warn(f"{exhibit.name} could not be drawn: {error!r}", stacklevel=1)
        return about | {"caption": f"This could not be drawn: {error!r}"}
    if drawing is None:
        return None
    data = packed(drawing.table) | {"spec": drawing.spec, "title": exhibit.title}
    data |= {"choose": list(drawing.choose), "about": drawing.about}
    kind = "Figure" if drawing.spec else "Table"
    return about | {"kind": kind, "caption": drawing.caption, "data": data}


def _lookup(task: TaskView, budget: int) -> dict[str, Any] | None:
    try:
        return lookup(task, budget)
    except Exception as error:  # As for a figure
        warnings.warn(f"The look-up could not be drawn: {error!r}", stacklevel=1)
        return None


def _vega_program() -> str:
    """Vega as one script. Bundling it takes over a second, so the user's cache keeps a copy."""
    from platformdirs import user_cache_path

    kept = user_cache_path("mmray") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    from vl_convert import javascript_bundle

    program = re.sub(r"<(?=/script|!--)", r"\\x3C", javascript_bundle())  # type: ignore[call-arg]
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        draft = kept.with_suffix(f".{getpid()}")
        draft.write_text(program, encoding="utf-8")
        draft.replace(kept)
    return program
