"""The interface that splits, cells, intervals, analyses and the report ask about the target."""

from abc import ABC, abstractmethod
from statistics import NormalDist
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mmray.common.arrays import Array, ArrayTable
from mmray.outcomes.metrics import HEADLINE, Metric


class Words(NamedTuple):
    """The words that the report uses for an outcome."""

    subject: str
    """Its name in a sentence, such as `the class` or `HbA1c`."""
    question: str
    """The first question of the report."""
    metabolites_question: str
    higher_in: str
    """The samples in which a metabolite with a positive effect is higher."""
    pooled_effect: str
    """The effect that cohorts are compared by, in a sentence."""
    pooled_axis: str
    strata: str = ""
    """The strata of the splits, unless they are the classes."""
    group: str = "group"
    """The noun for one of the outcome's `labels`."""
    pls: str = "PLS"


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
    error: ClassVar[str]
    """The metric that says how far predictions lie from the truth."""
    ratio: ClassVar[str] = ""
    """The name of a linear model's exponentiated coefficient, if that has a meaning."""
    named_by: ClassVar[tuple[str, ...]]
    """The options that name the outcome's columns."""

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
    def prediction_columns(self) -> list[str]:
        """The names of the `outputs` in a table."""
        return list(self.outputs)

    @property
    def lowest(self) -> Array:
        """The lower bound of each metric."""
        return np.array([metric.lowest for metric in self.measured])

    @property
    def highest(self) -> Array:
        """The upper bound of each metric."""
        return np.array([metric.highest for metric in self.measured])

    @property
    def better(self) -> Array:
        """The sign of an improvement in each metric."""
        return np.array([metric.better for metric in self.measured])

    @property
    @abstractmethod
    def words(self) -> Words: ...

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

    @property
    @abstractmethod
    def labels(self) -> tuple[str, ...]:
        """The classes, or a few coarse groups that stand in for them in checks and in colours."""

    @abstractmethod
    def labelled(self, y: Array) -> Array:
        """Return each row's position in `labels`."""

    @abstractmethod
    def lacks(self, y: Array) -> str:
        """Return why these rows have no headline metric, such as `no event`; else nothing."""

    def members(self, y: Array) -> Array:
        """Return (classes, rows) booleans that mark each class's rows. Other kinds have none."""
        return np.zeros((0, len(y)), bool)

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

    def merits(self, metric: str, y: Array, predictions: Array) -> Array:
        """Return one metric for (candidates, rows, outputs) predictions; higher is better."""
        at = self.metrics.index(metric)
        scores = [self.scores(y, one, np.zeros(one.shape, bool))[at] for one in predictions]
        return self.better[at] * np.nan_to_num(scores, nan=self.chance)

    def separation(self, score: float) -> float:
        """Return the headline metric as a ratio of signal to noise, which is 0 at chance."""
        return NormalDist().inv_cdf(np.clip(score, 0.01, 0.999))

    @abstractmethod
    def by_luck(self, y: Array) -> dict[str, float]:
        """Return each metric of a model that knows nothing about the samples."""

    @abstractmethod
    def summary(self, y: Array) -> str:
        """Return a few words that describe the samples' outcomes."""

    @abstractmethod
    def from_table(self, table: Any) -> Array:
        """Return `y` from a table that has the columns of `observed`."""

    @abstractmethod
    def observed(self, y: Array) -> ArrayTable:
        """Return the truth as columns of a table."""

    def predicted(self, predictions: Array, verdicts: Array) -> ArrayTable:
        """Return the predictions as columns of a table, named as in `prediction_columns`."""
        return dict(zip(self.prediction_columns, predictions.T, strict=True))
