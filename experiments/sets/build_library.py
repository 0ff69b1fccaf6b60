"""Compile Human-GEM, WikiPathways and the synonyms into mmray/sets/data/library.json.gz.

    python -m experiments.sets.build_library ../shared/sets

Run it after a change to mmray/sets/spelling.py or to the synonyms.
"""

import csv
import gzip
import json
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from mmray.sets.library import FILE, SEVERAL, ids_in
from mmray.sets.spelling import names_several, spelling_key, without_hand

_SHORTEST_NAME = 5
"""WikiPathways' shorter labels are abbreviations that mean other things elsewhere."""
_NO_PATHWAY = re.compile(r"^Biochemical pathways|copy number|\b(\d+|X)[pq]\d")
"""WikiPathways' map of all metabolism, and its pages on regions of chromosomes."""
_COFACTORS = {
    **dict.fromkeys(["H+", "H2O", "O2", "CO2", "H2O2", "NH3", "Pi", "PPi"], "^$"),
    **dict.fromkeys(["ATP", "ADP", "AMP"], "purine|^nucleotide|oxidative phosphorylation"),
    **dict.fromkeys(["NAD+", "NADH", "NADP+", "NADPH"], r"nicotinamide|\bnad\b"),
    **dict.fromkeys(["FAD", "FADH2"], "riboflavin"),
    **dict.fromkeys(["SAM", "SAH"], "methionine|one.carbon|methylation"),
    **dict.fromkeys(["GSH", "GSSG"], "glutathione|ros detoxification"),
    "CoA": "pantothenate",
}
"""Both libraries list these wherever a reaction uses them. They stay in sets with these names."""
_PHOSPHATE_PARTNERS = ("glucose", "fructose", "mannose", "glucosamine", "pyruvate", "PEP")
"""Human-GEM lists these under nucleotides, with which kinases only trade a phosphate."""


@dataclass(eq=False)
class Compound:
    name: str
    ids: set[str] = field(default_factory=set)
    labels: Counter = field(default_factory=Counter)

    @property
    def skeletons(self) -> set[str]:
        return {one.split("-")[0] for one in self.ids if one.startswith("inchikey")}


def build(folder: Path) -> dict:
    by_key = _human_gem(folder)
    owners = _owners(by_key.values())
    unmatched = []
    for entry in _wikipathways(folder):
        known = [owners[one] for one in sorted(entry.ids) if len(owners.get(one, ())) == 1]
        key = spelling_key(entry.name)
        if known:
            _absorb(by_key.get(key) if [by_key.get(key)] in known else known[0][0], entry)
        else:
            unmatched.append((key, entry))
    synonyms, unclear = _synonyms()
    leader = {spelling_key(name): spelling_key(names[0]) for names in synonyms for name in names}
    compounds = list(by_key.values())
    for key, entry in unmatched:
        same = by_key.get(leader.get(key)) or by_key.get(key)
        if same and not _conflict(same, entry):
            _absorb(same, entry)
        else:
            compounds.append(entry)
            if len(key) >= _SHORTEST_NAME and not names_several(entry.name):
                by_key.setdefault(key, entry)
    by_key = _labels(compounds) | by_key
    for names in synonyms:
        _join(names, by_key, compounds)
    number = {compound: at for at, compound in enumerate(compounds)}
    keys = {key: number.get(one, SEVERAL) for key, one in (_handless(by_key) | by_key).items()}
    owners = _owners(compounds)
    by_id = {one: number[own[0]] for one, own in owners.items() if len(own) == 1}
    return {
        "names": [compound.name for compound in compounds],
        "by_id": by_id | dict.fromkeys(_class_ids(compounds), SEVERAL),
        "by_key": keys | dict.fromkeys(map(spelling_key, unclear), SEVERAL),
        "sets": _sets(folder, by_id, compounds),
    }


def _class_ids(compounds: list[Compound]) -> list[str]:
    """Return the KEGG ids of whole classes of lipids, which vendors give to each of the species."""
    pools = (one for one in compounds if one.name.endswith(" pool"))
    return [one for pool in pools for one in pool.ids if one.startswith("kegg")]


def _rows(path: Path) -> list[dict[str, str]]:
    lines = path.read_text("utf-8").splitlines()
    return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def _human_gem(folder: Path) -> dict[str, Compound]:
    found: dict[str, Compound] = {}
    for row in _rows(folder / "humangem_names.tsv"):
        compound = found.setdefault(spelling_key(row["name"]), Compound(row["name"]))
        compound.ids |= {i for kind in row for i in ids_in(row[kind], kind)}
    return found


