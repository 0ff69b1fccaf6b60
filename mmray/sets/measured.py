"""The sets that a cohort has measured enough of, with those that are nearly the same merged."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from mmray.cohorts.cohort import Cohort
from mmray.common.findings import Finding
from mmray.common.names import fold, match_name
from mmray.sets.identity import Identity, annotations, identify
from mmray.sets.sources import MetaboliteSet, Sources
from mmray.stats.set_tests import ALIKE
from mmray.study.meaning import Sets


@dataclass(frozen=True)
class MeasuredSets:
    """A cohort's metabolites and their sets.

    Features that are one compound, as in two ion modes, count once: `leaders` gives each feature
    the position of the first such feature, and the sets' members are those positions.
    """

    features: list[str]
    identities: list[Identity]
    leaders: list[int]
    sets: list[MetaboliteSet]
    findings: list[Finding]

    @property
    def members(self) -> dict[str, list[str]]:
        return {one.name: [self.features[at] for at in one.members] for one in self.sets}


def measured_sets(
    cohorts: Mapping[str, Cohort], settings: Sets, folder: Path
) -> dict[str, MeasuredSets]:
    """Return each cohort's sets. A source or a corrected feature must be in some cohort."""
    sources = {}
    for name, cohort in cohorts.items():
        described = annotations(cohort)
        found = identify(described, settings.matches)
        sources[name] = Sources(described, found, folder, cohort.inputs)
    features = [name for own in sources.values() for name in own.described.index.tolist()]
    for feature in settings.matches:
        match_name(feature, features, "metabolite", "any cohort, for `sets.matches`")
    listed = {
        name: {source: own.sets(source) for source in settings.sources or own.defaults()}
        for name, own in sources.items()
    }
    for source in settings.sources:
        if all(own[source] is None for own in listed.values()):
            raise next(iter(sources.values())).unknown(source)
    return {name: _measured(sources[name], listed[name], settings) for name in cohorts}


def _measured(
    sources: Sources, listed: Mapping[str, list[MetaboliteSet] | None], settings: Sets
) -> MeasuredSets:
    firsts: dict[int, int] = {}
    leaders = [
        at if one.compound is None else firsts.setdefault(one.compound, at)
        for at, one in enumerate(sources.identities)
    ]
    candidates, findings = [], []
    for source, sets in listed.items():
        own = [s._replace(members=frozenset(leaders[at] for at in s.members)) for s in sets or ()]
        own = [one for one in own if len(one.members) >= settings.min_size]
        # Of sets that are alike, the best covered gives its name, as it says most about them.
        candidates += sorted(own, key=lambda s: (-len(s.members) / s.listed, -s.listed, s.name))
        if settings.sources and not own:
            message = (
                f"Too few features match the sets of {source}, so none of them was tested. The "
                "table set_matches lists each feature; `sets.matches` corrects a match."
            )
            findings.append(Finding("sets_unmatched", source, message, "warning"))
    features = sources.described.index.tolist()
    return MeasuredSets(features, sources.identities, leaders, merged(candidates), findings)


def merged(candidates: list[MetaboliteSet]) -> list[MetaboliteSet]:
    """Return the sets that are unlike any before them, under distinct names. Each lists the later
    ones that are like it. No outcome is read, so the tests stay valid."""
    kept: list[MetaboliteSet] = []
    holders: dict[int, list[int]] = defaultdict(list)
    for one in candidates:
        shared, size = Counter(chain(*(holders[at] for at in one.members))), len(one.members)
        alike = [
            (count / (size + len(kept[at].members) - count), -at)
            for at, count in shared.items()
            if count >= ALIKE * size
        ]
        likeness, at = max(alike, default=(0, 0))
        if likeness >= ALIKE:
            kept[-at] = kept[-at]._replace(also=(*kept[-at].also, one.name))
            continue
        for member in one.members:
            holders[member].append(len(kept))
        kept.append(one)
    taken: set[str] = set()
    for at, one in enumerate(kept):
        name = one.name
        while fold(name) in taken:
            name = f"{name} ({one.source})"
        taken.add(fold(name))
        kept[at] = one._replace(name=name)
    return kept
