"""Run by the Python under test: for each file and inputs A, B and A, whether A equals A, and A equals B."""

import sys

import numpy as np
from tflite_runtime.interpreter import Interpreter


def run(interpreter, seed):
    (ids,), (scores,) = interpreter.get_input_details(), interpreter.get_output_details()
    interpreter.set_tensor(ids["index"], np.random.default_rng(seed).integers(2, 500, ids["shape"], np.int32))
    interpreter.invoke()
    return interpreter.get_tensor(scores["index"]).tolist()


for path in sys.argv[1:]:
    interpreter = Interpreter(path)
    interpreter.allocate_tensors()
    a, b, again = (run(interpreter, seed) for seed in (0, 1, 0))
    print(a == again, a == b)
