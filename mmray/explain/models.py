"""SHAP values of one fitted model on its own columns, by the quickest method that suits it."""

from collections.abc import Iterator

import numpy as np

from mmray.common.arrays import Array
from mmray.explain.scores import Scores, ScoreScale, additive_scale, plain_scale
from mmray.explain.trees import tree_scores
from mmray.models.model import Model
from mmray.models.networks.estimators import Network
from mmray.stats.arrays import ratio
from mmray.stats.shapley import BLOCK, Function, Reader, shapley_values

NARROW = 128
"""Up to so many columns, paths start at every background row."""
MOST_STEPS = 500
_TOLERANCE = 1e-4
"""shap's trees, and some users' models, work in single precision."""


def model_scores(model: Model, X: Array, background: Array, categorical: Array) -> Scores:
    """Return the values of the first method that gives the model's predictions back."""
    predictions = model.predictions(X)
    plain = plain_scale(model.kind, predictions.shape[1])
    expected = plain.scores(predictions)
    spread = np.ptp(plain.scores(model.predictions(background)))
    for found in _candidates(model, X, background, categorical, plain):
        implied = found.link(found.totals)
        if implied.shape == predictions.shape:
            misses = np.abs(plain.scores(implied) - expected)
            if (misses <= _TOLERANCE * (spread + np.abs(expected) / 10)).all():
                return found
    raise ValueError("The model gives other predictions each time, so it cannot be explained.")


def _candidates(
    model: Model, X: Array, background: Array, categorical: Array, plain: ScoreScale
) -> Iterator[Scores]:
    outputs = model.predictions(background[:1]).shape[1]
    additive = additive_scale(model.kind, outputs)

    def scores(rows: Array) -> Array:
        return additive.scores(model.predictions(rows))

    if isinstance(model, Network):
        yield _of_network(model, X, background, plain)
    if not getattr(model, "blind_", False):
        yield from tree_scores(model, X, background, plain)
    if not model.reads_categories and _is_linear(scores, background):
        mean = background.mean(axis=0)
        slopes = _slopes(scores, mean, background.std(axis=0))
        yield Scores((X - mean)[..., None] * slopes, scores(mean[None])[0], additive.link)
    if len(categorical) <= NARROW:
        yield _by_paths(model, X, background, np.arange(len(categorical)), plain)
    elif 0 < len(used := np.flatnonzero(model.importance())) <= NARROW:
        yield _by_paths(model, X, background, used, plain)
    middle = np.floor(np.median(background, axis=0))
    centre = np.where(categorical & model.reads_categories, middle, background.mean(axis=0))
    steps = background.std(axis=0) * (not model.reads_categories)
    yield Scores(*_from_centre(scores, X, centre, steps), additive.link)


def _of_network(model: Network, X: Array, background: Array, plain: ScoreScale) -> Scores:
    """Expected gradients add up only roughly, so the rest is shared out by the values' sizes."""
    base = plain.scores(model.predictions(background)).mean(axis=0)
    classes = [1] if len(base) == 1 else range(len(base))
    values = np.dstack([model.shap_values(X, np.full(len(X), k), background) for k in classes])
    rest = plain.scores(model.predictions(X)) - base - values.sum(axis=1)
    shares = ratio(abs(values), abs(values).sum(axis=1, keepdims=True), 1 / X.shape[1])
    return Scores(values + rest[:, None] * shares, base, plain.link)


def _is_linear(scores: Function, rows: Array) -> bool:
    """Return whether the score halfway between two rows is always halfway between theirs."""
    ends, others = scores(rows), np.roll(rows, 1, axis=0)
    halfway = (ends + np.roll(ends, 1, axis=0)) / 2
    return bool(np.allclose(scores((rows + others) / 2), halfway, rtol=0, atol=1e-6 * np.ptp(ends)))


def _slopes(scores: Function, centre: Array, spreads: Array) -> Array:
    """Return (columns, scores) slopes at `centre`, over a tenth of each column's spread."""
    steps, size, moved = spreads / 10, BLOCK // len(centre) + 1, []
    for first in range(0, len(centre), size):
        count = min(size, len(centre) - first)
        moved.append(scores(centre + steps * np.eye(count, len(centre), first)))
    return ratio(np.vstack(moved) - scores(centre[None]), steps[:, None], 0.0)


def _by_paths(model: Model, X: Array, background: Array, used: Array, plain: ScoreScale) -> Scores:
    """Sample paths over the `used` columns. Another column keeps one background row's value."""

    def scores(rows: Array) -> Array:
        found = []
        for block in np.array_split(rows, len(rows) * X.shape[1] // BLOCK + 1):
            whole = np.tile(background[0], (len(block), 1))
            whole[:, used] = block
            found.append(plain.scores(model.predictions(whole)))
        return np.vstack(found)

    reader = Reader(scores, used, X[:, used], background[:, used])
    paths = len(background) * max(NARROW * 16 // (len(used) * len(background)), 1)
    return Scores(
        *shapley_values([reader], X.shape[1], paths, np.random.default_rng(0)), plain.link
    )


def _from_centre(scores: Function, X: Array, centre: Array, spreads: Array) -> tuple[Array, Array]:
    """Return the values and the base against one average row, from one path and its reverse. That
    is exact for effects of single columns and of pairs.

    Past `MOST_STEPS` columns, several are swapped at a step. Each then gets its linear part, and
    an equal share of the rest.
    """
    rng, slopes = np.random.default_rng(0), _slopes(scores, centre, spreads)
    step_of = rng.permutation(len(centre)) % MOST_STEPS
    reader = Reader(lambda rows: scores(rows) - (rows - centre) @ slopes, step_of, X, centre[None])
    rests, base = shapley_values([reader], MOST_STEPS, 2, rng)
    shared = rests[:, step_of] / np.bincount(step_of)[step_of, None]
    return (X - centre)[..., None] * slopes + shared, base
