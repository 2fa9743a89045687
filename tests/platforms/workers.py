"""Run by the Python under test: do workers give their parent's answers, once the model's file is gone?"""

import json
import multiprocessing
import sys
from pathlib import Path

from runtime import Classifier


def predict_inherited(text):
    return classifier.predict(text)


if __name__ == "__main__":
    method, backend, path = sys.argv[1:]
    texts = json.load(sys.stdin)
    classifier = Classifier(path, backend=backend, threads=2)
    Path(path).unlink()
    classifier.predict_batch(texts)
    expected = list(map(classifier.predict, texts))
    with multiprocessing.get_context(method).Pool(2) as pool:
        actual = pool.map(predict_inherited if method == "fork" else classifier.predict, texts)
    print(len(actual), actual == expected)
