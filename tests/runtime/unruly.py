"""A model that goes wrong on request."""

import os
import time
from pathlib import Path

import numpy as np

from mmray.models.plsda import PLSDA


class Unruly(PLSDA):
    """PLS-DA that takes `seconds`, until the file `hurry` exists, and has a `fault` in the cell
    that is given `seed`."""

    def __init__(
        self,
        n_components=2,
        scale=True,
        seconds=0.0,
        hurry=None,
        fault=None,
        seed=None,
        random_state=None,
    ):
        super().__init__(n_components, scale)
        self.seconds, self.hurry = seconds, hurry
        self.fault, self.seed, self.random_state = fault, seed, random_state

    def learn(self, train):
        if not (self.hurry and Path(self.hurry).exists()):
            time.sleep(self.seconds)
        if self.fault and self.seed in (None, self.random_state):
            _FAULTS[self.fault]()
        return super().learn(train)


def _fill_memory():
    held = []
    for _ in range(40):
        held.append(np.ones(10**8, np.uint8))
        time.sleep(0.05)
    time.sleep(30)


_FAULTS = {
    "crash": lambda: os._exit(1),
    "hang": lambda: time.sleep(1e6),
    "memory": _fill_memory,
    "allocation": lambda: np.ones(10**17),
}
