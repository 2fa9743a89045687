"""Start TensorFlow for a command: after its arguments are checked, and without the log noise."""

import logging
import os
import warnings

from runtime.cli.command import quiet
from runtime.errors import require


def start_tensorflow() -> None:
    require("train", "tensorflow", "keras", "ai_edge_litert")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with quiet():
        import tensorflow as tf

        tf.config.list_physical_devices()  # probing for a GPU logs too
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    # Keras says this of its own recurrent layers, which do obey their mask.
    warnings.filterwarnings("ignore", ".*(LSTM|GRU|SimpleRNN).*does not support masking")
