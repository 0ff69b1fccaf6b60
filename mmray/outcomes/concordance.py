"""The pairs behind Harrell's and Uno's C, for many weightings of the rows at once."""

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit


def concordant_pairs(time: Array, event: Array, risk: Array, weights: Array) -> tuple[Array, Array]:
    """Return two (draws, rows) arrays. For each row with an event, they hold the weight of its
    pairs with rows that outlast it and have a lower risk (a tie counts half), and of all such
    pairs. A row that is censored at the time of an event outlasts it."""
    latest_first = np.lexsort((event, -time))
    places = np.unique(risk, return_inverse=True)[1] + 1
    ordered, pairs = _counted(latest_first, time.copy(), event, places, weights.T.copy())
    return ordered.T * weights, pairs.T * weights


@njit(cache=True)
def _counted(
    order: Array, time: Array, event: Array, places: Array, weights: Array
) -> tuple[Array, Array]:
    """Walk back in time, with a Fenwick tree of the weights of the later rows by their risk."""
    rows, draws = weights.shape
    ordered, pairs = np.zeros((rows, draws)), np.zeros((rows, draws))
    tree, later, entered = np.zeros((rows + 1, draws)), np.zeros(draws), 0
    for i in order:
        if not event[i]:
            continue
        while time[order[entered]] > time[i] or not event[order[entered]]:
            j, entered = order[entered], entered + 1
            later += weights[j]
            node = places[j]
            while node <= rows:
                for draw in range(draws):
                    tree[node, draw] += weights[j, draw]
                node += node & -node
        pairs[i] = later
        for node in (places[i] - 1, places[i]):
            while node:
                for draw in range(draws):
                    ordered[i, draw] += tree[node, draw] / 2
                node -= node & -node
    return ordered, pairs
