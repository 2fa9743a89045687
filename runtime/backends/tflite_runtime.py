"""tflite-runtime 2.14, the last TFLite interpreter that was built for 32-bit ARM."""

from functools import partial

import numpy as np

from runtime.backends.interpreters import Interpreters

if not np.__version__.startswith("1."):  # it would import, and fail only when it is used
    raise ImportError(f"it needs 'numpy<2', not NumPy {np.__version__}")

from tflite_runtime.interpreter import Interpreter

load = partial(Interpreters, Interpreter)
