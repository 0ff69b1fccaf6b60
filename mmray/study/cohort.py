"""The part of a study file that says where a cohort's data are and how to read them."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import pandas as pd
from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    field_validator,
    model_validator,
)

from mmray.common.files import as_written, is_address
from mmray.study.section import Section

NONE = "none"
"""As a cohort's `group`, `batch` or `dilution`: there is none, so none is looked for."""


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, bool) else value


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _as_source(value: Any) -> Path | pd.DataFrame:
    if isinstance(value, pd.DataFrame):
        return value
    if isinstance(value, str | Path):
        path = Path(value)
        if is_address(path) and "@" in "".join(path.parts[1:2]):
            raise ValueError(
                "an address is kept with the results, so set its key in AWS's variables"
            )
        return path
    raise ValueError("give a path, an s3:// address, a DataFrame or a Ray dataset")


def _as_recorded(value: Any) -> Any:
    return as_written(value) if isinstance(value, Path) and is_address(value) else value


Name: TypeAlias = Annotated[str, BeforeValidator(_as_text)]
Names: TypeAlias = Annotated[list[Name], BeforeValidator(_as_list)]
PathOrFrame: TypeAlias = Annotated[
    Path | pd.DataFrame,
    PlainValidator(_as_source, json_schema_input_type=str),
    PlainSerializer(_as_recorded),
]


class NamesSpec(Section):
    """The place of the features' names. Without `table` or `sheet`, the table's own `column`."""

    column: Name
    key: Name | None = None
    sheet: Name | None = None
    table: PathOrFrame | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_column(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value


class TableSpec(Section):
    """One file, sheet or DataFrame. What is left unsaid is read from the file itself."""

    path: PathOrFrame
    name: Name | None = None
    format: str | None = None
    sheet: Name | None = None
    header: int | None = Field(default=None, ge=1)
    samples_in: Literal["rows", "columns"] | None = None
    id: Name | None = None
    id_prefix: Name = ""
    names: NamesSpec | None = None
    values: Name | None = None
    separator: str | None = Field(default=None, pattern=r"^[\t !#-/:-@\[-`{-~]$")
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    replace: dict[Name, Name | None] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | Path | pd.DataFrame) else value

    @property
    def names_column(self) -> str | None:
        """The table's own column of features' names, which means that samples are in columns."""
        names = self.names
        return names.column if names and names.table is None and not names.sheet else None


Tables: TypeAlias = Annotated[list[TableSpec], BeforeValidator(_as_list)]


class Span(Section):
    """A column, or the columns from `first` to `last` in the table's order."""

    first: Name
    last: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"first": value} if isinstance(value, str | int | float) else value


Spans: TypeAlias = Annotated[list[Span], BeforeValidator(_as_list)]


class BlockSpec(Section):
    """Features of one kind: the listed `columns`, or all that are left in the table."""

    kind: Literal["clinical", "metabolomics"] = "metabolomics"
    table: Tables = Field(default_factory=list)
    columns: Spans = Field(default_factory=list)
    categorical: Names = Field(default_factory=list)
    logged: bool | None = None
    zeros: Literal["gaps", "values"] | None = None


class TaskSpec(Section):
    """The classes to compare: `case` against `control`, each pooled, or `classes` kept apart."""

    case: Names = Field(default_factory=list)
    control: Names = Field(default_factory=list)
    classes: Names = Field(default_factory=list)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        two_sided = self.case and self.control and not self.classes
        several = len(self.classes) > 1 and not self.case and not self.control
        if not (two_sided or several):
            raise ValueError("give both `case` and `control`, or two or more `classes`")
        return self


