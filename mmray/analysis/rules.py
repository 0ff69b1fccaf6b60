"""The rules of every split, counted over splits, and the rule models side by side.

Cut points move a little from split to split, so a rule is known by its class, its features and the
quantile bins or levels that it covers. A frequency is a share of the fits that succeeded.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun
from mmray.common.findings import Finding
from mmray.models.rules.wording import named_rules
from mmray.stats.stability import pair_jaccards

MAPPED_PAIRS = 10
_IDENTITY = ["class", "feature_1", "feature_2", "covers_1", "covers_2"]
_PAIR = ["feature_1", "feature_2"]


# Every split's own rules can come to a million rows. They stay in the store.
@analysis(
    gives=["rules", "rule_summary", "rule_features", "rule_ranges", "rule_pairs", "rule_maps"],
    needs=["permutation", "scores"],
    replaces=["rule_list", "rule_conditions"],
    kinds=["classes"],
)
def tables(
    run: TaskRun, permutation: pd.DataFrame, scores: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    parts = defaultdict(list)
    findings: list[Any] = []
    for (modality, model), results in run.by_model().items():
        fits = [cell.tables for result in results for cell in result.ok]
        if not fits or "rule_fits" not in fits[0]:
            continue
        sizes, rules = _stacked(fits, "rule_fits"), _rules(fits)
        used = _features_used(fits, rules, mined="rule_list" in set().union(*fits))
        chosen = rules.groupby(_IDENTITY).ngroup() if len(rules) else used["feature"]
        means = _scores(permutation, scores, modality, model, run.outcome.headline)
        summary = means | _sizes(sizes) | _stability(chosen, len(fits))
        counted = {"rule_features": _frequency(used, ["feature"], len(fits))}
        counted |= _rule_tables(rules, len(fits)) if len(rules) else {}
        for name, table in ({"rule_summary": pd.DataFrame([summary])} | counted).items():
            lead = pd.DataFrame({"modality": modality, "model": model}, table.index)
            parts[name].append(pd.concat([lead, table], axis=1))
        findings += _findings(f"{model} on {modality}", sizes)
    empty = pd.DataFrame(columns=["modality", "model", "class", "rule", *_PAIR, "frequency"])
    joined = {name: pd.concat(found, ignore_index=True) for name, found in parts.items()}
    return {"rules": empty} | joined | {"findings": pd.DataFrame(findings, columns=Finding._fields)}


def _stacked(fits: list[dict[str, Any]], name: str) -> pd.DataFrame:
    """One table of every fit, indexed by the fit's number."""
    found = {fit: pd.DataFrame(own[name]) for fit, own in enumerate(fits) if name in own}
    return pd.concat(found, names=["fit", None]).droplevel(1) if found else pd.DataFrame()


def _rules(fits: list[dict[str, Any]]) -> pd.DataFrame:
    rules, conditions = _stacked(fits, "rule_list"), _stacked(fits, "rule_conditions")
    if rules.empty:
        return rules
    start = conditions.index.searchsorted(rules.index)
    for name in ("condition_1", "condition_2"):
        rules[name] = np.where(rules[name] < 0, -1, rules[name] + start)
    return named_rules(rules, conditions).sort_values("z", ascending=False, kind="stable")


def _features_used(fits: list[dict[str, Any]], rules: pd.DataFrame, mined: bool) -> pd.DataFrame:
    if not mined:
        return _stacked(fits, "rule_filter").sort_values("p_value", kind="stable")
    features = rules[_PAIR].stack().droplevel(1)
    return features[features != ""].to_frame("feature")


def _frequency(rows: pd.DataFrame, keys: list[str], fits: int) -> pd.DataFrame:
    """Most frequent first. Ties keep the order of `rows`, which is the strongest first."""
    once = rows[keys].reset_index().drop_duplicates()
    shares = once.groupby(keys, sort=False).size() / fits
    return shares.sort_values(ascending=False, kind="stable").reset_index(name="frequency")


