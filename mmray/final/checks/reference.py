"""A linear model of a block's training values, against which a new batch's means are judged."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mmray.common.arrays import Array
from mmray.final.checks.mixture import Mixture, along
from mmray.final.checks.summary import FAR, middle_range
from mmray.outcomes.dataset import Dataset

_MOST_GAPS, _FILLING_STEPS = 0.3, 4
_WATCHED, _WATCHED_MARKERS = 256, 64
WILD = 5.0
"""Standardised values count as no further than this from the rest."""


@dataclass(frozen=True)
class Terms:
    """The terms of the linear model: the outcome's targets, then the batches, all centred.

    A batch's mean targets lie within `bounds`, which reach to a batch of a single class. `inverse`
    gives the error of the fitted means. A subject has `repeats` rows on average. `batch_spread` is
    the standard deviation of the bias that a training batch gave the model's test scores.
    """

    bounds: Array
    batches: tuple[str, ...]
    batch_shares: Array
    inverse: Array
    rows: int
    repeats: float
    batch_spread: float

    @classmethod
    def of(cls, train: Dataset, batches: Array, held_out: Array) -> tuple[Self, Array]:
        """Return the terms, and their (rows, terms) values in training.

        `held_out` has each row's mean test scores, or NaN if it was never tested.
        """
        targets, strata = train.outcome.targets(train.y), train.strata
        targets = targets - targets.mean(axis=0)
        means = [targets[strata == stratum].mean(axis=0) for stratum in np.unique(strata)]
        ends = np.vstack([*means, np.quantile(targets, [0.15, 0.85], axis=0)])
        names = tuple(sorted(set(batches) - {""}))
        in_batch = batches[:, None] == np.array(names, object)
        shares, rows = in_batch.mean(axis=0), len(targets)
        design = np.hstack([targets, in_batch - shares])
        inverse = np.linalg.pinv(design.T @ design, 1e-9, hermitian=True)
        repeats = 1.0 if train.groups is None else rows / len(np.unique(train.groups))
        bounds = np.array([ends.min(axis=0), ends.max(axis=0)])
        spread = _batch_spread(held_out, targets, in_batch, repeats)
        return cls(bounds, names, shares, inverse, rows, repeats, spread), design

    def of_batch(self, batch: str) -> Array:
        """Return the batch terms of a row. An unknown batch is taken as an average one."""
        known = np.array(self.batches, object) == batch
        return (known - self.batch_shares) * known.any()

    def variance(self, targets: Array, batch_terms: Array) -> float:
        """Return the variance of a fitted mean, as a share of that of one row."""
        terms = np.concatenate([targets, batch_terms])
        return self.repeats * float(1 / self.rows + terms @ self.inverse @ terms)


@dataclass(frozen=True)
class BlockReference:
    """Arrays are about the inputs at `positions`, and are in units of `noise`: each one's residual
    spread among its standardised values.

    `slopes` are the outcome's effects, and `clear_slopes` the same with chance shrunk out.
    `unit` is the rise of each input when the whole block rises by one on the log scale.
    `correlation` is that of the residuals of the `watched` inputs. `levels` holds the lowest and
    the highest overall level that a single sample may have, and the spread of such levels.
    """

    name: str
    positions: Array
    noise: Array
    slopes: Array
    clear_slopes: Array
    batch_effects: Array
    unit: Array
    watched: Array
    correlation: Array
    levels: Array
    mixture: Mixture | None = None

    @classmethod
    def of(
        cls, name: str, z: Array, inputs: Array, unit: Array, terms: Terms, design: Array
    ) -> Self | None:
        """`z` holds the standardised values of all inputs, and `inputs` marks the block's own.

        `unit` is in standard deviations. None if no input has enough values.
        """
        positions = np.flatnonzero(inputs & (np.isnan(z).mean(axis=0) <= _MOST_GAPS))
        if not len(positions):
            return None
        z, targets = z[:, positions], terms.bounds.shape[1]
        known, solver, fitted = ~np.isnan(z), terms.inverse @ design.T, np.zeros(z.shape)
        for _ in range(1 if known.all() else _FILLING_STEPS):
            effects = solver @ np.where(known, z, fitted)
            fitted = design @ effects
        freedom = max(len(z) - 1 - np.trace(solver @ design), 1)
        # Dividing by the share of known values makes a mean over those as uncertain as it is.
        residuals = np.where(known, z - fitted, 0) / known.mean(axis=0)
        noise = np.maximum(np.sqrt(np.sum(residuals**2, axis=0) / freedom), 0.1)
        effects /= noise
        slopes, chance = effects[:targets], terms.repeats * terms.inverse.diagonal()[:targets, None]
        cut = max(np.log(len(positions)), 2) * chance
        clear = slopes * np.maximum(1 - cut / np.maximum(slopes**2, 1e-300), 0)
        watched = _watched(np.abs(clear).max(axis=0))
        standard = residuals[:, watched] / noise[watched]
        correlation = (standard.T @ standard / freedom).astype(np.float32)
        unit = unit[positions] / noise
        unit = np.minimum(unit, 3 * np.median(unit))
        levels = along(z / noise, unit)
        low, high = middle_range(levels[:, None])[:, 0]
        spread = np.nanstd(np.clip(levels, low, high))
        bounds = np.array([low - FAR * spread, high + FAR * spread, spread])
        parts = slopes, clear, effects[targets:], unit, watched, correlation, bounds
        return cls(name, positions, noise, *parts)

    def with_classes(
        self, z: Array, batch_terms: Array, y: Array, needed: Array, repeats: float
    ) -> Self:
        """Return the reference with two classes' `mixture`, along the inputs that are `needed`."""
        direction = self.clear_slopes[0] * needed[self.positions]
        values, effects = self.values(z, batch_terms), batch_terms @ self.batch_effects
        return replace(self, mixture=Mixture.of(values, y, direction, repeats, effects))

    def values(self, z: Array, batch_terms: Array) -> Array:
        """Return the block's part of standardised rows, without the effects of known batches."""
        return z[:, self.positions] / self.noise - batch_terms @ self.batch_effects

    def row_levels(self, z: Array) -> Array:
        """Return each row's overall level: the log of the factor by which all its values differ."""
        return along(z[:, self.positions] / self.noise, self.unit)

    def spread_out(self, values: Array, inputs: int) -> Array:
        """Return `values`, which are in units of `noise`, as standardised ones of all inputs."""
        found = np.zeros((*values.shape[:-1], inputs))
        found[..., self.positions] = values * self.noise
        return found


def _batch_spread(scores: Array, targets: Array, in_batch: Array, repeats: float) -> float:
    """Return the standard deviation that batches add to scores, by analysis of variance."""
    tested = ~np.isnan(scores).any(axis=1)
    scores, fits = scores[tested], []
    for terms in (targets[tested], np.hstack([targets, in_batch])[tested]):
        design = np.column_stack([np.ones(len(scores)), terms])
        effects, _, rank, _ = np.linalg.lstsq(design, scores)
        fits.append([np.mean((scores - design @ effects) ** 2), rank])
    (without, fewer), (within, rank) = fits
    by_chance = repeats * within * (rank - fewer) / max(len(scores) - rank, 1)
    return float(np.sqrt(max(without - within - by_chance, 0)))


def _watched(strength: Array) -> Array:
    """Return the strongest markers and an even sample of the rest."""
    markers = np.argsort(-strength, kind="stable")[:_WATCHED_MARKERS]
    spaced = np.linspace(0, len(strength) - 1, min(len(strength), _WATCHED)).round().astype(int)
    return np.union1d(markers[strength[markers] > 0], spaced)