class LabelSpec(Section):
    """The label's column. With a threshold, the rows that meet it are the cases."""

    column: Name
    at_most: float | None = None
    below: float | None = None
    at_least: float | None = None
    above: float | None = None
    case: Name = "case"
    control: Name = "control"

    @model_validator(mode="before")
    @classmethod
    def _from_column(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str | int | float) else value

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if len(self.thresholds) > 1:
            raise ValueError("give only one of `at_most`, `below`, `at_least` and `above`")
        if not self.thresholds and (self.case, self.control) != ("case", "control"):
            raise ValueError(
                "`case` and `control` name the sides of a threshold; pick classes under `tasks`"
            )
        return self

    @property
    def thresholds(self) -> dict[str, float]:
        return self.model_dump(include={"at_most", "below", "at_least", "above"}, exclude_none=True)


class OutcomeSpec(Section):
    """A number to predict (`value`), or the `time` until an `event` or the end of follow-up.

    `event_is` lists the values that mean that the event happened, where those are not plain.
    `horizon` is the time at which survival is predicted and scored.
    """

    value: Name | None = None
    time: Name | None = None
    event: Name | None = None
    event_is: Names = Field(default_factory=list)
    horizon: float | None = Field(default=None, gt=0, allow_inf_nan=False)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        timed = (self.time, self.event, self.event_is, self.horizon)
        if any(timed) if self.value else not (self.time and self.event):
            raise ValueError("give either `value`, or both `time` and `event`")
        return self

    @property
    def kind(self) -> str:
        return "continuous" if self.value else "survival"


class QualitySpec(Section):
    """The names of pooled QC and blank rows, beyond the usual ones, and their uses."""

    column: Name | None = None
    qc: Names = Field(default_factory=list)
    blank: Names = Field(default_factory=list)
    correct_drift: bool = False
    max_qc_rsd: float | None = Field(default=None, gt=0, le=1)
    min_blank_ratio: float | None = Field(default=None, gt=0)


class CohortSpec(Section):
    """Paths are relative to the study file. Several tables are stacked, each as a batch."""

    table: Tables = Field(min_length=1)
    id: Name | None = None
    label: LabelSpec | None = None
    outcome: OutcomeSpec | None = None
    group: Name | None = None
    batch: Name | None = None
    order: Name | None = None
    dilution: Literal["none"] | None = None
    ignore: Spans = Field(default_factory=list)
    keep: dict[Name, Names] = Field(default_factory=dict)
    drop: dict[Name, Names] = Field(default_factory=dict)
    quality: QualitySpec = QualitySpec()
    blocks: dict[Name, BlockSpec] = Field(default={"metabolomics": BlockSpec()}, min_length=1)
    tasks: dict[Name, TaskSpec] = Field(default_factory=dict)
    splits_file: PathOrFrame | None = None
    descriptions: Tables = Field(default_factory=list)

    @field_validator("group", "batch", "dilution", mode="before")
    @classmethod
    def _none_in_any_spelling(cls, value: Any) -> Any:
        return NONE if value is not None and str(value).lower() in (NONE, "false") else value

    @field_validator("blocks", mode="before")
    @classmethod
    def _kind_from_name(cls, blocks: Any) -> Any:
        if not isinstance(blocks, dict):
            return blocks
        filled: dict[str, Any] = {
            name: {} if block is None else block for name, block in blocks.items()
        }
        if isinstance(filled.get("clinical"), dict):
            filled["clinical"] = {"kind": "clinical", **filled["clinical"]}
        return filled

    @property
    def kind(self) -> str:
        """The kind of outcome: `classes`, `continuous` or `survival`."""
        return self.outcome.kind if self.outcome else "classes"

    @property
    def label_column(self) -> str | None:
        """The column of the class, the value or the event."""
        if self.outcome:
            return self.outcome.value or self.outcome.event
        return self.label.column if self.label else None

    @property
    def time_column(self) -> str | None:
        return self.outcome.time if self.outcome else None

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if self.outcome and (self.label or self.tasks):
            raise ValueError("`outcome` takes the place of `label` and `tasks`: give only one")
        return self

    @model_validator(mode="after")
    def _threshold_names_the_case(self) -> Self:
        if self.label and self.label.thresholds and not self.tasks:
            case, control = self.label.case, self.label.control
            self.tasks[f"{case}_vs_{control}"] = TaskSpec(case=[case], control=[control])
        return self
