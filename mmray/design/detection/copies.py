"""Features that are a continuous outcome, or the time of follow-up, in another unit."""

import numpy as np

from mmray.cohorts.cohort import Cohort
from mmray.common.names import fold
from mmray.stats.arrays import ranks, standardised
from mmray.study.cohort import CohortSpec

_SAME_ORDER, _WORTH_A_LOOK = 0.99, 0.3
_FEWEST_VALUES = 10


def outcome_copies(cohort: Cohort, spec: CohortSpec) -> list[str]:
    """Return the features that put the samples in the outcome's own order, but for those that the
    study names."""
    if not spec.outcome:
        return []
    target = cohort.samples["value" if spec.outcome.value else "time"]
    own, found = standardised(ranks(target.to_numpy()[:, None]))[:, 0], []
    for key, block in cohort.blocks.items():
        numbers = block.features.select_dtypes("number")
        rough = own @ standardised(ranks(numbers.to_numpy(float))) / len(own)
        near = numbers.loc[:, np.abs(rough) > _WORTH_A_LOOK]
        exact = near.corrwith(target, method="spearman", min_periods=_FEWEST_VALUES).abs()
        named = {fold(span.first) for span in spec.blocks[key].columns}
        found += [name for name in exact.index[exact >= _SAME_ORDER] if fold(name) not in named]
    return found
