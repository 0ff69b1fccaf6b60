"""Every metabolite's effect beside that of R's limma or survival, where those are installed."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from tests.analysis.test_effects import METABOLITES, cohort, effects

SCRIPT = """
library(limma); library(survival)
t <- read.csv("cohort.csv"); t$label <- relevel(factor(t$label), "control")
X <- log2(t[grep("^m[0-9]", names(t))])
linear <- function(formula, term) {
  top <- topTable(eBayes(lmFit(t(X), model.matrix(formula, t))), term, Inf, sort.by = "none",
                  confint = TRUE)
  data.frame(estimate = top$logFC, ci_low = top$CI.L, p_value = top$P.Value)
}
hazards <- function(formula) do.call(rbind, lapply(X, function(x) {
  t$x <- x / sd(x, na.rm = TRUE); fit <- coxph(formula, t, model = TRUE)
  data.frame(estimate = coef(fit)[1], ci_low = confint(fit)[1, 1],
    linear_p_value = coef(summary(fit))[1, "Pr(>|z|)"],
    proportional_p_value = if (anyNA(x)) NA else cox.zph(fit)$table[1, "p"])
}))
found <- list(
  plain = linear(~ label, 2), adjusted = linear(~ label + Age + Sex, 2),
  paired = linear(~ label + couple, 2), slope = linear(~ egfr + Age + Sex, 2),
  hazard = hazards(Surv(days, died) ~ x),
  adjusted_hazard = hazards(Surv(days, died) ~ x + Age + Sex),
  clustered_hazard = hazards(Surv(days, died) ~ x + cluster(couple)))
for (name in names(found)) write.csv(found[[name]], paste0(name, ".csv"), row.names = FALSE)
"""
SURVIVAL = {"time": "days", "event": "died"}


def with_outcomes():
    """Days with many ties, and gaps in a third of the metabolites."""
    table, rng = cohort(), np.random.default_rng(1)
    level = np.log2(table["m1"]) - 10.5
    table[METABOLITES[::3]] = table[METABOLITES[::3]].mask(rng.random((60, 10)) < 0.15)
    due, lost = np.ceil(rng.exponential(5 * np.exp(-level))), rng.integers(3, 15, 60)
    days = np.minimum(due, lost)
    days[1::2] += days[1::2] == days[::2]  # A couple with one outcome would be averaged.
    outcomes = {"days": days, "died": 1 * (due <= lost)}
    return table.assign(egfr=70 + 10 * (level + rng.normal(size=60)), **outcomes)


@pytest.fixture(scope="module")
def in_r(tmp_path_factory):
    if not shutil.which("Rscript"):
        pytest.skip("no Rscript on the PATH")
    folder = tmp_path_factory.mktemp("r")
    with_outcomes().to_csv(folder / "cohort.csv", index=False)
    (folder / "effects.R").write_text(SCRIPT)
    done = subprocess.run(["Rscript", "effects.R"], cwd=folder, capture_output=True, text=True)
    if "no package called" in done.stderr:
        pytest.skip("R lacks limma or survival")
    assert done.returncode == 0, done.stderr
    return lambda name: pd.read_csv(folder / f"{name}.csv")


@pytest.mark.parametrize(
    ("name", "adjusted_for", "keys"),
    [
        ("plain", "", {}),
        ("adjusted", "Age, Sex", {}),
        ("paired", "", {"group": "couple"}),
        ("slope", "Age, Sex", {"outcome": {"value": "egfr"}}),
        ("hazard", "", {"outcome": SURVIVAL}),
        ("adjusted_hazard", "Age, Sex", {"outcome": SURVIVAL}),
        ("clustered_hazard", "", {"outcome": SURVIVAL, "group": "couple"}),
    ],
)
def test_effects_equal_those_of_r(in_r, name, adjusted_for, keys):
    outcome = list(keys.get("outcome", {"": "label"}).values())
    table = with_outcomes()[["id", "Age", "Sex", "couple", *outcome, *METABOLITES]]
    own = effects(table, **keys).set_index(["adjusted_for", "feature"]).loc[adjusted_for]
    theirs = in_r(name)
    own = own.loc[METABOLITES, theirs.columns].mask(theirs.isna().to_numpy())
    np.testing.assert_allclose(own, theirs, rtol=1e-6)
