"""The collector's thread that keeps the running figures, and saves them for `mmray status`."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from threading import Event, Thread

import pyarrow as pa
import ray

from mmray.store.cells import Store
from mmray.store.status import save_so_far

_EVERY_SECONDS = 2.0


class Reporter(Thread):
    """No worker waits for it. It starts from the store, so a resumed run's figures are whole."""

    def __init__(self, store: Store, directory: Path) -> None:
        super().__init__(daemon=True)
        self._store, self._directory = store, directory
        self._arrived: deque[pa.Table] = deque()
        self.ended = Event()

    def note(self, cells: pa.Table, watched: Sequence[ray.ObjectRef]) -> None:
        """Take in stored cells, if they come with a reference to the models to watch."""
        if watched and self.is_alive():
            [self._watched] = watched
            self._arrived.append(cells)

    def run(self) -> None:
        if not self._more_arrive():
            return
        from mmray.analysis.running import Running

        running = Running(ray.get(self._watched))
        for key in running.keys:
            running.add(self._store.cells(key))
        while True:
            while self._arrived:
                running.add(self._arrived.popleft())
            save_so_far(self._directory, running.so_far())
            if not self._more_arrive():
                return

    def _more_arrive(self) -> bool:
        """Wait for cells, and return False if the run ends first."""
        while not self.ended.wait(_EVERY_SECONDS):
            if self._arrived:
                return True
        return False
