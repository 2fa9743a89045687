"""The real MediaPipe's accuracy on IMDB's test split, beside our runtime's. Needs .ci/install-mediapipe."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.peers.contenders import WORK
from benchmarks.timing import print_table
from export import tflite
from harness.mediapipe_scores import mediapipe_scores
from runtime import Classifier
from runtime.labelled import read_labelled


def mediapipe(data: Path) -> None:
    test = read_labelled([data / "imdb/test.csv.gz"])

    def row(name: str, path: Path, scores: Sequence[dict[str, float]] = ()) -> list[str]:
        scores = scores or [prediction.scores for prediction in Classifier(path).predict_batch(test.texts)]
        accuracy = np.mean(np.array([max(each, key=each.__getitem__) for each in scores]) == test.labels)
        return [name, f"{accuracy:.2%}", f"{path.stat().st_size / 1e6:.2f} MB"]

    with tempfile.TemporaryDirectory() as folder:
        ordinary, adapted = Path(folder, "ordinary.tflite"), Path(folder, "mediapipe.tflite")
        export = [str(WORK / "bilstm/model.keras"), "--quantize", "int8", "--out"]
        tflite.main([*export, str(ordinary)])
        tflite.main([*export, str(adapted), "--target", "mediapipe"])
        rows = [
            row("Ordinary, in our runtime", ordinary),
            row("For MediaPipe, in our runtime", adapted),
            row("For MediaPipe, in MediaPipe", adapted, mediapipe_scores(adapted, test.texts)),
        ]
    print_table([f"int8 file, on {len(test.texts):,} reviews", "Accuracy", "Size"], rows)
