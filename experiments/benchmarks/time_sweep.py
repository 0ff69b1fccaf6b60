"""A sweep of 108,000 models against the same candidates and folds under joblib, and under Tune.

It is run with each booster among the members. A sixteenth of it shows that memory stays level.

The baselines are timed on a sample and scaled up. They get their folds already preprocessed, and
the start of their workers is left out; mmray's time is the whole command.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

import mmray
from experiments.benchmarks.harness import Comparison, time_command
from experiments.benchmarks.plain_sweep import scored
from mmray.cohorts.simulate import CLINICAL, simulate
from mmray.design.plan import with_members
from mmray.design.splits import Sampler
from mmray.fitting.search.candidates import draw_candidates
from mmray.fitting.search.inner import Fold
from mmray.fitting.trainer import Trainer, build_model
from mmray.models.base import Classifier
from mmray.outcomes.class_metrics import merits
from mmray.runtime.start import ray_started
from mmray.sweep.run import SweepJob

CORES = 2
SPACES = {
    "naive_bayes": {"var_smoothing": [1, 0.3, 0.1, 0.03, 0.01, 0.001, 0.0001, 0.00001]},
    "elastic_net": {"C": [0.1, 0.3, 1, 3], "l1_ratio": [0.9, 0.5]},
    "logistic": {"C": [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]},
    "linear_svm": {"C": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]},
    "mlp": {"hidden_units": [16, 64], "alpha": [1, 0.01], "max_iter": [50, 200]},
    "decision_tree": {"max_depth": [2, 3, 5, None], "min_samples_leaf": [5, 1]},
    "random_forest": {
        "max_features": ["sqrt", 0.3],
        "min_samples_leaf": [3, 1],
        "n_estimators": [50, 100],
    },
    "kernel_svm": {"gamma": [0.002, 0.008], "C": [0.5, 1, 4, 16]},
}
"""Eight candidates each, so the members have equal shares."""
BOOSTED = {"max_depth": [2, 4], "learning_rate": [0.1, 0.3], "n_estimators": [50, 100]}
TARGETS = {"newton_boosting": 20, "xgboost": 10}
SCALINGS = [
    [*normalised, "fifth_minimum", "log10", scaled]
    for normalised, scaled in product(([], ["total_sum"]), ("autoscale", "pareto"))
]
FULL = {"gate": [0.55, 0.6, 0.65], "smote": [False, 100, 110, 120], "preprocess": SCALINGS}
SMALL = {"gate": [0.55, 0.6, 0.65], "smote": [100]}


class Sampled(NamedTuple):
    member: str
    model: Classifier
    candidates: list[dict[str, Any]]
    fold: Fold


def run() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table = simulate(130, 120, metabolite_effect=0.8).drop(columns=list(CLINICAL))
        table.to_csv(folder / "cohort.csv", index=False)
        studies = {name: _study(folder / f"{name}.yaml", name, FULL) for name in TARGETS}
        samples = {booster: list(_sample(study)) for booster, study in studies.items()}
        theirs, plain = _under_joblib(samples["xgboost"])
        for member in [*SPACES, *TARGETS]:  # This also compiles the kernels.
            own = [one for one in samples.get(member, samples["xgboost"]) if one.member == member]
            yield _per_member(member, own, *theirs["xgboost" if member in TARGETS else member].T)
        _, small_peak, few = _swept(_study(folder / "small.yaml", "newton_boosting", SMALL))
        swept, smaller = {}, f"{small_peak:,.0f} MB for {few:,} models"
        for booster, study in studies.items():
            seconds, peak, fits = swept[booster] = _swept(study)
            job = f"sweep of {fits:,} models with {booster}"
            note = f"{fits / seconds:,.0f} models a second; peak {peak:,.0f} MB, and {smaller}"
            peer = f"the libraries under joblib, from {sum(map(len, theirs.values())):,} models"
            yield Comparison(job, peer, seconds, plain * fits, TARGETS[booster], note)
    per_trial, trials = _one_trial_each(samples["newton_boosting"])
    seconds, _, fits = swept["newton_boosting"]
    job, note = "the sweep with newton_boosting", "mmray's members, reused actors"
    peer = f"a Tune trial per model, from {trials} trials"
    yield Comparison(job, peer, seconds, per_trial * fits, 10, note)


def _study(file: Path, booster: str, space: dict) -> Path:
    spaces = SPACES | {booster: BOOSTED}
    settings = {member: {"search": {"space": own}} for member, own in spaces.items()}
    study = {
        "protocol": "dweml",
        "cohorts": {"simulated": {"table": "cohort.csv", "id": "id", "label": "label"}},
        "model_settings": settings | {"dweml_tuned": {"members": list(spaces)}},
        "sweep": {"model": "dweml_tuned", "space": space},
    }
    file.write_text(yaml.safe_dump(study, sort_keys=False))
    return file


def _swept(study: Path) -> tuple[float, float, int]:
    """Return the seconds, the peak megabytes and the members' fitted models."""
    command = [sys.executable, "-m", "mmray", "sweep", study, "--out", out := study.with_suffix("")]
    seconds, peak = time_command([*command, "--cpus", str(CORES)])
    return seconds, peak, mmray.load(out).sweep_work.query("model != 'dweml_tuned'")["fits"].sum()


