"""The tests of sets and the replication between cohorts, in words."""

from collections.abc import Iterator

from mmray.report.describing import permuted_within
from mmray.report.replicates import replicates
from mmray.report.task import TaskView
from mmray.report.wording import joined
from mmray.stats.set_tests import ALIKE, SET_PERMUTATIONS

_SOURCES = {
    "Human-GEM": "the subsystems of Human-GEM (github.com/SysBioChalmers/Human-GEM)",
    "WikiPathways": "the human pathways of WikiPathways (wikipathways.org)",
    "lipid classes": "lipid classes read from the names",
    "pathway": "the supplied pathways",
    "super pathway": "the supplied super pathways",
    "chemical class": "the supplied chemical classes",
}


def sets_text(task: TaskView) -> Iterator[str]:
    if "sets" not in task:
        return
    table, matches = task["sets"], task["set_matches"]
    sources = joined(_SOURCES.get(source, source) for source in sorted(set(table["source"])))
    yield (
        f"Sets of metabolites came from {sources}. Features were matched by database id and then "
        f"by name, and {(matches['sets'] > 0).sum():,} of {len(matches):,} were in a set. Sets "
        f"whose measured members had a Jaccard index of {ALIKE:g} or more were merged, which left "
        f"{len(table):,} of at least {table['size'].min()} members."
    )
    after = f" after adjustment for {names}" if (names := table["adjusted_for"].iloc[0]) else ""
    yield (
        f"Each metabolite was scored by its correlation with the outcome{after}. A set was tested "
        "for any change by the sums of its members' scores and of their squares, without the "
        f"strongest member, against {SET_PERMUTATIONS} permutations of the "
        f"outcome{permuted_within(task)}, pooled over the sets. Its members' mean absolute score "
        "was also compared with that of random sets of the measured metabolites, with the noise of "
        "the permutations added. The false discovery rate was 5% (Benjamini and Hochberg 1995)."
    )
    if "sets" in task.modalities and "sets" not in task.blocks:
        yield (
            "In the modality sets, models were given each set's first principal component, learned "
            "from the training samples."
        )


def replication_text(task: TaskView) -> Iterator[str]:
    if "transfer" not in task:
        return
    cohorts, transfer, effects = task.once(replicates)
    yield f"Metabolites of the cohorts {joined(cohorts)} were matched by name and database id."
    if len(effects):
        yield (
            f"For the {effects['feature'].nunique():,} in two or more cohorts, each cohort's "
            f"adjusted effect was expressed as {task.words.pooled_effect} and pooled with "
            "random effects by restricted maximum likelihood. A metabolite was called replicated "
            "if a partial conjunction test showed the same direction in at least two cohorts, at a "
            "false discovery rate of 5% by the adaFilter procedure (Wang et al. 2022)."
        )
    if transfer["score"].notna().any():
        outcome = ", and the outcome was standardised" * (task.outcome.kind == "continuous")
        yield (
            f"{task.title(transfer['model'].iloc[0])} was trained on each cohort and tested on the "
            "others, on the metabolites that each pair shared. Within each cohort these were "
            f"replaced by the normal scores of their ranks, without use of the outcome{outcome}."
        )
