"""The networks against Keras' `fit`, and their SHAP values against the shap package's."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import shap  # noqa: F401  Loaded here so that its import is not timed.
import tensorflow as tf

from experiments.benchmarks import keras_networks as plain
from experiments.benchmarks.harness import SHAPES, Comparison, best_time
from mmray.models import CNN1D, CNN2D

LUPUS = (109, 14)


def run() -> Iterator[Comparison]:
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    for rows, features in (LUPUS, SHAPES["tall"], SHAPES["wide"]):
        X, y = np.random.default_rng(0).normal(size=(rows, features)), np.arange(rows) % 2
        small = (rows, features) == LUPUS
        for network, build in ((CNN1D, plain.cnn1d), (CNN2D, plain.cnn2d)):
            job, model = f"{network.__name__}, {rows} x {features}", build(features, 2)
            ours = network(epochs=200 if small else 50, random_state=0)
            first = _timed(partial(ours.fit, X, y))
            if small:
                seconds = best_time(partial(ours.fit, X, y))
                peer = _timed(partial(plain.fitted, model, X, y))
                note = f"first fit {first:.2f} s, with compiling"
            else:
                plain.fitted(model, X, y, 1)
                seconds, peer = first, 10 * _timed(partial(plain.fitted, model, X, y, 5))
                note = "with compiling; Keras without its tracing, 5 epochs times 10"
            title = f"{job}, {ours.epochs} epochs"
            yield Comparison(title, "Keras fit", seconds, peer, 20 if small else 1, note)
            if network is CNN1D:
                count = 100 if small else 10
                yield Comparison(
                    f"SHAP of {count} rows, {job}",
                    "shap GradientExplainer",
                    _timed(partial(ours.attributions, X[:count], y[:count])),
                    _timed(partial(plain.shap_values, model, X, X[:count])),
                    20 if small else 1,
                )


def _timed(job) -> float:
    return best_time(job, 1)
