"""The match of features between cohorts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import pandas as pd

from mmray.cohorts.cohort import Cohort
from mmray.common.findings import Finding
from mmray.sets.identity import Identity, annotations, identify

Feature = tuple[str, str]
"""A cohort, and a feature's name there."""
_MATCHED_BY = {"feature": "same name", "compound": "compound", "name": "spelling"}
_MATCHED_BY |= {"lipid": "lipid shorthand"}
_ORDER = ("feature", "compound", "id", "lipid", "name")
_RUNNING_NUMBER = re.compile(r"^(\D{0,12})(\d{1,6})$")
_FEWEST_NUMBERED = 10


def shared_features(
    cohorts: Mapping[str, Cohort], matches: Mapping[str, str | None]
) -> pd.DataFrame:
    """Return a row for each metabolite of each cohort: `cohort`, its `name` there, `matched_by`,
    and `feature`, which is the name that it shares with other cohorts or else missing.

    No cohort gives two features to one match, and features whose ids say that they are different
    compounds are never matched.
    """
    known: dict[Feature, Identity] = {}
    gaps: dict[Feature, float] = {}
    for name, cohort in cohorts.items():
        described = annotations(cohort)
        features = [(name, feature) for feature in described.index.tolist()]
        known |= zip(features, identify(described, matches), strict=True)
        for block in cohort.blocks.values():
            lacking = (block.features.isna() | (block.features == 0)).mean()
            gaps |= {(name, str(feature)): share for feature, share in lacking.items()}
    groups = {feature: [feature] for feature in known}
    matched_by: dict[Feature, str] = {}
    for how, features in _alike(known, gaps):
        for feature in features[1:]:
            first, second = groups[features[0]], groups[feature]
            both = first + second
            compounds = {known[one].compound for one in both} - {None}
            if len({cohort for cohort, _ in both}) == len(both) and len(compounds) < 2:
                groups |= dict.fromkeys(both, both)
                matched_by |= {one: how for one in both if one not in matched_by}
    names = _shared_names([group for group in groups.values() if len(group) > 1], list(cohorts))
    rows = [(*one, names.get(one), matched_by.get(one, "no match")) for one in known]
    return pd.DataFrame(rows, columns=["cohort", "name", "feature", "matched_by"], dtype="str")


def numbered_apart(matches: pd.DataFrame) -> Iterator[Finding]:
    """Warn of matched codes such as `M12` that run without a gap to another end in each cohort."""
    codes = matches.join(matches["name"].str.extract(_RUNNING_NUMBER)).dropna(subset=1)
    for prefix, own in codes.groupby(0):
        numbers = own[1].astype(int).groupby(own["cohort"])
        ends = numbers.max()[numbers.size() >= numbers.max()]
        ends = ends[ends >= _FEWEST_NUMBERED]
        if ends.nunique() > 1 and (own["matched_by"] == _MATCHED_BY["feature"]).any():
            runs = " and ".join(f"to {end:,} in {cohort}" for cohort, end in ends.items())
            message = (
                f"Features such as {own['name'].iloc[0]} were matched by their numbers, which run "
                f"{runs}. If each cohort was numbered by itself, they are different metabolites "
                "and the replication means nothing: give their ids as `descriptions`."
            )
            yield Finding("matched_by_number", str(prefix), message, "warning")


def _alike(
    known: Mapping[Feature, Identity], gaps: Mapping[Feature, float]
) -> Iterator[tuple[str, list[Feature]]]:
    """Yield features of different cohorts that have a key in common, the surest keys first."""
    holders: dict[str, dict[str, list[Feature]]] = defaultdict(lambda: defaultdict(list))
    renumbered = _renumbered(known)
    for feature, identity in known.items():
        keys = (f"feature:{feature[1]}", *identity.keys) if identity.keys else ()
        for key in keys[1:-1] if feature in renumbered else keys:
            holders[key][feature[0]].append(feature)
    kinds = {key: key.partition(":")[0] for key, own in holders.items() if len(own) > 1}
    place = {kind: at for at, kind in enumerate(_ORDER)}
    for key in sorted(kinds, key=lambda key: place.get(kinds[key], place["id"])):
        # Where a further cohort has the compound under another name, all are matched as that.
        compound = known[next(iter(holders[key].values()))[0]].compound
        further = holders.get(f"compound:{compound}", {}).keys() - holders[key].keys()
        if further and kinds[key] == "feature":
            continue
        # A compound that a cohort measured twice is taken where it has fewer gaps. Under any
        # other key, two features of one cohort may be isomers, and neither is chosen.
        usable = [own for own in holders[key].values() if len(own) == 1 or kinds[key] == "compound"]
        how = _MATCHED_BY.get(kinds[key], f"{kinds[key]} id")
        yield how, [min(own, key=gaps.__getitem__) for own in usable]


def _renumbered(known: Mapping[Feature, Identity]) -> set[Feature]:
    """Return the features with codes such as `M12`, if ids show that most of those codes mean
    something else in another cohort."""
    coded = {feature for feature in known if _RUNNING_NUMBER.match(feature[1])}
    meanings = defaultdict(list)
    for feature in coded:
        if ids := set(known[feature].keys[:-1]):
            meanings[feature[1]].append(ids)
    agree = [bool(set.intersection(*own)) for own in meanings.values() if len(own) > 1]
    return coded if 2 * sum(agree) < len(agree) else set()


def _shared_names(groups: list[list[Feature]], order: list[str]) -> dict[Feature, str]:
    """Name each match as the first of its cohorts does."""
    names: dict[Feature, str] = {}
    taken: set[str] = set()
    for group in groups:
        if group[0] not in names:
            cohort, name = min(group, key=lambda one: order.index(one[0]))
            name = f"{name} ({cohort})" if name in taken else name
            taken.add(name)
            names |= dict.fromkeys(group, name)
    return names
