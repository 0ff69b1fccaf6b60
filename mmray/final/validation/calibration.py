"""Whether predictions mean what they say, for each kind of outcome.

Each measure is its estimate and the two ends of its 95% interval. A slope of 1 and an intercept
of 0 are perfect.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

from mmray.common.arrays import Array
from mmray.final.outputs import Output, Values
from mmray.outcomes.curves import counts, kaplan_meier
from mmray.outcomes.outcome import Outcome
from mmray.outcomes.survival import EVENT, TIME, Survival
from mmray.stats.coefficients import ridge_errors
from mmray.stats.cox import RiskSets, cox
from mmray.stats.odds import odds_ratios
from mmray.stats.significance import LEVEL

SLOPE, INTERCEPT = "calibration_slope", "calibration_intercept"
TITLES = {
    SLOPE: "calibration slope",
    INTERCEPT: "calibration intercept",
    "coverage": "share within the 90% prediction interval",
    "survival_observed": "survival at the horizon, observed",
    "survival_predicted": "survival at the horizon, predicted",
}
_EDGE = 1e-12


def calibration(outcome: Outcome, output: Output, y: Array, predictions: Array) -> dict[str, Array]:
    if len(y) < 3 or np.ptp(predictions[:, 0]) == 0:
        return {}
    if isinstance(outcome, Survival):
        return _of_risks(y, predictions, outcome.horizon)
    if isinstance(output, Values):
        return _of_values(y, predictions[:, 0], output)
    return _of_two_classes(y, predictions[:, 1]) if len(outcome.outputs) == 2 else {}


def _of_two_classes(y: Array, case: Array) -> dict[str, Array]:
    """The slope of the class on the log odds, and the intercept with that slope held at 1."""
    if len(set(y)) < 2:
        return {}
    odds = logit(np.clip(case, _EDGE, 1 - _EDGE))
    scaled = (odds - odds.mean())[:, None] / odds.std()
    slope = np.log(odds_ratios(scaled, y == 1, np.ones((len(y), 1)))[:, 0]) / odds.std()
    intercept = brentq(lambda shift: expit(odds + shift).sum() - y.sum(), -60, 60)
    risk = expit(odds + intercept)
    return {SLOPE: slope, INTERCEPT: _around(intercept, (risk @ (1 - risk)) ** -0.5)}


def _of_values(y: Array, predicted: Array, output: Values) -> dict[str, Array]:
    """The slope of the truth on the prediction, their mean difference, and the coverage."""
    from scipy.stats import binomtest

    line, errors = np.polyfit(predicted, y, 1), y - predicted
    error = ridge_errors(predicted[:, None], 0, None, y - np.polyval(line, predicted), None)[0]
    covered = binomtest(int(np.sum((errors >= output.below) & (errors <= output.above))), len(y))
    return {
        SLOPE: _around(line[0], error),
        INTERCEPT: _around(errors.mean(), errors.std(ddof=1) / np.sqrt(len(y))),
        "coverage": np.array([covered.statistic, *covered.proportion_ci(1 - LEVEL, "wilson")]),
    }


def _of_risks(y: Array, predictions: Array, horizon: float) -> dict[str, Array]:
    """Cox's slope on the risk, and the Kaplan-Meier survival with Greenwood's interval."""
    time, event, found = y[:, TIME], y[:, EVENT], {}
    if event.sum() > 1:
        fit = cox(predictions[:, None, :1], RiskSets(time, event))
        found[SLOPE] = _around(fit.coefficients.item(), np.sqrt(fit.covariance.item()))
    if time.max() >= horizon:
        times, events, at_risk = counts(time, event)
        steps = events / (at_risk * np.maximum(at_risk - events, 1))
        free = float(kaplan_meier(time, event).at(horizon))
        ends = _around(free, free * np.sqrt(steps[times <= horizon].sum()))
        found["survival_observed"] = np.clip(ends, 0, 1)
    return found | {"survival_predicted": np.array([predictions[:, 1].mean(), np.nan, np.nan])}


def _around(estimate: float, error: float) -> Array:
    return estimate + ndtri(1 - LEVEL / 2) * error * np.array([0, -1, 1])
