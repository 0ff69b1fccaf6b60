"""The flag by which a worker tells its models that a GPU is reserved for them."""

import os

_RESERVED = "MMRAY_RESERVED_GPUS"


def reserve_gpus(count: float) -> None:
    os.environ[_RESERVED] = str(count)


def may_use_gpu() -> bool:
    """Return False in a worker without a GPU of its own. Outside a study, any GPU may be used."""
    return float(os.environ.get(_RESERVED, 1)) > 0
