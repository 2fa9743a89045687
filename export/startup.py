"""Start and use TensorFlow without its log noise."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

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


@contextmanager
def silence() -> Iterator[None]:
    """Also in a notebook, where logs and warnings do not go through standard error."""
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with quiet(), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(disabled)
