"""Every exported file on every backend, against Keras, on all of IMDB's test split."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.build import FILES, MODELS
from benchmarks.peers.contenders import WORK
from benchmarks.timing import OLD_PYTHON, print_table, python, shuffled
from export.startup import start_tensorflow
from runtime import Classifier


def save_scores(model: str, backend: str, texts: str) -> None:
    """What this module does as a program, in the Python that has the backend."""
    predictions = Classifier(model, backend=backend).predict_batch(shuffled(Path(texts))[0])
    np.save(WORK / "scores.npy", [[p.scores["positive"], p.label is None] for p in predictions])


def _rows(test: Path) -> Iterator[list[str]]:
    start_tensorflow()
    from export.checkpoint import Checkpoint

    texts, labels = shuffled(test)
    truth = np.array(labels) == "positive"
    for model in MODELS:
        expected = Checkpoint.load(WORK / model / "model.keras").scores(texts)[:, 1]
        yield [model, "Keras", "", "", f"{np.mean((expected > 0.5) == truth):.2%}", "", "", ""]
        for name, (format_, _) in FILES.items():
            path = WORK / model / name
            for backend in ("litert", "tflite-runtime", "numpy") if format_ == "tflite" else ("onnxruntime",):
                executable = OLD_PYTHON if backend == "tflite-runtime" else None
                python("-m", __name__, path, backend, test, executable=executable)
                scores, abstained = np.load(WORK / "scores.npy").T
                yield [
                    *(model, name, f"{path.stat().st_size / 1000:,.0f}", backend),
                    f"{np.mean(((scores > 0.5) == truth) & (abstained == 0)):.2%}",
                    f"{np.mean((scores > 0.5) == (expected > 0.5)):.2%}",
                    f"{np.abs(scores - expected).max():.0e}",
                    f"{abstained.sum():.0f}",
                ]


def fidelity(data: Path) -> None:
    header = ["Model", "File", "kB", "Backend", "Accuracy", "Equal labels", "Largest difference", "No label"]
    print_table(header, _rows(data / "imdb/test.csv.gz"))


if __name__ == "__main__":
    save_scores(*sys.argv[1:])
