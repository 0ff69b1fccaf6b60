"""Tables that are not one local file: folders of Parquet files, and `s3://` addresses."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from mmray.common.errors import InputError
from mmray.common.files import MAX_BYTES, as_written, check_size, is_address


def is_elsewhere(path: Path) -> bool:
    return is_address(path) or os.path.isdir(path)  # noqa: PTH112 (`Path` raises for a bad name)


@contextmanager
def located(path: Path) -> Iterator[tuple[Any, Any]]:
    """Yield the file system of a path or an address, and its `FileInfo`. A failure to read inside
    the block becomes an `InputError`."""
    from pyarrow import fs

    try:
        files, place = fs.LocalFileSystem(), path.absolute().as_posix()
        if is_address(path):
            files, place = fs.FileSystem.from_uri(quote(as_written(path), safe=":/?&=%"))
        info = files.get_file_info(place)
        if info.type == fs.FileType.NotFound:
            raise InputError(f"There is nothing at {as_written(path)}. Check the address.")
        yield files, info
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{as_written(path)} cannot be read. {error}") from None


def parquet_dataset(files: Any, info: Any) -> Any:
    """Return a Parquet file, or all those below a folder, as one `pyarrow.dataset.Dataset`.

    It has every column that any file has. A folder such as `site=A` gives a column too.
    """
    from pyarrow import dataset, fs

    paths, options = [info.path], {"filesystem": files, "format": "parquet"}
    if not info.is_file:
        below = files.get_file_info(fs.FileSelector(info.path, recursive=True))
        inner = {one.path: one.path.removeprefix(info.path) for one in below if one.is_file}
        hidden = ("/.", "/_")
        paths = sorted(p for p, own in inner.items() if not any(map(own.__contains__, hidden)))
        paths = [path for path in paths if path.lower().endswith((".parquet", ".pq"))]
        options |= {"partitioning": "hive", "partition_base_dir": info.path}
    if not paths:
        raise InputError(f"{info.path} is a folder without Parquet files. Name the table's file.")
    found = dataset.dataset(paths, **options)
    schemas = [found.schema, *(part.physical_schema for part in found.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return dataset.dataset(paths, schema, **options)


def fetch(path: Path) -> bytes:
    """Return the bytes of a remote file, or a folder's rows as one Parquet file."""
    with located(path) as (files, info):
        if not info.is_file:
            found = parquet_dataset(files, info)
            check_size(path.name, found.count_rows(), len(found.schema))
            return parquet_bytes(found.to_table())
        if info.size > MAX_BYTES:
            raise InputError(f"{path.name} is larger than {MAX_BYTES / 1e9:g} GB, the limit.")
        with files.open_input_file(info.path) as file:
            return file.read()


def parquet_bytes(table: pa.Table) -> bytes:
    from pyarrow.parquet import write_table

    sink = pa.BufferOutputStream()
    write_table(table, sink, compression="none", use_dictionary=False, write_statistics=False)
    return sink.getvalue().to_pybytes()
