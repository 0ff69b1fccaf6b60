"""The interface that splits, cells, intervals, analyses and the report ask about the target."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from mmray.common.arrays import Array, Table
from mmray.outcomes.metrics import HEADLINE, Metric


class Outcome(ABC):
    """A kind of target. It holds no sample's value: `y` is passed in, with a row per sample.

    A model's predictions are (rows, outputs) numbers, and its verdicts as many booleans.
    """

    kind: ClassVar[str]
    """`classes`, `continuous` or `survival`."""
    measured: ClassVar[tuple[Metric, ...]]
    """The metrics, with the headline first."""
    chance: ClassVar[float]
    """The headline metric of a model that knows nothing."""
    clear: ClassVar[float]
    """A headline metric below this is called weak."""
    useful: ClassVar[float]
    """A study whose interval reaches this cannot rule out a useful model."""
    question: ClassVar[str]
    """The first question of the report."""

    @property
    def metrics(self) -> tuple[str, ...]:
        return tuple(metric.name for metric in self.measured)

    @property
    def headline(self) -> str:
        """The name of the metric that verdicts rest on."""
        return self.measured[HEADLINE].name

    @property
    def title(self) -> str:
        """The headline metric's name in a sentence."""
        return self.measured[HEADLINE].title

    @property
    def lowest(self) -> Array:
        """The lower bound of each metric."""
        return np.array([metric.lowest for metric in self.measured])

    @property
    def better(self) -> Array:
        """The sign of an improvement in each metric."""
        return np.array([metric.better for metric in self.measured])

    @property
    @abstractmethod
    def outputs(self) -> tuple[str, ...]:
        """The names of a prediction's columns."""

    @property
    @abstractmethod
    def contrasts(self) -> tuple[str, ...]:
        """The names of the columns of `targets`."""

    @abstractmethod
    def targets(self, y: Array) -> Array:
        """Return (rows, contrasts) numbers that tests without a model relate the features to."""

    @abstractmethod
    def strata(self, y: Array) -> Array:
        """Return each row's stratum, numbered from 0. Splits keep the strata's shares."""

    @abstractmethod
    def measures(
        self,
        y: Array,
        predictions: Array,
        verdicts: Array,
        weights: Array,
        levels: Array | None = None,
    ) -> Array:
        """Return (draws, metrics) scores, one row for each of the (draws, rows) `weights`.

        With `levels`, a row is compared only with those of its own level.
        """

    def scores(
        self, y: Array, predictions: Array, verdicts: Array, levels: Array | None = None
    ) -> Array:
        """Return every metric, with each row counted once."""
        return self.measures(y, predictions, verdicts, np.ones((1, len(y))), levels)[0]

    @abstractmethod
    def merits(self, metric: str, y: Array, predictions: Array) -> Array:
        """Return one metric for (candidates, rows, outputs) predictions; higher is better."""

    @abstractmethod
    def by_luck(self, y: Array) -> dict[str, float]:
        """Return each metric of a model that knows nothing about the samples."""

    @abstractmethod
    def listed(self, y: Array, predictions: Array, verdicts: Array) -> Table:
        """Return the truth and the predictions as columns of the table `predictions`."""
