"""Writing output files whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mmray.common.errors import RunError


@contextmanager
def written(path: Path) -> Iterator[Path]:
    """Yield a draft to write to, which then takes the place of `path`. After a failure, such as
    a full disk, no draft is left and `path` is as it was."""
    draft = path.with_name(f".partial.{path.name}")
    try:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with written(path) as draft:
        draft.write_text(text, "utf-8")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a failure to write into one line that names `path` and what to do."""
    try:
        yield
    except OSError as error:
        raise RunError(
            f"Cannot write {path}: {error.strerror or error}. Make room there or name another "
            "place, then give the same command again."
        ) from None
