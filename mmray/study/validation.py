"""pydantic's complaints, in the words of the study file."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from mmray.common.errors import InputError, suggest

Checked = TypeVar("Checked", bound=BaseModel)


def validated(section: type[Checked], settings: Mapping[str, Any], place: str = "") -> Checked:
    try:
        return section.model_validate(settings)
    except ValidationError as error:
        # A misspelt key comes first, since it also explains the key that is then missing.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(_worded(section, problems[0], place)) from None


def _worded(section: type[BaseModel], problem: Mapping[str, Any], place: str) -> str:
    keys = [key for key in problem["loc"] if isinstance(key, str) and "[" not in key]
    path = ".".join(filter(None, [place, *keys]))
    if problem["type"] == "extra_forbidden":
        return f"The study has an unknown key `{path}`. {suggest(keys[-1], _keys(section, keys))}"
    if problem["type"] == "missing":
        return f"The study lacks `{path}`."
    if problem["type"] == "value_error":
        return f"In the study's `{path}`: {problem['ctx']['error']}"
    given = f"The study's `{path}` is {str(problem['input'])[:60]!r}"
    if problem["type"] == "model_type":
        return f"{given}, but it needs `key: value` settings."
    return f"{given}. {problem['msg'].replace('Input', 'It', 1)}."


def _keys(section: type[BaseModel], path: list[str]) -> list[str]:
    """The keys that are allowed beside the last one of `path`."""
    for key in path[:-1]:
        if key in section.model_fields:
            section = next(_sections(section.model_fields[key].annotation), section)
    return [key for key in section.model_fields if key != "recipes"]


def _sections(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections(argument)