def _wikipathways(folder: Path) -> list[Compound]:
    """One entry for each structure, whatever its charge, under its commonest label."""
    found: dict[str, Compound] = {}
    for row in _rows(folder / "wikipathways_names.tsv"):
        structures = ids_in(row["inchikey"])
        sure = len(structures) == 1
        entry = found.setdefault(structures[0] if sure else row["chebi"], Compound(""))
        every = " ".join(row[kind] for kind in ("all_chebi", "hmdb", "inchikey"))
        entry.ids |= {*ids_in(row["chebi"]), *(ids_in(every) if sure else ())}
        entry.labels[" ".join(row["name"].split())] += 1
    for entry in found.values():
        votes = Counter(map(spelling_key, entry.labels.elements()))
        entry.name = max(entry.labels, key=lambda name: (votes[spelling_key(name)], len(name) > 4))
    return sorted(found.values(), key=lambda entry: -entry.labels.total())


def _owners(compounds) -> dict[str, list[Compound]]:
    owners = defaultdict(list)
    for compound in compounds:
        for one in compound.ids:
            owners[one].append(compound)
    return dict(owners)


def _absorb(compound: Compound, other: Compound) -> None:
    compound.ids |= other.ids
    compound.labels += other.labels


def _conflict(first: Compound, second: Compound) -> bool:
    return bool(first.skeletons and second.skeletons and not first.skeletons & second.skeletons)


def _unique(pairs) -> dict[str, Compound | None]:
    """Each key's compound, or None where it has several."""
    found: dict[str, Compound | None] = {}
    for key, compound in pairs:
        found[key] = compound if found.get(key, compound) is compound else None
    return found


def _labels(compounds: list[Compound]) -> dict[str, Compound | None]:
    pairs = (
        (spelling_key(label), compound)
        for compound in compounds
        for label in compound.labels
        if not names_several(label)
    )
    return _unique(pair for pair in pairs if len(pair[0]) >= _SHORTEST_NAME)


def _handless(by_key: dict[str, Compound | None]) -> dict[str, Compound | None]:
    """`(R)-mevalonate` is also `mevalonate`, unless its mirror image is known too."""
    handed = [one for one in by_key.values() if one and without_hand(one.name) != one.name]
    return _unique((spelling_key(without_hand(one.name)), one) for one in handed)


def _synonyms() -> tuple[list[list[str]], list[str]]:
    lines = (FILE.parent / "synonyms.txt").read_text("utf-8").splitlines()
    unclear = [name for line in lines if line[0] == "?" for name in line[2:].split(" | ")]
    return [line.split(" | ") for line in lines if line[0] not in "#?"], unclear


def _join(names: list[str], by_key: dict, compounds: list[Compound]) -> None:
    """Make the names lead to one compound, which takes in any other that is named by one."""
    keys = [spelling_key(name) for name in names if not ids_in(name)]
    ids = set(ids_in(" ".join(names)))
    by_id = [one for one in compounds if ids & one.ids] if ids else []
    known = list(dict.fromkeys([*(by_key[key] for key in keys if by_key.get(key)), *by_id]))
    if not known:
        compounds.append(Compound(names[0]))
    first = known[0] if known else compounds[-1]
    for other in known[1:]:
        if other in by_id or (spelling_key(other.name) in keys and not _conflict(first, other)):
            _absorb(first, other)
            compounds.remove(other)
            keys += [key for key, one in by_key.items() if one is other]
    first.ids |= ids
    by_key |= dict.fromkeys(keys, first)


def _sets(folder: Path, by_id: dict[str, int], compounds: list[Compound]) -> dict:
    found: dict[str, dict[str, list[int]]] = {}
    files = {"human_gem": ("humangem_subsystems", 0), "wikipathways": ("wikipathways_chebi", 1)}
    for source, (file, title) in files.items():
        found[source], spellings = {}, {}
        for line in (folder / f"{file}.gmt").read_text("utf-8").splitlines():
            cells = line.split("\t")
            name = " ".join(cells[title].split())
            name = spellings.setdefault(name.lower(), name)
            members = {by_id[one] for one in ids_in(" ".join(cells[2:])) if one in by_id}
            members = {m for m in members if _belongs(compounds[m].name, name)}
            if name and not _NO_PATHWAY.search(name) and len(members) > 1:
                found[source][name] = sorted({*found[source].get(name, ()), *members})
    return found


def _belongs(compound: str, subsystem: str) -> bool:
    partner = compound.removesuffix("-6-phosphate") in _PHOSPHATE_PARTNERS
    if partner and subsystem.startswith(("Purine", "Pyrimidine", "Nucleotide metabolism")):
        return False
    return bool(re.search(_COFACTORS.get(compound, ""), subsystem.lower()))


if __name__ == "__main__":
    text = json.dumps(build(Path(sys.argv[1])), sort_keys=True, separators=(",", ":"))
    FILE.write_bytes(gzip.compress(text.encode(), mtime=0))
