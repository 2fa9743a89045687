"""The real MediaPipe's accuracy on IMDB's test split, beside our runtime's. Needs .ci/install-mediapipe."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.mediapipe_scores import mediapipe_scores
from export import tflite
from runtime import Classifier
from runtime.labelled import read_labelled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--checkpoint", default="pretrained")
    arguments = parser.parse_args()
    test = read_labelled([arguments.data / "imdb/test.csv.gz"])

    def row(name: str, path: Path, scores: Sequence[dict[str, float]] = ()) -> str:
        scores = scores or [prediction.scores for prediction in Classifier(path).predict_batch(test.texts)]
        accuracy = np.mean(np.array([max(each, key=each.__getitem__) for each in scores]) == test.labels)
        return f"| {name} | {accuracy:.2%} | {path.stat().st_size / 1e6:.2f} MB |"

    with tempfile.TemporaryDirectory() as folder:
        ordinary, adapted = Path(folder, "ordinary.tflite"), Path(folder, "mediapipe.tflite")
        export = [arguments.checkpoint, "--quantize", "int8", "--out"]
        tflite.main([*export, str(ordinary)])
        tflite.main([*export, str(adapted), "--target", "mediapipe"])
        print(f"\n| int8 file, on {len(test.texts):,} reviews | Accuracy | Size |\n|---|---|---|")
        print(row("Ordinary, in our runtime", ordinary))
        print(row("For MediaPipe, in our runtime", adapted))
        print(row("For MediaPipe, in MediaPipe", adapted, mediapipe_scores(adapted, test.texts)))


if __name__ == "__main__":
    main()
