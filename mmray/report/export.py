"""Figures outside the page: in a notebook, and as files for a journal."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from mmray.common.errors import InputError, suggest
from mmray.report.encoding import plain_columns
from mmray.report.exhibit import Drawing, Exhibit
from mmray.report.registry import drawings, exhibits
from mmray.report.style import CONFIG
from mmray.report.task import TaskView, tasks
from mmray.report.vega import Spec
from mmray.store.saved_run import SavedRun
from mmray.store.spreadsheet import save_csv
from mmray.store.writing import write_text, written

FORMATS = ("svg", "pdf", "png")
DOTS_PER_INCH = 300


@dataclass(frozen=True, repr=False)
class Figure:
    """One figure of the report. A notebook shows it as SVG.

    `table` holds the rows that are drawn. `file_name`, without an ending, and the `caption` say
    which model, modality and metric it shows, as does a line above the figure itself.
    """

    title: str
    caption: str
    table: pd.DataFrame
    layout: Spec
    file_name: str

    @property
    def spec(self) -> Spec:
        """The whole Vega-Lite specification, to restyle with Altair or any other Vega tool."""
        columns = zip(*plain_columns(self.table), strict=True)
        rows = [dict(zip(self.table.columns, row, strict=True)) for row in columns]
        return self.layout | {"data": {"values": rows}, "config": CONFIG}

    @cached_property
    def _svg(self) -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(self.spec, allowed_base_urls=[])

    def image(self, format: str) -> bytes:
        import vl_convert

        if format not in FORMATS:
            raise InputError(f"A figure cannot be saved as {format!r}. {suggest(format, FORMATS)}")
        svg = self._svg
        if format == "png":
            return vl_convert.svg_to_png(svg, ppi=DOTS_PER_INCH)
        return vl_convert.svg_to_pdf(svg) if format == "pdf" else svg.encode()

    def save(self, path: str | Path) -> Path:
        """Write SVG, PDF or PNG, as the name ends."""
        path = Path(path)
        image = self.image(path.suffix.removeprefix(".").lower())
        with written(path) as draft:
            draft.write_bytes(image)
        return path

    def _repr_svg_(self) -> str:
        return self.image("svg").decode()

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"


def figure_names(
    results: SavedRun, cohort: str | None = None, task: str | None = None
) -> list[str]:
    found = drawings(_one_task(results, cohort, task))
    return [exhibit.name for exhibit, drawing in found if drawing.spec]


def figure(
    results: SavedRun, name: str, cohort: str | None = None, task: str | None = None, **choices: Any
) -> Figure:
    """One figure of the report. `choices` set its drop-downs, such as `modality="combined"`."""
    view, exhibit = _one_task(results, cohort, task), exhibits().get(name)
    drawing = exhibit and exhibit.of(view)
    if not exhibit or not drawing or not drawing.spec:
        known = figure_names(results, cohort, task)
        raise InputError(f"These results have no figure {name!r}. {suggest(name, known)}")
    if unknown := [column for column in choices if column not in drawing.choose]:
        offered = ", ".join(drawing.choose) or "none"
        raise InputError(f"{name!r} has no choice of {unknown[0]!r}. Its choices: {offered}.")
    if "model" in choices:
        choices["model"] = view.title(choices["model"])
    return _chosen(exhibit, drawing, choices)


def write_figures(results: SavedRun) -> Path:
    """Every figure as the page first shows it, with its table and caption, in `figures/`."""

    root = Path(results.directory) / "figures"
    everything = tasks(results)
    for place, task in enumerate(everything, 1):
        name = re.sub(r"\W+", "_", f"{place}_{task.cohort}_{task.name}")[:80]
        folder = root / name if len(everything) > 1 else root
        captions = []
        for exhibit, drawing in drawings(task):
            shown = _chosen(exhibit, drawing, {})
            save_csv(shown.table, folder / f"{shown.file_name}.csv")
            captions.append(f"{shown.file_name}\n{shown.title}. {shown.caption}\n")
            for format in FORMATS if drawing.spec else ():
                shown.save(folder / f"{shown.file_name}.{format}")
        write_text(folder / "captions.txt", "\n".join(captions))
    return root


def _chosen(exhibit: Exhibit, drawing: Drawing, choices: dict[str, Any]) -> Figure:
    table = drawing.table
    for column in sorted(drawing.choose, key=lambda column: column not in choices):
        value = choices.get(column, table[column].iloc[0])
        if not (rows := table[column] == value).any():
            known = map(str, table[column].unique())
            raise InputError(f"There is no {column} {value!r} to draw. {suggest(value, known)}")
        table = table[rows]
    shown = {key: table[key].iloc[0] for key in drawing.about if table[key].nunique(False) == 1}
    subject = "".join(f" {key.capitalize()}: {value}." for key, value in shown.items())
    title = {"title": [exhibit.title, subject.strip()]} if subject else {}
    words = ("_".join(re.findall(r"[^\W_]+", str(v).lower()))[:40] for v in shown.values())
    return Figure(
        exhibit.title,
        drawing.caption + subject,
        table.reset_index(drop=True),
        (drawing.spec or {}) | title,
        "-".join([exhibit.name, *filter(None, words)]),
    )


def _one_task(results: SavedRun, cohort: str | None, name: str | None) -> TaskView:
    everything = tasks(results)
    found = [t for t in everything if cohort in (None, t.cohort) and name in (None, t.name)]
    if len(found) != 1:
        known = "; ".join(f"cohort={task.cohort!r}, task={task.name!r}" for task in everything)
        raise InputError(f"Name one task of these results: {known}.")
    return found[0]
