"""Every random choice of a training run, drawn beforehand so that the graph needs no generator."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from mmray.dataset import Array, Table
from mmray.models.networks.architecture import HIDDEN_UNITS


@dataclass(frozen=True)
class Schedule:
    """Each epoch's batches: `steps` of them to train on, then those that validate.

    All arrays are (epochs, batches, batch size). A short batch is filled with rows that are not
    `real`. Bit i of `kept` says whether dropout keeps hidden unit i.
    """

    rows: Array
    real: Array
    kept: Array
    steps: int

    @classmethod
    def draw(
        cls,
        fitted: Array,
        held: Array,
        epochs: int,
        batch_size: int,
        dropout: float,
        rng: np.random.Generator,
    ) -> "Schedule":
        shuffled = _batched(rng.permuted(np.tile(fitted, (epochs, 1)), axis=1), batch_size)
        rows = np.hstack([shuffled, _batched(np.tile(held, (epochs, 1)), batch_size)])
        kept = np.zeros((epochs, rows[0].size), np.int64)
        for bits in kept if dropout else ():
            keep = rng.random((len(fitted), HIDDEN_UNITS), np.float32) >= dropout
            bits[: len(fitted)] = np.packbits(keep).view(np.int64)
        return cls(np.maximum(rows, 0), rows >= 0, kept.reshape(rows.shape), shuffled.shape[1])

    def history(self, logits: Array, y: Array) -> Table:
        """Loss and accuracy per epoch as Keras counts them, from each scheduled row's logits."""
        labels = y[self.rows]
        logits = np.moveaxis(logits, -1, 0).copy()  # NumPy reduces a short last axis slowly.
        marks = {
            "loss": -np.take_along_axis(log_softmax(logits, axis=0), labels[None], axis=0)[0],
            "accuracy": logits.argmax(axis=0) == labels,
        }
        table = {"epoch": np.arange(1, len(labels) + 1)}
        for prefix, part in (("", np.s_[:, : self.steps]), ("val_", np.s_[:, self.steps :])):
            count = self.real[part][0].sum() or np.nan
            for name, mark in marks.items():
                table[prefix + name] = (mark * self.real)[part].sum((1, 2), float) / count
        return table


def _batched(rows: Array, batch_size: int) -> Array:
    filled = np.pad(rows, ((0, 0), (0, -rows.shape[1] % batch_size)), constant_values=-1)
    return filled.reshape(len(rows), -1, batch_size).astype(np.int32)
