"""Every random choice of a training run, drawn beforehand so that the graph needs no generator."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from mmray.common.arrays import Array, ArrayTable
from mmray.models.networks.architecture import HIDDEN_UNITS, Architecture


@dataclass(frozen=True)
class Schedule:
    """Each epoch's rows in parts: `training` parts to train on, then those that validate.

    A batch is `per_batch` parts, more than one where a whole batch would overflow the cache. All
    arrays are (epochs, parts, rows in a part); a short part is filled with rows that are not
    `real`. Bit i of `kept` says whether dropout keeps hidden unit i.
    """

    rows: Array
    real: Array
    kept: Array
    training: int
    per_batch: int

    @classmethod
    def draw(
        cls,
        fitted: Array,
        held: Array,
        epochs: int,
        batch_size: int,
        net: Architecture,
        rng: np.random.Generator,
    ) -> "Schedule":
        size = max(n for n in range(1, net.chunk_size + 1) if batch_size % n == 0)
        shuffled = _in_parts(rng.permuted(np.tile(fitted, (epochs, 1)), axis=1), size)
        rows = np.hstack([shuffled, _in_parts(np.tile(held, (epochs, 1)), size)])
        kept = np.zeros((epochs, rows[0].size), np.int64)
        for bits in kept if net.dropout else ():
            keep = rng.random((len(fitted), HIDDEN_UNITS), np.float32) >= net.dropout
            bits[: len(fitted)] = np.packbits(keep).view(np.int64)
        counts = shuffled.shape[1], batch_size // size
        return cls(np.maximum(rows, 0), rows >= 0, kept.reshape(rows.shape), *counts)

    def steps(self) -> tuple[Array, Array]:
        """Return the Adam step of each training part, (epochs, parts), and each row's share of its
        batch's loss."""
        batch = np.arange(self.rows.shape[1]).clip(max=self.training - 1) // self.per_batch
        sizes = np.bincount(batch[: self.training], self.real[0, : self.training].sum(axis=1))
        numbers = np.arange(len(self.rows))[:, None] * len(sizes) + batch + 1
        return numbers, self.real / sizes[batch, None]

    def history(self, logits: Array, y: Array) -> ArrayTable:
        """Loss and accuracy per epoch as Keras counts them, from each scheduled row's logits."""
        labels = y[self.rows]
        logits = np.moveaxis(logits, -1, 0).copy()  # NumPy reduces a short last axis slowly.
        marks = {
            "loss": -np.take_along_axis(log_softmax(logits, axis=0), labels[None], axis=0)[0],
            "accuracy": logits.argmax(axis=0) == labels,
        }
        table = {"epoch": np.arange(1, len(labels) + 1)}
        for prefix, part in (("", np.s_[:, : self.training]), ("val_", np.s_[:, self.training :])):
            count = self.real[part][0].sum() or np.nan
            for name, mark in marks.items():
                table[prefix + name] = (mark * self.real)[part].sum((1, 2), float) / count
        return table


def _in_parts(rows: Array, size: int) -> Array:
    filled = np.pad(rows, ((0, 0), (0, -rows.shape[1] % size)), constant_values=-1)
    return filled.reshape(len(rows), -1, size).astype(np.int32)
