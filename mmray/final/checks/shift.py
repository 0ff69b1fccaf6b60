"""The shift of a new batch's block from the training samples, and whether it can be undone.

A batch's mean differs from the training mean by its mix of outcomes, by chance, and by any shift.
The mix moves it only along the outcome's effects, so the shift is sought in the other directions:
as one factor on all values, as a few columns of their own, and as a scatter over all columns.
"""

from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.final.checks.gauge import Gauge
from mmray.final.checks.reference import WILD, BlockReference, Terms
from mmray.preprocess.profile import Profile, medians

FEWEST_ROWS = 3
_LEVEL_Z, _COLUMN_Z, _SCATTER_TAIL = 3.6, 5.0, 4.5
_LEAST_COLUMN_SHIFT, _MOST_SCATTER, _MOST_FACTOR = 0.5, 2.0, 3.0
_MOST_SPREAD, _PROBED_ROWS = 1.6, 60
_BATCH_MARGIN = 1.5
"""Allows for the error of the training batches' spread, and of a new batch's own."""


class Shift(NamedTuple):
    """`by` is the shift of each standardised input, and `told` describes it. `reason` says why it
    cannot be undone, or is ""."""

    by: Array
    told: str
    reason: str


class _Fit(NamedTuple):
    """The batch's mean `targets`, its overall `level`, and each column's residual. `weights` turn
    the watched columns' means into the targets and the level."""

    targets: Array
    level: float
    residuals: Array
    weights: Array
    strays: Array


