"""Matching of a model's inputs to the columns of new tables: by name, and never by position."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from mmray.cohorts.descriptions import LEVELS
from mmray.cohorts.table import GIVEN_NAME, Table
from mmray.common.arrays import Array, Columns
from mmray.common.errors import InputError
from mmray.common.names import counted, fold, listed

_MASS_ERROR, _TIME_ERROR = 0.005, 0.01  # In Da, and as a share of the retention time
_OTHER_TEXT, _CLEAR, _ANOTHER_FEATURE = 4.0, 0.5, 900.0


class Matches(NamedTuple):
    """Each input's table and column, or -1. `twins` are the sets of inputs that share a name and
    that no annotation tells apart."""

    holders: Array
    positions: Array
    twins: list[Array]


def matched(
    tables: Sequence[Table], columns: Columns, facts: Mapping[str, Array], needed: Array
) -> Matches:
    """Find the inputs, each in the table that has most of its block. Refuse if a `needed` one
    is in none. `facts` are the inputs' descriptions."""
    found = np.array([_by_name(table, columns) for table in tables])
    twins = [_among_namesakes(t, columns, facts, own) for t, own in zip(tables, found, strict=True)]
    if (lacking := columns.names[(found < 0).all(axis=0) & needed]).size:
        spare = {name for table in tables for name in table.names} - set(columns.names)
        near = get_close_matches(lacking[0], spare, n=1)
        raise InputError(
            f"The model needs {counted(len(lacking), 'column')} not in "
            f"{' or '.join(table.source for table in tables)}: {listed(lacking)}. "
            + (f"Did you mean {near[0]!r}? " if near else "")
            + "For one that was not measured, add an empty column."
        )
    shares = np.zeros(found.shape)
    for block in set(columns.blocks):
        own = columns.blocks == block
        shares[:, own] = (found[:, own] >= 0).sum(axis=1, keepdims=True)
    holders = np.where(found >= 0, shares, -1).argmax(axis=0)
    positions = found[holders, np.arange(len(columns))]
    used = [own for at, sets in enumerate(twins) for own in sets if holders[own[0]] == at]
    return Matches(np.where(positions < 0, -1, holders), positions, used)


def assigned(costs: Array, margin: float) -> tuple[Array, Array]:
    """Return the cheapest column for each row of `costs`, or -1, and the rows whose column could
    be changed or exchanged at a cost of less than `margin`."""
    from scipy.optimize import linear_sum_assignment

    square = np.pad(costs, [(0, max(costs.shape) - size) for size in costs.shape])
    chosen = linear_sum_assignment(square)[1]
    moved = square[:, chosen] - square[:, chosen].diagonal()[:, None]
    close = (moved + moved.T < margin) & ~np.eye(len(square), dtype=bool)
    rows, count = costs.shape
    return np.where(chosen < count, chosen, -1)[:rows], close.any(axis=1)[:rows]


def _by_name(table: Table, columns: Columns) -> Array:
    found = np.full(len(columns), -1)
    for at, (name, block) in enumerate(zip(columns.names, columns.blocks, strict=True)):
        column = table.find(name)
        column = table.find(name.removesuffix(f" ({block})")) if column is None else column
        found[at] = -1 if column is None else column
    if (found < 0).any():
        spelt = [fold(_spelt_by_r(name)) for name in columns.names]
        counts, taken = Counter(spelt), set(found)
        for at in np.flatnonzero(found < 0).tolist():
            column = table.find(spelt[at])
            if column is not None and column not in taken and counts[spelt[at]] == 1:
                found[at] = column
    return found


def _spelt_by_r(name: str) -> str:
    """Return a header as R's `read.csv` leaves it: `2-Oxoglutarate` gives `X2.Oxoglutarate`."""
    return re.sub(r"[^\w.]", ".", name if name[:1].isalpha() else f"X{name}")


def _among_namesakes(
    table: Table, columns: Columns, facts: Mapping[str, Array], found: Array
) -> list[Array]:
    """Correct `found` where the table repeats a name, and return the inputs left in doubt."""
    if GIVEN_NAME not in facts:
        return []
    described = table.described(np.arange(len(table.headers)))
    candidates, inputs, twins = defaultdict(list), defaultdict(list), []
    for at, name in enumerate(described[GIVEN_NAME]):
        candidates[fold(name)].append(at)
    for at, (name, block) in enumerate(zip(facts[GIVEN_NAME], columns.blocks, strict=True)):
        inputs[fold(name), block].append(at)
    for (name, _), positions in inputs.items():
        if not name or not (theirs := candidates[name]) or len(theirs) + len(positions) == 2:
            continue
        own = np.array(positions)
        if all(at >= 0 for at in found[own]) and _named_apart(table, found[own], theirs):
            continue
        costs = _distances({key: facts[key][own] for key in facts}, described.iloc[theirs])
        chosen, unsure = assigned(costs, _CLEAR)
        known = (chosen >= 0) & (costs[np.arange(len(own)), chosen] < _ANOTHER_FEATURE)
        found[own] = np.where(known, np.array(theirs)[chosen], -1)
        if (known & unsure).any():
            twins.append(own[known & unsure])
    return twins


def _named_apart(table: Table, columns: Array, namesakes: list[int]) -> bool:
    """Return whether the file itself gives each of the columns a header that no other has."""
    headers = [table.headers[at] for at in {*columns.tolist(), *namesakes}]
    return len(set(headers)) == len(headers)


def _distances(own: Mapping[str, Array], theirs: pd.DataFrame) -> Array:
    """Return (inputs, candidates) squared distances, over the annotations that both have."""
    costs = np.zeros((len(own[GIVEN_NAME]), len(theirs)))
    for name in sorted(own.keys() & set(theirs.columns) - {GIVEN_NAME, *LEVELS}):
        ours = own[name][:, None]
        if ours.dtype == object:
            other = theirs[name].fillna("").to_numpy(object)
            costs += _OTHER_TEXT * ((ours != other) & (ours != "") & (other != ""))
        else:
            error = _MASS_ERROR if name == "mz" else _TIME_ERROR * (abs(ours) + 1)
            costs += np.nan_to_num(((ours - theirs[name].to_numpy(float)) / error) ** 2)
    return costs
