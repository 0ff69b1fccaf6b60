"""How many named features of the public cohorts are matched, beside a match by exact name.

python -m experiments.sets.matching
"""

import re

import pandas as pd

from experiments.benchmarks.harness import SHARED
from mmray.sets.identity import identities

COHORTS = (
    *("binary/qmdiab_plasma", "binary/qmdiab_saliva", "binary/crc_st000284"),
    *("binary/breast_er_budczies", "binary/glioma_grade", "binary/mecfs_che"),
    *("continuous/sacurine_age", "survival/sepsis_race", "replication/gastric_chen_discovery"),
    *("replication/crc_kim", "replication/crc_sinha", "replication/covid_mtbls1866"),
)
_UNNAMED = re.compile(r"(id|label|y|time|event|clin_.*|X[\W_]+\d+)")


def named_features(cohort: str) -> list[str]:
    headers = pd.read_csv(SHARED / "tidy" / f"{cohort}.csv", nrows=0).columns
    return [name for name in headers if not _UNNAMED.fullmatch(name)]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def main() -> None:
    files = (SHARED / "sets").glob("*_names.tsv")
    listed = pd.concat(pd.read_csv(file, sep="\t", quoting=3)["name"] for file in files)
    exact = set(listed.dropna().map(_plain))
    print("| Cohort | Named | Exact name | Compound | Compound or lipid class |")
    print("|---" * 5 + "|")
    for cohort in COHORTS:
        names = named_features(cohort)
        matched = pd.DataFrame(
            (_plain(name) in exact, one.compound is not None, one.lipid is not None)
            for name, one in zip(names, identities(names), strict=True)
        )
        matched[2] |= matched[1]
        shares = " | ".join(f"{share:.0%}" for share in matched.mean())
        print(f"| `{cohort.partition('/')[2]}` | {len(names)} | {shares} |")


if __name__ == "__main__":
    main()
