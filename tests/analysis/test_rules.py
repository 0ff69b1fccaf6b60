from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from mmray.analysis.build import build_tables
from mmray.common.errors import InputError
from mmray.design.job import prepare
from mmray.evaluation.records import from_arrow
from mmray.evaluation.serial import evaluate_serially
from mmray.models import RuleClassifier
from mmray.study.loading import load_study
from tests.in_process import run_in_process

SPLITS = 6


def patients(planted=True):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(size=(240, 12))).add_prefix("m")
    table = table.assign(
        citrate=rng.random(240), age=rng.integers(40, 80, 240), sex=rng.choice(["F", "M"], 240)
    )
    ill = (table.citrate < 0.5) & ((table.age >= 60) | (table.sex == "F"))
    ill = ill if planted else rng.permutation(ill)
    table.loc[::17, "age"] = np.nan
    return table.assign(id=[f"p{k:03}" for k in range(240)], label=np.where(ill, "case", "control"))


def study(table, **changes):
    blocks = {"clinical": {"columns": ["age", "sex"]}, "metabolomics": {}}
    return {
        "protocol": "rules",
        "cohorts": {"c": {"table": table, "id": "id", "label": "label", "blocks": blocks}},
        "modalities": ["combined"],
        "splits": {"repeats": SPLITS},
        "permutations": 19,
        "analyses": ["rules"],
    } | changes


@pytest.fixture(scope="module")
def run():
    job = prepare(load_study(study(patients())))
    stored = evaluate_serially(job)
    cells = {series.model: from_arrow(stored[series.key]) for series in job.series}
    return build_tables(job, stored.__getitem__), cells


def rule_sets(cells):
    """Each real split's rules as (class, conditions), a condition being a feature and its bins."""
    found = []
    for cell in (cell for cell in cells if not cell.permutation):
        rules, conditions = cell.tables["rule_list"], cell.tables["rule_conditions"]
        named = [*zip(conditions["feature"], conditions["covers"], strict=True), ("", "")]
        columns = rules["class"], rules["condition_1"], rules["condition_2"]
        found.append({(c, *named[a], *named[b]) for c, a, b in zip(*columns, strict=True)})
    return found


def test_frequencies_equal_a_count_by_hand(run):
    tables, cells = run
    sets = rule_sets(cells["rules_2d"])
    rules, pairs, ranges, maps = (
        tables[name].query("model == 'rules_2d'")
        for name in ("rules", "rule_pairs", "rule_ranges", "rule_maps")
    )

    def share(matches):
        return pytest.approx(np.mean([any(map(matches, own)) for own in sets]))

    def covers(text, label):
        return label in text.strip("[]").replace('"', "").split(", ")

    keys = rules[["class", "feature_1", "covers_1", "feature_2", "covers_2"]].values.tolist()
    assert sorted(map(tuple, keys)) == sorted(set().union(*sets))
    for key, frequency in zip(keys, rules.frequency, strict=True):
        assert frequency == share(tuple(key).__eq__)
    for *key, frequency in pairs.iloc[:, 4:].values:
        assert frequency == share(lambda r, key=key: [r[0], r[1], r[3]] == key)
    for *key, at, frequency in ranges.iloc[:, 4:].values:
        assert frequency == share(
            lambda r, key=key, at=at: [*r[:2]] == key and not r[3] and covers(r[2], at)
        )
    for *key, a, b, frequency in maps.iloc[:, 4:].values:
        assert frequency == share(
            lambda r, key=key, a=a, b=b: (
                [r[0], r[1], r[3]] == key and covers(r[2], a) and covers(r[4], b)
            )
        )
    assert min(map(len, (pairs, ranges, maps))) > 1
    assert rules.rule.str.contains("sex is F and citrate <= 0.").any()


def test_the_summary_equals_the_cells(run):
    tables, cells = run
    row = tables["rule_summary"].set_index("model").loc["rules_2d"]
    sets = rule_sets(cells["rules_2d"])
    overlaps = [len(a & b) / len(a | b) for a, b in combinations(sets, 2)]
    assert (row.stability, row.stability_sd) == pytest.approx(
        (np.mean(overlaps), np.std(overlaps, ddof=1))
    )
    assert row.complexity == pytest.approx(np.mean([len(own) for own in sets]))
    assert row.f1 == pytest.approx(tables["scores"].query("model == 'rules_2d'").f1.mean())
    assert (row.f1_p_value, row.auc_p_value) == (0.05, 0.05)
    chosen = tables["rule_fits"].query("model == 'rules_2d'").C
    assert (row.C, row.C_frequency) == (chosen.mode()[0], (chosen == row.C).mean())
    plain = tables["rule_features"].query("model == 'chi2_logistic'").set_index("feature")
    assert plain.frequency["citrate"] == 1


def test_a_study_finds_what_the_estimator_finds_on_the_training_rows(run):
    tables, cells = run
    trained = tables["splits"].query("split == 1 and role == 'train'").id
    table = patients().set_index("id").loc[trained]
    table = table.fillna({"age": table.age.median()})
    features = tables["feature_list"].feature.tolist()
    rules = RuleClassifier().fit(table[features], table.label).rules_
    first = next(cell for cell in cells["rules_2d"] if (cell.split, cell.permutation) == (0, 0))
    np.testing.assert_allclose(first.tables["rule_list"]["z"], rules.z)


def test_noise_gives_no_rule_and_says_so():
    results = run_in_process(
        study(patients(planted=False), splits={"repeats": 2}, analyses=["features", "rules"])
    )
    assert (results.features.q_value > 0.05).all()
    assert results.rules.empty
    assert (results.rule_summary.auc_p_value > 0.05).all()
    assert (results.findings.code == "no_rules").sum() == 3


def test_the_cap_on_pairs_is_reported():
    table = patients().assign(
        copy=lambda t: t.citrate + t.m0 / 50, twin=lambda t: t.citrate - t.m1 / 50
    )
    settings = {"rules_2d": {"params": {"max_paired": 2}}}
    changes = {"models": ["rules_2d"], "model_settings": settings, "permutations": 0}
    results = run_in_process(study(table, splits={"repeats": 1}, **changes))
    assert "only the 2" in results.findings.set_index("code").message["rule_pairs_capped"]
    assert np.isnan(results.rule_summary.f1_p_value[0])


def test_a_misspelt_cut_point_is_refused_before_any_fit():
    settings = {"rules_1d": {"params": {"cut_points": {"Age": [60]}}}}
    with pytest.raises(InputError, match="Did you mean 'age'"):
        prepare(load_study(study(patients(), model_settings=settings)))
