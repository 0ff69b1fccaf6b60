"""The simulated cohorts and the questions asked of them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

ROWS, PLANTED, CLINICAL = 120, 5, 5


@dataclass(frozen=True)
class Layout:
    """How a cohort's samples and features are drawn, and how it is split."""

    features: str = "normal"
    width: int = 100
    correlation: float = 0.0
    case_share: float = 0.5
    subjects: str = "single"
    splits: dict[str, Any] = field(default_factory=lambda: {"method": "holdout", "repeats": 10})


LAYOUTS = {
    "independent": Layout(),
    "correlated": Layout(correlation=0.5),
    "skewed": Layout("skewed"),
    "binary": Layout("binary"),
    "mostly_zero": Layout("mostly_zero"),
    "seven_features": Layout(width=7),
    "unequal": Layout(case_share=0.2),
    "repeated": Layout(subjects="repeated"),
    "paired": Layout(subjects="paired"),
    "kfold": Layout(splits={"method": "kfold", "folds": 5, "repeats": 1}),
    "by_batch": Layout(splits={"method": "by_batch"}),
    "one_split": Layout(splits={"method": "holdout", "repeats": 1}),
    "kennard_stone": Layout(splits={"method": "kennard_stone", "repeats": 0}),
    "given": Layout(splits={}),
}


def simulated(layout: Layout, question: str, shift: float, rng: np.random.Generator) -> dict:
    """A study's entry for one cohort. Its blocks are `first` and `second`.

    `second` has `layout`'s features, the first five shifted in cases. `first` is a block just like
    it if the question is an AUC. Otherwise it is clinical: noise, but that one variable is shifted
    by 3 SD for `dominant`, and that two drive the label and a third of `second` for `following`
    (along a curve) and `separating` (steeply).
    """
    y, subject, batch = _samples(layout, rng)
    second = _features(layout, y, subject, batch, shift, rng)
    twins = question.startswith("auc")
    if twins:
        first = _features(layout, y, subject, batch, shift, rng)
    else:
        first = rng.normal(size=(ROWS, CLINICAL))[subject]
    if question == "dominant":
        first[:, 0] += 3 * y
    if question in ("following", "separating"):
        curved = question == "following"
        driver = first[:, 0] ** 2 - 1 + first[:, 1] if curved else first[:, :2].sum(axis=1)
        y = (rng.random(ROWS)[subject] < expit(driver * (1.5 if curved else 6))).astype(int)
        second[:, : layout.width // 3] += (driver if curved else np.tanh(driver))[:, None]
    blocks = {"first": first, "second": second}
    table = pd.concat([pd.DataFrame(X).add_prefix(f"{n}_") for n, X in blocks.items()], axis=1)
    ids = np.array([f"S{row:03}" for row in range(ROWS)])
    samples = {"id": ids, "label": np.where(y, "case", "control")}
    if layout.subjects != "single":
        samples["group"] = ids[subject]
    if layout.splits.get("method") == "by_batch":
        samples["batch"] = np.array(list("ABCD"))[batch]
    first_block = {"kind": "metabolomics" if twins else "clinical"}
    first_block["columns"] = list(table.columns[: first.shape[1]])
    entry = {column: column for column in samples} | {
        "table": table.assign(**samples),
        "blocks": {"first": first_block, "second": {"kind": "metabolomics"}},
    }
    if not layout.splits:
        roles = [np.where(rng.permutation(ROWS) < 0.3 * ROWS, "test", "train") for _ in range(5)]
        given = [pd.DataFrame({"split": n, "id": ids, "role": r}) for n, r in enumerate(roles)]
        entry["splits_file"] = pd.concat(given, ignore_index=True)
    return entry


def _samples(layout: Layout, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Labels, each row's subject as its first row, and four batches with uneven classes."""
    rows = np.arange(ROWS)
    subject = rows if layout.subjects == "single" else rows // 2 * 2
    y = rows % 2 if layout.subjects == "paired" else (rows < ROWS * layout.case_share).astype(int)
    batch = ((rng.random(ROWS) + rows % 12) / 3 + (y - 0.5) * 0.6).clip(0, 3).astype(int)
    return y, subject, batch


def _features(
    layout: Layout,
    y: np.ndarray,
    subject: np.ndarray,
    batch: np.ndarray,
    shift: float,
    rng: np.random.Generator,
) -> np.ndarray:
    own, lasting = rng.normal(size=(2, ROWS, layout.width))
    pathways = rng.normal(size=(ROWS, PLANTED))[:, np.arange(layout.width) % PLANTED]
    X = np.sqrt(0.3) * own + np.sqrt(0.7) * lasting[subject]
    X = np.sqrt(1 - layout.correlation) * X + np.sqrt(layout.correlation) * pathways
    X[:, :PLANTED] += shift * y[:, None]
    if layout.splits.get("method") == "by_batch":
        X += 0.5 * rng.normal(size=(4, layout.width))[batch]
    cuts = np.linspace(0.3, 1.6, layout.width)
    return {
        "normal": X,
        "skewed": np.exp(X),
        "binary": 1.0 * (cuts < X),
        "mostly_zero": np.exp(X) * (cuts < X),
    }[layout.features]
