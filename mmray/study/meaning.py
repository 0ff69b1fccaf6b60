"""The study's sections for sets of metabolites and for replication between cohorts."""

from pathlib import Path
from typing import Any

from pydantic import Field, field_validator, model_validator

from mmray.study.cohort import Name, Names
from mmray.study.section import Section


class Sets(Section):
    """The sets of metabolites to test."""

    sources: Names = Field(default_factory=list)
    """GMT files, columns of the features' annotations and shipped libraries. By default the
    libraries, and the pathways and classes that the annotations have."""
    matches: dict[Name, Name | None] = Field(default_factory=dict)
    """A feature's right name or id, or None to leave it unmatched."""
    min_size: int = Field(3, ge=2)
    modality: bool = False
    """Whether the models are also given a score per sample and set, as the modality `sets`."""

    @model_validator(mode="before")
    @classmethod
    def _from_sources(cls, value: Any) -> Any:
        return {"sources": value} if isinstance(value, str | Path | list | tuple) else value

    @field_validator("sources", mode="before")
    @classmethod
    def _paths_as_text(cls, value: Any) -> Any:
        listed = value if isinstance(value, list | tuple) else [value]
        return [str(one) if isinstance(one, Path) else one for one in listed if one is not None]


class Replication(Section):
    """The cohorts whose findings and models are held against each other; by default all."""

    cohorts: Names = Field(default_factory=list)
    model: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_cohorts(cls, value: Any) -> Any:
        return {"cohorts": value} if isinstance(value, list | tuple) else value
