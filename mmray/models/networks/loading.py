"""Importing TensorFlow quickly and without its messages."""

import gc
import os
import sys
from contextlib import ExitStack
from importlib import import_module
from types import ModuleType

# TensorFlow prints its oneDNN notice before it reads the log level. XLA does not use oneDNN.
QUIET = {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "0"}
# TensorFlow imports this if it can, and with it Keras and matplotlib: a third of its start-up.
KERAS_HOOK = "keras.src.optimizers"


def load_tensorflow() -> ModuleType:
    """TensorFlow, on as many threads as `OMP_NUM_THREADS` says. A loaded one is left alone."""
    if "tensorflow" in sys.modules:
        return import_module("tensorflow")
    with ExitStack() as undo:
        for name in QUIET.keys() - os.environ.keys():
            os.environ[name] = QUIET[name]
            undo.callback(os.environ.pop, name)
        if KERAS_HOOK not in sys.modules:
            sys.modules[KERAS_HOOK] = None  # type: ignore[assignment]
            undo.callback(sys.modules.pop, KERAS_HOOK)
        if gc.isenabled():
            gc.disable()
            undo.callback(gc.enable)
        tf = import_module("tensorflow")
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        tf.config.threading.set_intra_op_parallelism_threads(int(threads))
        tf.config.threading.set_inter_op_parallelism_threads(int(threads))
    return tf
