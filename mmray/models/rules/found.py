"""Rules as arrays."""

from typing import NamedTuple

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit
from mmray.models.rules.binning import Bins


class Rules(NamedTuple):
    """Best z first. `features` and `masks` are (rules, 2), with bit b of a mask set where bin b is
    inside. A rule of one feature has it twice. `hits` of its `size` rows are of class `label`."""

    label: Array
    features: Array
    masks: Array
    size: Array
    hits: Array
    z: Array

    def hold(self, codes: Array) -> Array:
        """(rows, rules): 1 where a row meets a rule."""
        return _hold(codes, self.features, self.masks)

    @classmethod
    def plain(cls, bins: Bins) -> "Rules":
        """In the form of rules: a number's bin (mask 0), and an indicator for each level's bin."""
        inputs = [
            (j, mask)
            for j, (count, ordered) in enumerate(zip(bins.counts, bins.ordered, strict=True))
            for mask in ([0] if ordered else 1 << np.arange(count == 2, count))
        ]
        features, masks = np.array(inputs).T[:, :, None].repeat(2, axis=2)
        nothing = np.zeros(len(inputs), int)
        return cls(nothing, features, masks, nothing, nothing, nothing)


@njit(cache=True)
def _hold(codes: Array, features: Array, masks: Array) -> Array:
    holds = np.empty((len(codes), len(masks)))
    for row, own in enumerate(codes):
        for k in range(len(masks)):
            holds[row, k] = (
                masks[k, 0] >> own[features[k, 0]] & masks[k, 1] >> own[features[k, 1]] & 1
            )
    return holds