def find_shift(
    X: Array, batch_terms: Array, block: BlockReference, terms: Terms, gauge: Gauge
) -> Shift | None:
    """Return the shift of the raw rows `X`, or None if chance and their outcomes explain them."""
    z = gauge.summary.standard(X)
    alike = _of_one_level(block.row_levels(z), block)
    X, z, values = X[alike], z[alike], block.values(z, batch_terms)[alike]
    if len(X) < FEWEST_ROWS:
        return None
    middle, reach = medians(values), WILD / block.noise
    batch = Profile(np.clip(values, middle - reach, middle + reach))
    present = batch.gaps <= len(X) / 2
    if not present[block.watched].any():
        return None
    # A batch of scattered rows has a less certain mean.
    own = max(np.mean(batch.sd[present] ** 2), 1) * min(terms.repeats / len(X), 1)
    mix = batch_terms.mean(axis=0)
    chance = own + max(terms.variance(np.diag(end)[k], mix) for end, k in _corners(terms))
    fit = _fitted(batch.mean, present, block, terms, chance)

    used = (present & ~fit.strays)[block.watched]
    correlation = block.correlation[np.ix_(used, used)].astype(float)
    spreads = np.vecdot(fit.weights[:, used] @ correlation, fit.weights[:, used])
    scatter = _scatter(fit.residuals[block.watched][used], correlation, chance, terms.rows)
    levelled = fit.level**2 > _LEVEL_Z**2 * chance * spreads[-1] > 0
    if not (scatter or levelled or fit.strays.any()):
        return None

    error = own + terms.variance(fit.targets, mix)
    trust = scatter / (scatter + error)
    level = fit.level if scatter or levelled else 0.0
    shift = level * block.unit + np.where(fit.strays, 1, trust) * fit.residuals
    by, rows = block.spread_out(shift, X.shape[1]), X[:: -(-len(X) // _PROBED_ROWS)]

    def bias(of: Array) -> float:
        return gauge.bias(rows, -block.spread_out(of, X.shape[1]))

    factor = np.exp(level) if gauge.summary.amounts[block.positions].any() else None
    told = _described(level if levelled else 0.0, factor, scatter, int(fit.strays.sum()))
    if fit.strays.any() and bias(fit.strays * fit.residuals) > gauge.tolerance:
        named = gauge.named(block.spread_out(fit.strays * fit.residuals, X.shape[1]))
        return Shift(by, told, f"shifted or in another unit throughout the batch: {named}")

    # What a correction would leave: the error of the level, and of the mix that it assumed.
    doubts = [bias(np.sqrt(error * spreads[-1]) * block.unit)] if level else []
    if scatter:
        errors = np.sqrt((scatter + error) * spreads[:-1])
        errors = np.minimum(np.where(errors > 0, errors, np.inf), np.ptp(terms.bounds, axis=0) / 2)
        doubts += [bias(trust * e * slopes) for e, slopes in zip(errors, block.slopes, strict=True)]
        doubts.append(min(np.sqrt(trust * error) * gauge.output.noise, bias(shift) + max(doubts)))
    unlike = _unlike(block, z, batch.sd[present], scatter, factor)
    # The run's figures already bear the differences between its own batches.
    bearable = np.hypot(gauge.tolerance, _BATCH_MARGIN * terms.batch_spread)
    if np.linalg.norm(doubts) > bearable or (unlike and bias(shift) > gauge.tolerance):
        why = unlike or "which cannot be corrected safely"
        reason = f"the batch's {block.name} values {told}, {why}; most of all in {gauge.named(by)}"
        return Shift(by, told, reason)
    return Shift(by, told, "")


def _of_one_level(levels: Array, block: BlockReference) -> Array:
    """Return the rows without those whose level lies far from the batch's, as another unit's."""
    known = levels[~np.isnan(levels)]
    middle = np.sort(known)[len(known) // 2] if len(known) else 0
    return ~(np.abs(levels - middle) > WILD * block.levels[2])


def _corners(terms: Terms) -> list[tuple[Array, int]]:
    return [(end, k) for end in terms.bounds for k in range(len(end))]


def _fitted(
    means: Array, present: Array, block: BlockReference, terms: Terms, chance: float
) -> _Fit:
    """Fit the targets and the level to the means, without the columns that stray from the rest."""
    from scipy.optimize import lsq_linear

    design = np.vstack([block.clear_slopes, block.unit]).T
    low, high = np.column_stack([terms.bounds + np.array([[-1e-9], [1e-9]]), [-np.inf, np.inf]])
    strays = np.zeros(len(means), bool)
    for last in (False, False, False, True):
        used = (present & ~strays)[block.watched]
        rows = design[block.watched] * used[:, None]
        # The slight ridge gives a change to the mix before the level, where either would do.
        ridged = np.vstack([rows, np.diag(np.append(np.full(len(low) - 1, 1e-4), 1e-2))])
        observed = np.append(means[block.watched] * used, np.zeros(len(low)))
        found = lsq_linear(ridged, observed, (low, high), "bvls").x
        residuals = np.where(present, means - design @ found, 0)
        if not last:
            usual = max(chance, (np.median(np.abs(residuals[present])) / 0.6745) ** 2)
            strays = np.abs(residuals) > max(_COLUMN_Z * np.sqrt(usual), _LEAST_COLUMN_SHIFT)
    weights = np.linalg.pinv(rows, 1e-6)
    return _Fit(found[:-1], float(found[-1]), residuals, weights, strays)


def _scatter(residuals: Array, correlation: Array, chance: float, rows: int) -> float:
    """Return the variance of the columns' own shifts, or 0 if chance explains the residuals.

    The test is Laurent and Massart's (2000) bound on a weighted sum of chi-squared variables.
    """
    sizes = np.linalg.eigvalsh(correlation)
    squares = max(sizes @ sizes - sizes.sum() ** 2 / rows, len(sizes))
    bound = sizes.sum() + 2 * np.sqrt(_SCATTER_TAIL * squares) + 2 * _SCATTER_TAIL * sizes.max()
    return float(np.mean(residuals**2) - chance) if residuals @ residuals > chance * bound else 0.0


def _unlike(
    block: BlockReference, z: Array, spreads: Array, scatter: float, factor: float | None
) -> str:
    """Return how the batch differs in a way that moving its means would not mend, or ""."""
    margin = _MOST_SPREAD + 2 / np.sqrt(len(z))
    width = np.median(spreads)
    if scatter > _MOST_SCATTER**2 or not 1 / margin**2 < width < margin / np.median(block.noise):
        return "and seem to be on another scale or platform"
    if factor is not None and max(factor, 1 / factor) > _MOST_FACTOR:
        return "and seem to be in another unit"
    if Profile(block.row_levels(z)[:, None]).sd[0] > margin * block.levels[2]:
        return "and seem to come from several batches (name them in a column `Batch`)"
    return ""


def _described(level: float, factor: float | None, scatter: float, strays: int) -> str:
    parts = []
    if level and factor is not None:
        parts.append(f"are {float(f'{factor:.3g}'):g} times the training values")
    elif level:
        parts.append(
            f"lie {abs(level):.2g} {'above' if level > 0 else 'below'} the training values"
        )
    if scatter:
        parts.append(f"are shifted column by column, by about {np.sqrt(scatter):.1f} SD")
    elif strays:
        parts.append(f"are shifted in {strays:,} of the columns")
    return " and ".join(parts)
