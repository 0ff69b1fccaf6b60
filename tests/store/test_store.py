import errno
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmray.common.errors import InputError, RunError
from mmray.evaluation.records import OK, Cell, from_arrow, to_arrow
from mmray.store.cells import Store


def cells(*splits):
    return to_arrow([Cell("a", split, 0, scores=np.array([split / 10])) for split in splits])


def finished(store, key="a"):
    return sorted({(p, s) for found in store.finished(key) for p, s in found.tolist()})


_CELL = st.builds(
    Cell,
    st.sampled_from("ab"),
    st.integers(0, 2),
    st.integers(0, 2),
    st.sampled_from([OK, "x", "y"]),
)


@given(st.lists(st.lists(_CELL, min_size=1, max_size=5), max_size=4))
def test_each_cell_counts_once_a_success_before_the_last_failure(tmp_path_factory, batches):
    folder, expected = tmp_path_factory.mktemp("store"), {}
    writer = Store(folder)
    for batch in batches:
        writer.add(to_arrow(batch))
        for cell in (cell for cell in batch if cell.series == "a"):
            if expected.get((cell.permutation, cell.split)) != OK:
                expected[cell.permutation, cell.split] = cell.status
    for store in (writer, Store(folder)):
        found = [((c.permutation, c.split), c.status) for c in from_arrow(store.cells("a"))]
        assert found == sorted(expected.items())
        assert finished(store) == sorted(at for at, status in expected.items() if status == OK)


def test_wanted_cells_come_alone_and_another_writers_after_a_refresh(tmp_path):
    reader = Store(tmp_path.as_uri())
    Store(tmp_path).add(cells(0, 1, 2))
    assert finished(reader) == []
    reader.refresh()
    [cell] = from_arrow(reader.cells("a", np.array([[0, 1]])))
    assert (cell.split, cell.scores.tolist()) == (1, [0.1])


@given(st.floats(0, 0.999), st.booleans())
def test_a_cut_or_changed_file_counts_as_missing(tmp_path_factory, where, cut):
    folder = tmp_path_factory.mktemp("store")
    Store(folder).add(cells(0))
    [file] = folder.iterdir()
    Store(folder).add(cells(1))
    content = bytearray(file.read_bytes())
    at = int(where * len(content))
    content[at] ^= 1
    file.write_bytes(content[:at] if cut else content)
    assert finished(Store(folder)) == [(0, 1)]


def test_a_file_that_was_still_being_written_is_taken_in_later(tmp_path):
    Store(tmp_path).add(cells(0))
    [file] = tmp_path.iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[:100])
    store = Store(tmp_path)
    file.write_bytes(whole)
    store.refresh()
    assert finished(store) == [(0, 0)]


def test_damage_during_a_run_stops_it(tmp_path):
    store = Store(tmp_path)
    store.add(cells(0))
    next(tmp_path.iterdir()).write_bytes(b"")
    with pytest.raises(RunError, match="was damaged during the run"):
        store.cells("a")


def test_a_read_that_fails_is_not_taken_for_damage(tmp_path):
    store = Store(tmp_path)
    Store(tmp_path).add(cells(0))
    files = store._files

    class Unsteady:
        get_file_info = files.get_file_info

        def open_input_file(self, path):
            raise OSError(errno.EIO, os.strerror(errno.EIO))

    store._files = Unsteady()
    with pytest.raises(RunError, match="Cannot read the store"):
        store.refresh()
    store._files = files
    store.refresh()
    assert finished(store) == [(0, 0)]


def test_a_full_disk_is_named_and_leaves_nothing(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    store = Store(tmp_path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(RunError, match=r"Cannot write to the store .* No space left"):
        store.add(cells(0))
    assert (finished(store), list(tmp_path.iterdir())) == ([], [])


def test_an_address_of_no_known_kind_is_refused():
    with pytest.raises(InputError, match="The store cannot be opened"):
        Store("nothing://bucket/run")
