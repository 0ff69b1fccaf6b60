"""The parts of a cohort that can show its design: spare columns, codes and the samples' values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mmray.cohorts.cohort import Block, Cohort
from mmray.common.arrays import Array
from mmray.common.names import file_stem, fold
from mmray.design.detection.words import is_technical, technical_part
from mmray.design.targets import Target, task_targets
from mmray.outcomes.outcome import Outcome
from mmray.stats.arrays import indicators, numbered
from mmray.stats.likeness import profiles, well_measured
from mmray.study.cohort import CohortSpec, Span

_MOST_CODES = 10
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](?:\d\d?|[A-Za-z]{3})[-/. ](?:\d{4}|\d\d\b)"


@dataclass(frozen=True, eq=False)
class Column:
    """A column that may describe the design. `block` is the block that holds it, if any, and
    `listed` says that the study names it there."""

    name: str
    values: pd.Series
    block: Block | None = None
    listed: bool = False
    ignored: bool = False

    @cached_property
    def codes(self) -> Array:
        """Each row's position in `levels`, or -1 for a blank."""
        return pd.factorize(self.values, sort=True)[0]

    @cached_property
    def levels(self) -> list[str]:
        found = pd.factorize(self.values, sort=True)[1]
        return [f"{level:.15g}" if isinstance(level, float) else str(level) for level in found]

    @cached_property
    def days(self) -> Array | None:
        """The column's dates as days, if it holds dates."""
        text = pd.Series(self.levels, dtype=str)
        if self.values.dtype.kind == "f" or not text.str.match(_DATE).mean() > 0.9:
            return None
        first, second = text.str.extract(r"^(\d+)\D(\d+)").astype(float).max()
        dates = pd.to_datetime(
            text, format="mixed", dayfirst=first < 32 and second <= 12, errors="coerce", utc=True
        )
        if dates.isna().mean() > 0.1:
            return None
        days = (dates - dates.min()).dt.total_seconds().to_numpy() / 86_400
        return np.append(days, np.nan)[self.codes]

    @property
    def numbers(self) -> Array | None:
        return self.values.to_numpy(float) if self.values.dtype.kind == "f" else self.days


@dataclass(frozen=True)
class Clues:
    """The views of a cohort that the searches for groups and technical factors share."""

    cohort: Cohort
    spec: CohortSpec

    @cached_property
    def classes(self) -> Array:
        """Each row's class, or the coarse group that stands in for one."""
        if not self.spec.outcome:
            return numbered(self.cohort.samples["label"].to_numpy(str), 0)
        return coarse_classes(self._target.outcome, self._target.y)

    @cached_property
    def targets(self) -> Array:
        """The outcome as (rows, contrasts) numbers."""
        if not self.spec.outcome:
            return indicators(self.classes)
        return self._target.outcome.targets(self._target.y)

    @cached_property
    def _target(self) -> Target:
        """The one task of a continuous or a survival outcome."""
        (target,) = task_targets(self.cohort, self.spec)
        return target

    @cached_property
    def columns(self) -> list[Column]:
        """The spare columns, and those of the blocks that look like codes. All of them vary."""
        spare, ignored = self.cohort.annotations, _spanned(self.spec.ignore, self.cohort)
        found = [Column(name, spare[name], ignored=fold(name) in ignored) for name in spare]
        for key, block in self.cohort.blocks.items():
            spans = [span for span in self.spec.blocks[key].columns if span.last is None]
            listed = {fold(span.first) for span in spans}
            found += [
                Column(name, block.features[name], block, fold(name) in listed)
                for name in _codes(block)
                if block.kind == "clinical" or fold(name) not in listed
            ]
        return [column for column in found if len(np.unique(column.codes)) > 1]

    @cached_property
    def id_tokens(self) -> list[list[str]]:
        """The runs of digits and of letters in each id."""
        ids = self.cohort.samples.index
        return [[fold(token) for token in _TOKEN.findall(file_stem(id))] for id in ids]

    @cached_property
    def order(self) -> Array:
        """The rows in the order of their ids, with `S2` before `S10`."""
        keys = [[token.zfill(12) for token in own] for own in self.id_tokens]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__))

    @cached_property
    def in_ids(self) -> list[Column]:
        """The plate or date that the ids spell, as `Plate2_A01` and `20240304_S1` do."""
        ids = self.cohort.samples.index
        parts = pd.Series([technical_part(id) for id in ids], ids, dtype="category")
        if parts.isna().any() or not 1 < parts.nunique() <= len(ids) / 5:
            return []
        word = re.sub(r"[\d _-].*", "", parts.iloc[0]) or "Date"
        return [Column(f"{word} in the ids", parts)]

    @cached_property
    def measured(self) -> Array:
        """The metabolites' values without the codes, or else the clinical numbers."""
        blocks = list(self.cohort.blocks.values())
        codes = [column.name for column in self.columns if column.block is not None]
        parts = [b.features.drop(columns=codes, errors="ignore") for b in blocks]
        omics = [part for part, b in zip(parts, blocks, strict=True) if b.kind == "metabolomics"]
        return np.hstack([part.select_dtypes(float).to_numpy(float) for part in omics or parts])

    @cached_property
    def profiles(self) -> Array:
        return profiles(well_measured(self.measured, 1000))


def coarse_classes(outcome: Outcome, y: Array) -> Array:
    """Return the outcome's strata, or its halves if it has one only, as when everyone has died."""
    if (strata := outcome.strata(y)).any():
        return strata
    targets = outcome.targets(y)[:, 0]
    return numbered(targets > np.median(targets), 0)


def _codes(block: Block) -> Iterator[str]:
    """Yield the columns that have a technical name, or whole numbers or words that repeat."""
    features = block.features
    if block.kind == "clinical":
        yield from features.columns
        return
    head = features.iloc[:20].to_numpy(float)
    whole = features.columns[(np.nan_to_num(head) % 1 == 0).all(axis=0)]
    yield from filter(is_technical, whole)
    ordered = np.sort(features[whole].to_numpy(float), axis=0)
    # Amounts repeat only their least value, which stands for those below detection.
    rest = (ordered > ordered[:1]).sum(axis=0)
    distinct = (np.diff(ordered, axis=0) > 0).sum(axis=0)
    # Among fractions, whole numbers stand out as codes even if only some repeat.
    share = 0.95 if len(whole) <= _MOST_CODES else 0.65
    repeating = whole[(distinct <= share * rest) & (np.nan_to_num(ordered) % 1 == 0).all(axis=0)]
    if len(repeating) <= min(_MOST_CODES, features.shape[1] / 3):  # More are counts or flags.
        yield from (name for name in repeating if not is_technical(name))


def _spanned(spans: list[Span], cohort: Cohort) -> set[str]:
    """Return the folded names of the spare columns that `spans` cover."""
    names, found = [fold(name) for name in cohort.annotations.columns], set()
    for span in spans:
        ends = [fold(span.first), fold(span.last or span.first)]
        if set(ends) <= set(names):
            found.update(names[names.index(ends[0]) : names.index(ends[1]) + 1])
    return found
