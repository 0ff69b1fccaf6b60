"""PLS and OPLS of each block of metabolites over all samples, cross-validated and permuted."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes

from mmray.analysis.covariates import batch_goes_with_outcome
from mmray.analysis.declaration import analysis
from mmray.analysis.run import TaskRun, long_frame
from mmray.common.arrays import Array, ArrayTable, Columns
from mmray.design.permutations import exchange_within
from mmray.preprocess.blocks import Preprocessing
from mmray.stats import pls
from mmray.stats.arrays import indicators, ratio, standardised
from mmray.stats.folds import Split, kfold
from mmray.stats.significance import permutation_p
from mmray.study.steps import ALL_BLOCKS, with_scaling, without_scaling

_FEWEST_ROWS, _LARGE_COHORT = 2 * pls.FOLDS, 500
_PERMUTATIONS, _PERMUTATIONS_IF_LARGE = 199, 99


@analysis(
    gives=["pls_summary", "pls_scores", "pls_loadings", "pls_null"],
    kinds=["classes", "continuous"],
    early=True,
)
def tables(run: TaskRun) -> dict[str, pd.DataFrame]:
    task, columns = run.task, run.data.columns
    if task.no_claim or len(task.y) < _FEWEST_ROWS:
        return {}
    rng, parts = np.random.default_rng([task.splits.seed, 0, 0, 2]), defaultdict(list)
    # Folds that ignore the outcome serve every permutation alike, which makes the test exact.
    folds = kfold(np.zeros(len(task.y), int), task.groups, pls.FOLDS, rng)
    Y = _permuted_targets(run, rng)
    for name in dict.fromkeys(columns.blocks[columns.kinds == "metabolomics"]):
        with suppress(ValueError):  # No feature is left, which the block's cells report.
            for table, found in list(_block_tables(run, name, Y, folds)):
                parts[table].append(({"modality": name}, found))
    return {table: long_frame(found) for table, found in parts.items()}


def _permuted_targets(run: TaskRun, rng: np.random.Generator) -> Array:
    """Return (1 + permutations, targets, rows) autoscaled targets, the real ones first."""
    task = run.task
    exchange = exchange_within(task, task.batches)
    count = _PERMUTATIONS_IF_LARGE if len(task.y) > _LARGE_COHORT else _PERMUTATIONS
    drawn = np.concatenate([task.y, *(exchange.labels(rng) for _ in range(count))])
    targets = run.outcome.targets(drawn) if run.outcome.kind == "classes" else drawn[:, None]
    real = targets[: len(task.y)]
    scaled = (targets - real.mean(axis=0)) / real.std(axis=0)
    return scaled.reshape(count + 1, len(task.y), -1).mT


@dataclass(frozen=True)
class _Block:
    """A block's raw values and steps. `batches` has an indicator for each batch if those go with
    the outcome, and else one column of ones."""

    X: Array
    steps: Preprocessing
    batches: Array

    @classmethod
    def of(cls, run: TaskRun, name: str, scaled: bool = True) -> "_Block":
        task = run.task
        levels = task.batches if batch_goes_with_outcome(task) else None
        positions = np.concatenate([np.flatnonzero(task.columns.blocks == name), task.adjusters])
        own = task.preprocess.get(name, task.preprocess.get("metabolomics", []))
        own = with_scaling(own) if scaled else without_scaling(own)
        steps = {name: own, ALL_BLOCKS: ["adjust"] if len(task.adjusters) else []}
        return cls(
            run.matrix[np.ix_(task.rows, positions)],
            Preprocessing(steps, task.columns.take(positions).anew(), task.logged),
            np.ones((len(task.y), 1)) if levels is None else indicators(levels.astype(float)),
        )

    def prepared(self, split: Split) -> tuple[Array, Columns]:
        """Return the training rows and then the test rows, centred as the training rows are."""
        fitted, train = self.steps.learn(self.X[split.train])
        X = np.vstack([train, fitted.apply(self.X[split.test])])
        seen, members = self.batches[split.train], self.batches[np.concatenate(split)]
        X -= members @ ratio(seen.T @ train, seen.sum(axis=0)[:, None], 0.0)
        return X, fitted.columns


def _block_tables(
    run: TaskRun, name: str, Y: Array, folds: list[Split]
) -> Iterator[tuple[str, ArrayTable]]:
    block, everyone = _Block.of(run, name), Split.testing(np.zeros(len(run.task.y), bool))
    X, columns = block.prepared(everyone)
    count = min(pls.MOST_COMPONENTS, X.shape[1])
    if count < 2:
        return
    whole = pls.pls(X, Y[:1], count)
    errors, fits = _cross_validated(block, Y, folds, count)
    q2 = 1 - errors / np.square(Y - Y.mean(axis=2, keepdims=True)).sum(axis=(1, 2))
    chosen = pls.chosen_components(q2)
    reached, used = q2[chosen - 1, np.arange(len(Y))], int(chosen[0])

    scores = whole.scores[:, 0]
    squares = np.vecdot(scores, scores)
    loadings = ratio(scores @ X, squares[:, None], 0.0)
    explained = squares * np.square(whole.target_loadings[:, 0]).sum(axis=1) / Y[0].size
    numbers, p = np.arange(1, count + 1), permutation_p(reached[0], reached[1:])
    summary = {
        "components": numbers,
        "r2x": np.cumsum(squares * np.vecdot(loadings, loadings)) / np.vdot(X, X),
        "r2y": np.cumsum(explained),
        "q2": q2[:, 0],
        "chosen": numbers == used,
        "permutations": np.full(count, len(Y) - 1),
        "p_value": np.where(numbers == used, p, np.nan),
        "within_batches": np.full(count, block.batches.shape[1] > 1),
    }
    yield "pls_summary", summary
    yield "pls_null", {"permutation": np.arange(1, len(Y)), "q2": reached[1:]}

    fitted, held_out = _places(whole, whole, Y[0], used), np.empty((4, len(X)))
    for split, fit in zip(folds, fits, strict=True):
        places = _places(fit, whole, _centred(Y[0], split)[:, split.train], used)
        held_out[:, split.test] = places[:, len(split.train) :]
    for kind, places in (("cross-validated", held_out), ("fitted", fitted)):
        named = dict(zip(["t1", "t2", "predictive", "orthogonal"], places, strict=True))
        yield "pls_scores", {"id": run.task.ids, "scores": np.full(len(X), kind)} | named

    # Autoscaled features would all lie on one line in the S-plot.
    predictive, (unscaled, same) = fitted[2], _Block.of(run, name, scaled=False).prepared(everyone)
    covariance = pd.Series(predictive @ unscaled / (len(X) - 1), same.names)
    features = {
        "feature": columns.names,
        "vip": pls.vip(whole.duals[:used, 0] @ X, explained[:used]),
        "loading_1": loadings[0],
        "loading_2": loadings[1],
        "covariance": covariance.reindex(columns.names).to_numpy(),
        "correlation": ratio(predictive @ standardised(X) / len(X), predictive.std()),
    }
    yield "pls_loadings", features


def _cross_validated(
    block: _Block, Y: Array, folds: list[Split], count: int
) -> tuple[Array, list[pls.PLSFit]]:
    """Return the (components, sets) squared errors on test rows, and each fold's real fit."""
    errors, fits = np.zeros((count, len(Y))), []
    for split in folds:
        X, centred = block.prepared(split)[0].astype(np.float32), _centred(Y, split)
        fit = pls.pls(X, centred.take(split.train, axis=2), count)
        errors += pls.squared_errors(fit, centred[..., split.test])
        fits.append(pls.PLSFit(*(part[:, :1].copy() for part in fit)))
    return errors, fits


def _centred(Y: Array, split: Split) -> Array:
    return Y - Y[..., split.train].mean(axis=-1, keepdims=True)


def _places(fit: pls.PLSFit, whole: pls.PLSFit, Y: Array, components: int) -> Array:
    """Return (4, rows): the first two PLS scores, then those of OPLS, which takes one target.

    With several targets, a fold's axes are turned so that the targets point as in the `whole` fit.
    """
    scores = fit.scores[:2, 0]
    if len(Y) == 1:
        return np.vstack([scores, pls.opls_scores(fit, Y[0], max(components, 2))])
    turn = orthogonal_procrustes(*(one.target_loadings[:2, 0].T for one in (fit, whole)))[0]
    return np.vstack([turn.T @ scores, np.full(scores.shape, np.nan)])
