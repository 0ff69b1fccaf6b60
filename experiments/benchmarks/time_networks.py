"""The networks' fit, predictions and explanations, against Keras and the shap package."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import shap  # noqa: F401  Loaded here so that its import is not timed.
import tensorflow as tf

from experiments.benchmarks import keras_networks as plain
from experiments.benchmarks.harness import SHAPES, Comparison, best_time
from mmray.models import CNN1D, CNN2D

LUPUS = (109, 14)
PLANS = {
    LUPUS: (200, 200, 100),
    SHAPES["small"]: (200, 20, 10),
    SHAPES["tall"]: (50, 5, 10),
    SHAPES["wide"]: (50, 5, 10),
    SHAPES["taller"]: (5, 2, 10),
    SHAPES["wider"]: (5, 2, 2),
}
"""By shape: the epochs, how many of them Keras is timed on, and the rows to explain."""


def run() -> Iterator[Comparison]:
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    for shape, (epochs, sampled, explained) in PLANS.items():
        X, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 2
        target = 20 if shape == LUPUS else 1
        for network, build in ((CNN1D, plain.cnn1d), (CNN2D, plain.cnn2d)):
            job, model = "{}, {:,} x {:,}".format(network.__name__, *shape), build(shape[1], 2)
            ours = network(epochs=epochs, random_state=0)
            seconds = _timed(partial(ours.fit, X, y))
            note = f"with compiling; Keras without its tracing, from {sampled} epochs"
            if shape == LUPUS:
                note = f"first fit {seconds:.2f} s, with compiling"
                seconds = best_time(partial(ours.fit, X, y))
            else:
                plain.fitted(model, X, y, 1)
            peer = _timed(partial(plain.fitted, model, X, y, sampled)) * epochs / sampled
            yield Comparison(f"{job}, {epochs} epochs", "Keras fit", seconds, peer, target, note)
            yield Comparison(
                f"Predictions, {job}",
                "Keras predict",
                best_time(partial(ours.predict_proba, X), 5),
                best_time(partial(model.predict, plain.shaped(model, X), verbose=0), 5),
                1,
            )
            rows, labels = X[:explained], y[:explained]
            name, peer_name, explain = (
                ("SHAP", "shap GradientExplainer", partial(plain.shap_values, model, X, rows))
                if network is CNN1D
                else ("Grad-CAM", "GradientTape", partial(plain.grad_cam, model, rows, labels))
            )
            yield Comparison(
                f"{name} of {len(rows)} rows, {job}",
                peer_name,
                _timed(partial(ours.attributions, rows, labels)),
                _timed(explain),
                target if network is CNN1D else 1,
            )


def _timed(job) -> float:
    return best_time(job, 1)