def _rule_tables(rules: pd.DataFrame, fits: int) -> dict[str, pd.DataFrame]:
    """A rule is shown as one split found it: the one with its median z."""
    ranked = rules.reset_index(drop=True)
    alike = ranked.groupby(_IDENTITY, sort=False)["z"]
    found = alike.transform("size")
    typical = ranked.assign(frequency=found / fits)[alike.cumcount() == found // 2]
    single = rules["feature_2"] == ""
    ranges = _by_bin(rules[single], 1).rename(columns={"feature_1": "feature", "bin_1": "bin"})
    pairs = _frequency(rules[~single], ["class", *_PAIR], fits)
    best = pairs.groupby(_PAIR, sort=False)["frequency"].sum().nlargest(MAPPED_PAIRS).index
    cells = _by_bin(_by_bin(rules[pd.MultiIndex.from_frame(rules[_PAIR]).isin(best)], 1), 2)
    return {
        "rules": typical.sort_values(["frequency", "z"], ascending=False, kind="stable"),
        "rule_ranges": _frequency(ranges, ["class", "feature", "bin"], fits),
        "rule_pairs": pairs,
        "rule_maps": _frequency(cells, ["class", *_PAIR, "bin_1", "bin_2"], fits),
    }


def _by_bin(rules: pd.DataFrame, side: int) -> pd.DataFrame:
    """A row for each bin number or level, as text, that a rule's condition covers."""
    covers = rules[f"covers_{side}"]
    bins = {text: json.loads(text, parse_int=str) for text in covers.unique()}
    return rules.assign(**{f"bin_{side}": covers.astype(object).map(bins)}).explode(f"bin_{side}")


def _scores(
    tests: pd.DataFrame, scores: pd.DataFrame, modality: str, model: str, headline: str
) -> dict[str, float]:
    tests, scores = (
        table[(table["modality"] == modality) & (table["model"] == model)]
        for table in (tests, scores)
    )
    tests = tests.set_index("metric")
    row: dict[str, Any] = {}
    for metric in ("f1", headline):
        mean, p = tests.loc[metric, ["observed", "p_value"]]
        row |= {metric: mean, f"{metric}_sd": scores[metric].std(), f"{metric}_p_value": p}
    return row | {"permutations": tests.loc[headline, "permutations"]}


def _sizes(sizes: pd.DataFrame) -> dict[str, float]:
    shares = sizes["C"].value_counts().sort_index() / len(sizes)
    return {
        "passed": sizes["passed"].mean(),
        "complexity": sizes["complexity"].mean(),
        "C": float(shares.idxmax()) if len(shares) else np.nan,
        "C_frequency": shares.max(),
    }


def _stability(chosen: pd.Series, fits: int) -> dict[str, float]:
    """The Jaccard index of the inputs of every two fits; 0 where neither has any."""
    inputs, distinct = pd.factorize(chosen)
    held = sparse.csr_array((np.ones(len(inputs)), (chosen.index, inputs)), (fits, len(distinct)))
    pairs = pd.Series(pair_jaccards((held @ held.T).toarray()))
    return {"stability": pairs.mean(), "stability_sd": pairs.std()}


def _findings(subject: str, sizes: pd.DataFrame) -> Iterator[Finding]:
    if len(capped := sizes[sizes["paired"].between(1, sizes["passed"] - 1)]):
        yield Finding(
            "rule_pairs_capped",
            subject,
            f"Up to {capped['passed'].max()} features passed the filter. Each can be a rule alone, "
            f"but in {len(capped)} of {len(sizes)} fits only the {capped['paired'].max()} that "
            "passed most clearly were paired. The parameter max_paired raises that limit.",
        )
    if empty := int((sizes["complexity"] == 0).sum()):
        yield Finding(
            "no_rules",
            subject,
            f"In {empty} of {len(sizes)} fits no feature or rule was kept, so the model predicted "
            "the class shares.",
        )
