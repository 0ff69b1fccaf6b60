"""Checking that the libraries which a study's models need are installed."""

from collections.abc import Iterator, Mapping
from importlib.util import find_spec

from mmray.common.errors import InputError
from mmray.common.findings import Finding
from mmray.design.versions import installed
from mmray.study.recipe import Recipe


def check_libraries(recipes: Mapping[str, Recipe]) -> Iterator[Finding]:
    """Refuse a network without TensorFlow, and yield a finding for a GPU that it cannot use."""
    for name, recipe in recipes.items():
        if not recipe.is_network:
            continue
        if not find_spec("tensorflow"):
            raise InputError(
                f"The model {name!r} is trained by TensorFlow, which is not installed (it has no "
                "build for Intel Macs). Leave the networks out of `models`."
            )
        if recipe.gpus and installed(["tensorflow-cpu"]):
            message = (
                f"The model {name!r} reserves a GPU, but this TensorFlow is built without GPU "
                "support, so it trains on the CPU. Install tensorflow[and-cuda] in its place."
            )
            yield Finding("gpu_unused", name, message)
