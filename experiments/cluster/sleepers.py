"""Cells that only sleep, for as long as their model's `seconds` say."""

import os
import time

import numpy as np

from mmray.evaluation.records import Cell
from mmray.runtime.pack_trial import PackTrial


class Sleeper:
    def __init__(self, task, matrix):
        pass

    def evaluate(self, series, split, permutation, members):
        start = time.time()
        if seconds := series.recipe.params["seconds"]:
            time.sleep(seconds)
        return Cell(
            series.key, split, permutation, scores=np.array([start, start + seconds, os.getpid()])
        )


class SleepingTrial(PackTrial):
    @staticmethod
    def evaluator_class():
        return Sleeper


class ChattyTrial(SleepingTrial):
    """Each cell is a result of its own."""

    def step(self):
        self._step = 0.002
        return super().step()
