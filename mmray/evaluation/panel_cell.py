"""A cell of the panel that is saved."""

import numpy as np

from mmray.common.arrays import Array
from mmray.evaluation.records import Cell
from mmray.fitting.panel import fit_panel, members_of
from mmray.outcomes.dataset import Dataset
from mmray.stats.folds import Split, kfold
from mmray.study.recipe import Recipe


def score_panel(
    cell: Cell, recipe: Recipe, train: Dataset, test: Dataset, seed: int, levels: Array | None
) -> None:
    """Predict the test rows a part at a time, each by a panel chosen and fitted on all other rows.

    A panel is chosen better from more rows, so one from a split's training rows alone would
    understate the panel that all rows give. The cell also keeps each fit's `members`.
    """
    assert recipe.panel
    parts = [Split(np.empty(0, int), np.arange(len(test.y)))]
    if recipe.panel.test_parts > 1:
        rng = np.random.default_rng([seed, 2])
        parts = kfold(test.strata, test.groups, recipe.panel.test_parts, rng)
    predictions = np.empty((len(test.y), len(test.outcome.outputs)))
    verdicts, members, train_scores = np.empty(predictions.shape, bool), [], []
    for lent, held in (part for part in parts if len(part.test)):
        seen = _joined(train, test.rows(lent))
        panel = fit_panel(recipe, seen, seed)
        predictions[held], verdicts[held] = panel.answers(test.X[held])
        train_scores.append(seen.outcome.scores(seen.y, *panel.answers(seen.X)))
        members.append(members_of(panel))
    if not np.isfinite(predictions).all():
        raise ValueError("The panel gave predictions that are not finite.")
    cell.fits, cell.scores = (
        len(members),
        test.outcome.scores(test.y, predictions, verdicts, levels),
    )
    cell.arrays |= {"predictions": predictions, "verdicts": verdicts}
    cell.arrays |= {"train_scores": np.mean(train_scores, axis=0), "members": np.hstack(members)}


def _joined(a: Dataset, b: Dataset) -> Dataset:
    groups = None if a.groups is None or b.groups is None else np.append(a.groups, b.groups)
    return Dataset(np.vstack([a.X, b.X]), np.concatenate([a.y, b.y]), a.outcome, a.columns, groups)