def _under_joblib(sample: list[Sampled]) -> tuple[dict[str, np.ndarray], float]:
    """Return each member's (models, 2) AUCs and processor seconds, and the seconds per model."""
    jobs = [
        (one.member, candidate, one.fold.train.X, one.fold.train.y, one.fold.X, one.fold.y)
        for one in sample
        for candidate in one.candidates
    ]
    with Parallel(CORES) as parallel:
        parallel(delayed(scored)(*job) for job in jobs[::24][:36])
        start = time.perf_counter()
        found = np.array(parallel(delayed(scored)(*job) for job in jobs))
        seconds = time.perf_counter() - start
    members = np.array([job[0] for job in jobs])
    return {member: found[members == member] for member in set(members)}, seconds / len(jobs)


def _sample(study: Path) -> Iterator[Sampled]:
    """One split's inner folds for every other variant of each member, as the sweep has them."""
    planned = SweepJob(study)
    plan = with_members(next(planned.plans(lambda key: None)))
    members = list({one.key: one for one in plan if not one.members}.values())
    task, matrix = planned.job.tasks[members[0].task], planned.job.matrices["simulated"]
    splits, data = Sampler(task, matrix).splits(), task.dataset(matrix)
    for number, one in enumerate(members):
        if (variant := number // (len(SPACES) + 1)) % 8 in (0, 3, 5, 6):
            rng, train = np.random.default_rng(variant), data.rows(splits[variant % 5].train)
            folds = Trainer(one.recipe, data.columns).folds(train, variant, rng)
            model, candidates = build_model(one.recipe), draw_candidates(one.recipe.search, rng)
            name = one.model.removesuffix("_tuned")
            for position, fold in enumerate(folds):
                yield Sampled(name, model.seeded(number + position), candidates, fold)


def _areas(one: Sampled) -> np.ndarray:
    fold = one.fold
    return merits("auc", fold.y, one.model.try_candidates(fold.train, fold.X, one.candidates))


@threadpool_limits.wrap(1)
def _per_member(member: str, own: list[Sampled], areas: Any, peer_seconds: Any) -> Comparison:
    _areas(own[0])
    start = time.thread_time()
    ours = np.concatenate([_areas(one) for one in own])
    seconds = time.thread_time() - start
    note = (
        f"AUC {ours.mean():.3f} against {areas.mean():.3f}, {np.abs(ours - areas).mean():.3f} apart"
    )
    job = f"{len(ours)} of {member}"
    return Comparison(job, "the library", seconds, peer_seconds.sum(), 10, note)


def _one_trial_each(sample: list[Sampled]) -> tuple[float, int]:
    """Seconds per trial once the actors are running, and the number of trials timed."""
    models = [one._replace(candidates=[c]) for one in sample[::3][:27] for c in one.candidates]
    with ray_started(CORES), tempfile.TemporaryDirectory() as scratch:
        import ray
        from ray import tune

        shelf = [ray.put(model) for model in models]

        class Trial(tune.Trainable):
            def step(self) -> dict[str, Any]:
                area = _areas(ray.get(shelf[self.config["number"]]))[0]
                return {"auc": area, "ended": time.time(), "done": True}

            def reset_config(self, new_config: dict[str, Any]) -> bool:
                return True

        space = {"number": tune.grid_search(list(range(len(models))))}
        found = tune.run(
            Trial,
            config=space,
            reuse_actors=True,
            max_concurrent_trials=2 * CORES,
            storage_path=scratch,
            verbose=0,
        )
        ends = sorted(t.last_result["ended"] for t in found.trials if "ended" in t.last_result)
    ends = ends[len(ends) // 3 :]
    return (ends[-1] - ends[0]) / (len(ends) - 1), len(ends)
