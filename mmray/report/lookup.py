"""The data with which the page shows any one feature: its values, effects, ranks and gaps."""

from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

from mmray.common.arrays import Array
from mmray.report.amounts import amounts
from mmray.report.differing import differing, effect_title, effects, ratio_columns, size_columns
from mmray.report.encoding import packed
from mmray.report.exhibits.one_feature import one_feature_specs
from mmray.report.task import CONSENSUS, TaskView
from mmray.report.thinning import some_samples
from mmray.stats.arrays import known_quartiles, ratio
from mmray.stats.descriptive import column_aucs

LOOKUP_BYTES = 2_000_000
"""The room for values and effects in a page. Past it, values are rounded more, and then fewer
samples are held."""
_BYTES_OF_AN_EFFECT = 40
_FEWEST_SAMPLES, _MOST_EFFECTS, _MOST_RANKS, _MOST_SETS, _DIGITS = 60, 40_000, 100_000, 6, 5
_NOT_DESCRIPTIONS = ["kind", "categorical", "missing_share"]


def lookup(task: TaskView, budget: int) -> dict[str, Any] | None:
    """Return what `assets/lookup.js` reads, in about `budget` bytes."""
    if "feature_list" not in task or "samples" not in task:
        return None
    values, zeros, as_log2 = _values(task)
    if values.empty:
        return None
    names, X = values.columns, values.to_numpy()
    own_effects = _effects(task, names)
    budget = max(budget - _BYTES_OF_AN_EFFECT * len(own_effects), budget // 2)
    rows, note = some_samples(task, max(budget // len(names), _FEWEST_SAMPLES))
    kind = np.dtype("<u2" if 2 * X.size <= budget else "u1")
    low = np.fmin.reduce(X)
    step = (np.fmax.reduce(X) - low) / (np.iinfo(kind).max - 1)
    codes = np.nan_to_num(1 + np.rint(ratio(X[rows] - low, step, 0.0))) * ~np.isnan(X[rows])
    features = _described(task, names).assign(log=as_log2, zeros=zeros.any(axis=0))
    samples = task["samples"].filter(["id", "label", "value", "time", "event"]).iloc[rows]
    return {
        "features": packed(features),
        "scales": packed(pd.DataFrame({"low": low, "step": step}), 8),
        "samples": packed(samples.rename(columns={"value": "outcome"})),
        "codes": b64encode(codes.T.astype(kind).tobytes()).decode(),
        "bytes": kind.itemsize,
        "groups": packed(_by_label(task, X, zeros, as_log2)),
        "effects": packed(own_effects, _DIGITS),
        "ranks": _ranks(task, names),
        "figures": one_feature_specs(task),
        "cases": task.outcome.contrasts,
        "note": _note(task, kind.itemsize) + note,
    }


def _values(task: TaskView) -> tuple[pd.DataFrame, Array, Array]:
    """Return the numeric features, where they are zero, and which columns were turned to log2."""
    own = task.once(amounts)
    listed = task["feature_list"].query("not categorical")
    others = listed["feature"][
        (listed["kind"] == "clinical") | listed["feature"].isin(task.covariates)
    ]
    values = pd.concat([own.values, task.values[others].reset_index(drop=True)], axis=1)
    zeros = ~own.detected & own.values.notna().to_numpy(bool)
    added = (0, len(others))
    return values.astype(float), np.pad(zeros, [(0, 0), added]), np.pad(~own.logged, added)


def _described(task: TaskView, names: pd.Index) -> pd.DataFrame:
    """Return each feature's ids and sets, its verdict, and its `place` among the findings."""
    table = task["feature_list"].drop(columns=_NOT_DESCRIPTIONS).set_index("feature").reindex(names)
    if "given_name" in table:
        table["given_name"] = table["given_name"].mask(table["given_name"] == names)
    if "set_matches" in task:
        table["compound"] = task["set_matches"].groupby("feature")["compound"].first()
    if "set_members" in task:
        members = task["set_members"].groupby("feature").head(_MOST_SETS)
        titles = ("; " + members["set"]).astype(object)  # Their sum is far quicker than a join.
        table["sets"] = titles.groupby(members["feature"]).sum().str.removeprefix("; ")
    if "effects" in task:
        found = task.once(differing)
        table = table.join(found[["verdict", "relied_on"]].assign(place=np.arange(len(found))))
    return table.rename_axis("feature").reset_index()


def _by_label(task: TaskView, X: Array, zeros: Array, as_log2: Array) -> pd.DataFrame:
    """Return a row for each feature and label, with the counts of gaps and the median."""
    members = np.array([task["samples"]["label"] == label for label in task.classes])
    aucs = column_aucs(X, members) if task.outcome.kind == "classes" else None
    parts = []
    for place, (label, own) in enumerate(zip(task.classes, members, strict=True)):
        median = known_quartiles(X[own])[1]
        part = {"at": np.arange(X.shape[1]), "label": label, "samples": own.sum()}
        part |= {"missing": np.isnan(X[own]).sum(axis=0), "zero": zeros[own].sum(axis=0)}
        part["median"] = np.exp2(median, where=as_log2, out=median)
        if aucs is not None and label in task.outcome.contrasts:
            part[task.headline] = aucs[place]
        parts.append(pd.DataFrame(part))
    return pd.concat(parts)


def _effects(task: TaskView, names: pd.Index) -> pd.DataFrame:
    """Return the rows of `effects`. Of too many, the least clear pairs of classes are left out."""
    if "effects" not in task:
        return pd.DataFrame({"at": []})
    table = task.once(effects)
    if len(table) > _MOST_EFFECTS:
        place = table.groupby(["feature", "adjustment"])["p_value"].rank(
            "first", na_option="bottom"
        )
        kept = max(_MOST_EFFECTS // (len(names) * table["adjustment"].nunique()), 1)
        table = table[(place <= kept) | table["estimate"].isna()]
    columns = ["contrast", "adjustment", *size_columns(task), *ratio_columns(table)[:1]]
    columns += ["estimate_per_sd", "p_value", "q_value", "proportional_p_value"]
    shown = table.filter(dict.fromkeys(columns))
    return shown.assign(at=names.get_indexer(table["feature"]))


def _ranks(task: TaskView, names: pd.Index) -> list[dict[str, Any]]:
    """Return each ranking's title, length and the place of every feature, or 0 if it has none."""
    if "features" not in task:
        return []
    table = task["features"].dropna(subset="rank_product")
    table = table[table["model"].isin([*task.study["models"], CONSENSUS])]
    rankings = [rows for _, rows in table.groupby(["modality", "model"], sort=False)]
    rankings.sort(key=lambda rows: (-rows.iloc[0].eq(CONSENSUS).sum(), -len(rows)))
    return [
        {
            "modality": rows["modality"].iloc[0],
            "model": task.title(rows["model"].iloc[0]),
            "of": len(rows),
            "places": (pd.Index(rows["feature"]).get_indexer(names) + 1).tolist(),
        }
        for rows in rankings[: max(_MOST_RANKS // len(names), 1)]
    ]


def _note(task: TaskView, precision: int) -> str:
    note = (
        "Values are after the study's normalisation, if any. A zero is drawn hollow, at a fifth of "
        "the least amount."
    )
    if task.outcome.kind == "classes":
        note += (
            " The ROC curve and its AUC call high values cases, so a lower metabolite lies below "
            "the diagonal. They come from all samples, without adjustment."
        )
    if task.outcome.kind == "survival":
        note += " The hazard ratio is per standard deviation, and the curves are not adjusted."
    elif "effects" in task:
        note += f" The estimate is the {effect_title(task, 'sentence')}."
    return note + " Drawn values are rounded to 255 levels." * (precision == 1)
