"""A cohort as it was read: samples, their labels and named blocks of features."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from mmray.common.findings import Finding


@dataclass(frozen=True)
class Block:
    """Features measured together, with the cohort's index.

    Columns are float64 (NaN is missing, 0 is below detection) or pandas categoricals of text.
    `logged` says whether they are logarithms already, as the study says or else the values.
    `zeros_are_gaps` says that zeros among those logarithms were read as missing.
    `descriptions` is indexed like the columns of `features`, and has those of
    `descriptions.STANDARD` that the files give.
    """

    kind: Literal["clinical", "metabolomics"]
    features: pd.DataFrame
    logged: bool | None = None
    zeros_are_gaps: bool = False
    descriptions: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True)
class Cohort:
    """Every frame is indexed by the sample id, as text and sorted, so row order changes nothing.

    `samples` has the text column `label`, and `group` and `batch` where the study names them.
    With an `outcome` it has `value`, or `time` and `event`, and `label` is a coarse stand-in.
    Blocks are sorted by name and feature names are distinct across them. `annotations` holds the
    columns that are not features, typed as a block's. `set_aside` has the columns `id` and
    `reason`. `splits` has `split`, `id` and `role` where the study gives its own. `inputs` maps
    each file's name to its SHA-256.
    """

    name: str
    samples: pd.DataFrame
    blocks: dict[str, Block]
    annotations: pd.DataFrame
    set_aside: pd.DataFrame
    splits: pd.DataFrame | None = None
    findings: list[Finding] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)
