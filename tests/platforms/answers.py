"""Run by the Python under test: a JSON job on standard input, and each model's answers on standard output."""

import json
import platform
import sys

import numpy as np

import runtime


def answers(path, backend, texts):
    classifier = runtime.Classifier(path, backend=backend)
    classifier.self_test()

    def scores(predictions):
        return [list(prediction.scores.values()) for prediction in predictions]

    # Batches of 1, 2, 3... texts, so that one interpreter grows and shrinks in both dimensions.
    batched, size = [], 0
    while len(batched) < len(texts):
        size += 1
        batched += classifier.predict_batch(texts[len(batched) :][:size])
    return {
        "backend": classifier.backend,
        "ids": [classifier.tokenizer.ids(text).tolist() for text in texts],
        "single": scores(map(classifier.predict, texts)),
        "batched": scores(batched),
    }


if __name__ == "__main__":
    job = json.load(sys.stdin)
    result = {
        "machine": platform.machine(),
        "numpy": np.__version__,
        "package": runtime.__file__,
        "models": [answers(path, job["backend"], job["texts"]) for path in job["paths"]],
    }
    json.dump(result, sys.stdout)
