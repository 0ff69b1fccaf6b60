"""The study file as people type it."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from mmray.common.errors import InputError
from mmray.common.files import as_utf8, read_bytes

_PLAIN_VALUES = {
    "null": r"null|~|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|-?\.inf",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    """Keeps `no`, `001`, `18:1` and dates as text, and refuses a repeated key."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [
            (f"tag:yaml.org,2002:{tag}", re.compile(f"({pattern})$"))
            for tag, pattern in _PLAIN_VALUES.items()
        ]
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if str(key.value) in lines:
                problem = f"{key.value!r} is also on line {lines[str(key.value)]}; keep one of them"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            lines[str(key.value)] = key.start_mark.line + 1
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    path = Path(path)
    # Text pasted from a page or a word processor brings no-break spaces and curly quotes.
    text = as_utf8(read_bytes(path), path.name)[0].decode().replace("\xa0", " ")
    text = re.sub(r"(?<=[:,-])\t+|\t+(?=\s*(#|$))", " ", text, flags=re.MULTILINE)
    text = re.sub(r"(?<=[ \[])“([^“”\n\"]*)”", r'"\1"', text)
    try:
        content = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(_located(error, path.name, text)) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not a YAML file: {error}") from None
    if not isinstance(content, dict):
        raise InputError(
            f"{path.name} is not a study file: it needs `key: value` lines, `cohorts:` among them."
        )
    return content


def _located(error: yaml.MarkedYAMLError, source: str, text: str) -> str:
    mark = error.problem_mark or error.context_mark
    number = mark.line if mark else 0
    line = "".join(text.splitlines()[number : number + 1])
    problem = error.problem
    if "\t" in line:
        problem = "a tab is used; indent with spaces"
    elif type(error) is not yaml.MarkedYAMLError:
        if error.context and error.context_mark:
            problem = f"{problem}, {error.context} from line {error.context_mark.line + 1}"
        problem = f"{problem}. Check the indent, and put names with : , [ ] or # in 'quotes'"
    return f"{source}, line {number + 1} ({line.strip()[:60]!r}): {problem}."
