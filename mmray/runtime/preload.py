"""Imported by each worker of the embedded Ray as it starts, while the driver is still busy."""

from contextlib import suppress

from mmray.common.imports import lasting_imports

# A worker that cannot load these says so when it is given work.
with suppress(Exception), lasting_imports():
    import mmray.evaluation.cell
    import mmray.runtime.collector  # noqa: F401
