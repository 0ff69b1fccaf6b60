"""The checks before a study runs on a cluster, or asks for more than one CPU a cell."""

import os
import socket
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from mmray.common.errors import InputError, RunError
from mmray.design.versions import versions
from mmray.study.recipe import Recipe

_JOB_MARK = "RAY_JOB_CONFIG_JSON_ENV_VAR"
_UPLOADS = "runtime_resources"
"""Ray unpacks a job's working folder under this one, and deletes it when the job has ended."""


def cluster_address(address: str | None, cpus: int | None, *kept: str | Path) -> str | None:
    """The cluster to run on: the one named, or the one that this program is a Ray job of.

    `kept` are the folders that have to outlast the run.
    """
    for folder in kept:
        if _JOB_MARK in os.environ and _UPLOADS in Path(folder).resolve().parts:
            raise InputError(
                f"{folder} lies in the job's working folder, which Ray deletes when the job ends. "
                "Name a lasting folder on the head node, by its absolute path."
            )
    if not address and _JOB_MARK in os.environ:
        address = "auto"
    if address and cpus:
        raise InputError("`cpus` is for a run on this machine alone. On a cluster, leave it out.")
    if address and address != "auto":
        _check_answers(address)
    return address or None


def _check_answers(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if not parts.port:
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except ValueError:
        raise InputError(
            f"The address {address!r} should be `auto` or the head's HOST:PORT, and mmray should "
            "run on one of the cluster's nodes. From another machine, use `ray job submit`."
        ) from None
    except OSError as error:
        raise InputError(f"No Ray cluster answers at {address}: {error}.") from None


def check_versions(expected: Mapping[str, str] | None) -> None:
    """Called in each of a cluster's processes, so that a node that joins late is checked too."""
    if expected is None:
        return
    found = versions()
    differences = [
        f"{name} {found.get(name, 'missing')} instead of {version}"
        for name, version in expected.items()
        if found.get(name) != version
    ]
    if differences:
        raise RunError(
            f"The node {socket.gethostname()} has {', '.join(differences)}. "
            "Install the same mmray and libraries on every node."
        )


def check_resources(recipes: Iterable[tuple[str, Recipe]], resources: Mapping[str, float]) -> None:
    """Refuse a model that no worker of this machine could ever run."""
    for model, recipe in recipes:
        for key, asked in (("CPU", recipe.cpus), ("GPU", recipe.gpus)):
            if asked > resources.get(key, 0):
                raise InputError(
                    f"The model {model!r} asks for `{key.lower()}s: {asked:g}`, and this run "
                    f"has {resources.get(key, 0):g}. Ask for fewer, or run on a cluster."
                )
