"""Each metabolite's differences between classes, under one design."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from mmray.analysis.linear_inputs import LinearDesign
from mmray.common.arrays import Array, ArrayTable
from mmray.stats.arrays import known_z_scores, ratio
from mmray.stats.linear import Moderated, moderated
from mmray.stats.odds import odds_ratios
from mmray.stats.relabelling import piled, relabelled_p, tails_mislead
from mmray.stats.significance import WORTH_CHECKING, smaller_p

OVERALL = "overall"


class ClassModel:
    """The linear model of a design's classes and covariates, with a contrast for each pair."""

    def __init__(self, design: LinearDesign, classes: tuple[str, ...]) -> None:
        self.pairs = list(combinations(range(len(classes)), 2))
        self.names = [f"{classes[b]} vs {classes[a]}" for a, b in self.pairs]
        self.members = design.y[:, None] == np.arange(len(classes))
        self.matrix = np.hstack([self.members, design.covariates[:, 1:]])
        axes = np.eye(self.matrix.shape[1])
        self.contrasts = np.column_stack([axes[b] - axes[a] for a, b in self.pairs])
        self.design = design
        if design.blocks is not None and not self.estimable:
            self.design = design.unpaired()  # Some class shares no group with the others.

    @property
    def estimable(self) -> bool:
        noise = np.random.default_rng(0).normal(size=(len(self.matrix), 1))
        return not np.isnan(self.fit(noise).estimate).any()

    def fit(self, values: Array) -> Moderated:
        return moderated(values, self.matrix, self.contrasts, self.design.blocks)

    def effects(self, values: Array, detected: Array) -> Iterator[tuple[str, ArrayTable]]:
        """Yield each contrast's name and columns for one block, given on the task's rows."""
        values, detected = self.design.per_unit(values), self.design.per_unit(1.0 * detected)
        fit = self.fit(values)
        linear = self._with_overall(fit.p_value, fit.overall_p)
        amount = self._checked(values, fit, piled(values, detected), others_too=True)
        shares = ratio(self.members.T @ detected, self.members.sum(axis=0)[:, None])
        detection = np.full(amount.shape, np.nan)
        if (rare := (np.fmin.reduce(shares) <= 0.5) & (np.ptp(detected, axis=0) > 0)).any():
            flags = detected[:, rare]
            detection[:, rare] = self._checked(flags, self.fit(flags), rare[rare], others_too=False)
        p = smaller_p(amount, detection)
        shared = {"p_value": p, "linear_p_value": linear, "detection_p_value": detection}
        if len(self.pairs) > 1:
            yield OVERALL, {key: rows[-1] for key, rows in shared.items()} | {"samples": fit.rows}
        for at, (a, b) in enumerate(self.pairs):
            table = {"estimate": fit.estimate[at], "ci_low": fit.low[at], "ci_high": fit.high[at]}
            table |= {"standard_error": fit.error[at]}
            table |= {key: rows[at] for key, rows in shared.items()}
            odds = np.where(np.isnan(fit.estimate[at]), np.nan, self._odds(values, a, b))
            table |= dict(
                zip(["odds_ratio", "odds_ratio_low", "odds_ratio_high"], odds, strict=True)
            )
            table |= {"detected_case": shares[b], "detected_control": shares[a]}
            yield self.names[at], table | {"samples": fit.rows}

    def _with_overall(self, pairs: Array, overall: Array) -> Array:
        return np.vstack([pairs, overall]) if len(self.pairs) > 1 else pairs

    def _checked(self, values: Array, fit: Moderated, doubted: Array, others_too: bool) -> Array:
        """Return the model's p-values, raised to those of random labels where values are not
        normal: for the `doubted` features, and for the others too if their tails mislead."""
        p, checked = fit.p_value.copy(), doubted.copy()
        for at, (a, b) in enumerate(self.pairs):
            pair = self._pair(a, b)
            rows, labels = pair[0], pair[1:]
            if np.isnan(p[at]).all():
                continue
            plain = values[np.ix_(rows, ~doubted & ~np.isnan(p[at]))]
            wanted = doubted | bool(others_too and plain.size and tails_mislead(plain, *labels))
            checked |= wanted
            if (wanted := wanted & (p[at] < WORTH_CHECKING)).any():
                exact = relabelled_p(values[np.ix_(rows, wanted)], *labels)
                p[at, wanted] = np.maximum(p[at, wanted], exact)
        by_pairs = np.minimum(len(p) * np.fmin.reduce(p), 1)
        overall = np.where(checked, np.maximum(fit.overall_p, by_pairs), fit.overall_p)
        return self._with_overall(p, np.where(np.isnan(overall), by_pairs, overall))

    def _pair(self, a: int, b: int) -> tuple[Array, Array, Array, Array | None]:
        """Return two classes' units, which of them are of `b`, their covariates and blocks."""
        design = self.design
        rows = np.flatnonzero(np.isin(design.y, (a, b)))
        blocks = None if design.blocks is None else design.blocks[rows]
        return rows, design.y[rows] == b, design.covariates[rows], blocks

    def _odds(self, values: Array, a: int, b: int) -> Array:
        """Return the odds ratios per SD. In pairs they are conditional on the pair."""
        rows, is_case, covariates, blocks = self._pair(a, b)
        scaled = known_z_scores(values[rows])
        if blocks is not None:
            _, own, other = np.intersect1d(blocks[is_case], blocks[~is_case], return_indices=True)
            scaled, covariates = (
                X[is_case][own] - X[~is_case][other] for X in (scaled, covariates)
            )
            covariates = covariates[:, np.abs(covariates).max(axis=0, initial=0) > 1e-9]
            is_case = np.ones(len(own), bool)
        if len(scaled) < 2:
            return np.full((3, values.shape[1]), np.nan)
        return odds_ratios(scaled, is_case, covariates)
