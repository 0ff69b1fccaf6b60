"""The metrics of classes with samples compared only inside a batch, so that it earns nothing."""

import numpy as np

from mmray.common.arrays import Array, contrasted


def balanced_weights(y: Array, weights: Array, levels: Array) -> Array:
    """Return (draws, rows) weights under which a level says nothing about the class.

    A row counts by the share of the other classes in its level (overlap weights: Li, Morgan and
    Zaslavsky 2018), so a level of one class counts for nothing. Each class keeps its total.
    """
    classes = y.max() + 1
    in_level = _totals(weights, levels)
    others = in_level - _totals(weights, levels * classes + y)
    overlap = weights * others / np.maximum(in_level, 1e-12)
    return overlap * _totals(weights, y) / np.maximum(_totals(overlap, y), 1e-12)


def within_aucs(y: Array, probabilities: Array, weights: Array, levels: Array) -> Array:
    """Return (draws, classes) AUCs of each class against the rest, over pairs that share a level.

    A level's pairs count by one over its size, as in van Elteren's test. Without a pair, NaN.
    """
    rows, per_pair = len(y), weights / np.maximum(_totals(weights, levels), 1e-12)
    aucs = np.full((len(weights), probabilities.shape[1]), np.nan)
    for k, scores in enumerate(probabilities.T):
        places = levels * rows + np.unique(scores, return_inverse=True)[1]
        cases, rest = np.flatnonzero(y == k), np.flatnonzero(y != k)
        rest = rest[np.argsort(places[rest])]
        summed = np.pad(np.cumsum(weights[:, rest], axis=1), [(0, 0), (1, 0)])
        edges = levels[cases] * rows, places[cases], places[cases] + 1, (levels[cases] + 1) * rows
        start, below, tied, end = (summed[:, places[rest].searchsorted(at)] for at in edges)
        won = np.sum(per_pair[:, cases] * ((below + tied) / 2 - start), axis=1)
        pairs = np.sum(per_pair[:, cases] * (end - start), axis=1)
        np.divide(won, pairs, out=aucs[:, k], where=pairs > 1e-9)
    return aucs


def overall_auc(aucs: Array) -> Array:
    """Return the case's AUC of (draws, classes), or the mean of those that are defined."""
    aucs = aucs[:, contrasted(aucs.shape[1])]
    with np.errstate(invalid="ignore"):
        return np.nansum(aucs, axis=1) / np.sum(~np.isnan(aucs), axis=1)


def _totals(weights: Array, codes: Array) -> Array:
    """Return (draws, rows): the total weight of the rows that share each row's code."""
    distinct, own = np.unique(codes, return_inverse=True)
    return (weights @ (own[:, None] == np.arange(len(distinct))))[:, own]
