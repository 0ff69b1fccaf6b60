"""Importing TensorFlow quickly and without its messages, and choosing its device."""

import gc
import os
import sys
from contextlib import ExitStack, suppress
from importlib import import_module
from types import ModuleType

from mmray.common.devices import may_use_gpu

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


def training_device(tf: ModuleType) -> str:
    """Return the device to train on: a GPU if there is one that this process may use.

    Ray shows a worker only the GPUs that are reserved for it, but all of them if none is.
    """
    gpus = tf.config.list_physical_devices("GPU")
    with suppress(RuntimeError):  # The program has set its devices up already.
        for gpu in gpus:  # TensorFlow would take all their memory.
            tf.config.experimental.set_memory_growth(gpu, True)
        if gpus and not may_use_gpu():
            tf.config.set_visible_devices([], "GPU")
    return "/GPU:0" if may_use_gpu() and tf.config.get_visible_devices("GPU") else "/CPU:0"
