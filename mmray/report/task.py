"""One task's share of the results, from which every figure and sentence is made."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from mmray.common.arrays import Array
from mmray.common.findings import NO_CLAIM, Finding
from mmray.stats.significance import LEVEL
from mmray.stats.stability import top_count
from mmray.store.saved_run import SavedRun

CONSENSUS = "consensus"
SERIES = ["modality", "model"]
_Made = TypeVar("_Made")


class TaskView:
    """One task's rows of a run's tables: `task["summary"]`."""

    def __init__(self, results: SavedRun, cohort: str, name: str) -> None:
        self.results, self.cohort, self.name = results, cohort, name
        self.study: dict[str, Any] = results.study
        self.outcome = results.outcome(cohort, name)
        self.headline, self.words = self.outcome.headline, self.outcome.words
        self._tables: dict[str, pd.DataFrame] = {}
        self._made: dict[object, Any] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        """The task's rows of a table; none if the run has no such table."""
        if name not in self._tables:
            rows = self.results.of_task(name, self.cohort, self.name)
            self._tables[name] = rows.drop(columns=["cohort", "task"]).reset_index(drop=True)
        return self._tables[name]

    def __contains__(self, name: str) -> bool:
        return len(self[name]) > 0

    def once(self, make: "Callable[[TaskView], _Made]") -> _Made:
        """Return `make(self)`, computed on the first call alone."""
        if make not in self._made:
            self._made[make] = make(self)
        return self._made[make]

    def rows(self, name: str, /, **equal: object) -> pd.DataFrame:
        """The rows of a table in which each named column has the given value."""
        table = self[name]
        for column, value in equal.items() if len(table) else ():
            table = table[table[column] == value]
        return table

    @cached_property
    def classes(self) -> list[str]:
        """The classes, or the coarse groups that stand in for them."""
        return [name for name in self.outcome.labels if (self["samples"]["label"] == name).any()]

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The number of samples in each of `classes`."""
        return self["samples"]["label"].value_counts()[self.classes].to_dict()

    @cached_property
    def y(self) -> Array:
        """The outcome of each row of `samples`."""
        return self.outcome.from_table(self["samples"])

    @cached_property
    def case(self) -> str | None:
        """The case class, where there are two."""
        return next(iter(self.rows("classes", role="case").get("class", ())), None)

    @cached_property
    def no_claim(self) -> Finding | None:
        """Why no model may be recommended and no feature claimed, if that is so."""
        rows = self["findings"].reindex(columns=Finding._fields).itertuples(index=False)
        return next((Finding(*row) for row in rows if row.code in NO_CLAIM), None)

    @property
    def design(self) -> str:
        """The study's method of splitting as it applies here, or `given`, or `external`."""
        splits = self.study["splits"]
        if "splits_file" in self.study["cohorts"][self.cohort]:
            return "given"
        if splits["method"] == "kennard_stone" and self.name.endswith("_random_splits"):
            return "holdout"
        return "external" if splits["test_batches"] else splits["method"]

    @cached_property
    def blocks(self) -> dict[str, str]:
        """The kind of each block."""
        listed = self["feature_list"].reindex(columns=["block", "kind"])
        return dict(listed.drop_duplicates().to_numpy())

    @cached_property
    def logged(self) -> set[str]:
        """The blocks that were supplied as logarithms."""
        blocks = self.study["cohorts"][self.cohort].get("blocks", {})
        return {name for name, block in blocks.items() if block.get("logged")}

    def steps(self, block: str) -> list[Any]:
        """Return the study's own preprocessing of a block."""
        steps = self.study["preprocess"]
        return steps.get(block, steps.get(self.blocks[block], []))

    @cached_property
    def covariates(self) -> list[str]:
        """The covariates of the adjusted effects."""
        return list(self["covariates"]["covariate"].unique()) if "covariates" in self else []

    @property
    def top_features(self) -> int:
        """The number of features that count as a fit's first few."""
        return top_count(self.study["top_features"], len(self.ranking))

    @property
    def adjusters(self) -> list[str]:
        """The covariates, and any batch, that `adjust` regresses out of the features."""
        adjust = self.study["adjust"]
        return adjust["covariates"] + ["batch"] * adjust["batch"]

    @cached_property
    def modalities(self) -> list[str]:
        return list(self["scores"]["modality"].unique()) if "scores" in self else []

    @cached_property
    def titles(self) -> dict[str, str]:
        """Each model's name for readers."""
        return {name: recipe["title"] or name for name, recipe in self.study["recipes"].items()}

    def title(self, model: str) -> str:
        return self.titles.get(model, model)

    def titled(self, table: pd.DataFrame) -> pd.DataFrame:
        """`table` with titles in place of the models' names."""
        columns = table.columns.intersection(["model", "model_a", "model_b"])
        return table.assign(**{column: table[column].map(self.title) for column in columns})

    @cached_property
    def best(self) -> dict[str, str]:
        """The modality and the model with the best score; empty if nothing was scored."""
        table = self["best_model"]
        if table.empty and "scores" in self:
            means = self["scores"].groupby(["modality", "model"], sort=False)[self.headline].mean()
            table = means.dropna().nlargest(1).reset_index()
        return table.iloc[0][["modality", "model"]].to_dict() if len(table) else {}

    def best_first(
        self, table: pd.DataFrame, by: Sequence[str] = ("modality", "model")
    ) -> pd.DataFrame:
        """Titled, with the best modality's and model's rows on top, where a choice starts."""
        others = sum(table[key] != self.best.get(key) for key in by if key in table)
        ordered = table.assign(others=others).sort_values("others", kind="stable")
        return self.titled(ordered.drop(columns="others"))

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The one list of features that conclusions rest on: the widest consensus, with those
        that hold up first. `holds` says which they are."""
        table = self["features"]
        if table.empty:
            return table
        for key in ("modality", "model"):
            present = list(table[key].unique())
            choice = next(k for k in (CONSENSUS, self.best.get(key), *present) if k in present)
            table = table[table[key] == choice]
        table = table.assign(holds=table["q_value"] <= LEVEL)
        return table.sort_values(["holds", "rank_product"], ascending=[False, True])

    @cached_property
    def values(self) -> pd.DataFrame:
        """The features as they were read, in the order of the `samples` table."""
        return self.results.values(self.cohort).loc[self["samples"]["id"]]


def tasks(results: SavedRun) -> list[TaskView]:
    pairs = results.tables["samples"][["cohort", "task"]].drop_duplicates()
    return [TaskView(results, cohort, name) for cohort, name in pairs.itertuples(index=False)]
