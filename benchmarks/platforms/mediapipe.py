"""The real MediaPipe's labels beside the ordinary file's. Needs .ci/install-mediapipe."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import export
from benchmarks.timing import print_table
from harness.mediapipe_scores import mediapipe_scores
from runtime import Classifier
from runtime.labelled import read_labelled

EVERYDAY = (
    "dynasent/round1-test",
    "dynasent/round2-test",
    "tweets/test",
    "goemotions/test",
    "vader/products-test",
)


def mediapipe(data: Path) -> None:
    sets = {name: read_labelled([data / f"{name}.csv.gz"]) for name in EVERYDAY}
    texts = [text for examples in sets.values() for text in examples.texts]
    truth = np.array([label for examples in sets.values() for label in examples.labels])
    names = np.repeat(EVERYDAY, [len(examples) for examples in sets.values()])

    with tempfile.TemporaryDirectory() as folder:
        ordinary = export.to_tflite("pretrained", quantize="int8", out=Path(folder, "ordinary.tflite"))
        adapted = export.to_tflite(
            "pretrained", quantize="int8", out=Path(folder, "m.tflite"), target="mediapipe"
        )
        # A text that the ordinary file gives no label counts as unequal, and as wrong.
        ours = np.array([prediction.label for prediction in Classifier(ordinary.path).predict_batch(texts)])
        start = time.perf_counter()
        theirs = np.array([max(each, key=each.__getitem__) for each in mediapipe_scores(adapted.path, texts)])
        seconds = time.perf_counter() - start

    rows = []
    for name, chosen in ({name: names == name for name in EVERYDAY} | {"All": names != ""}).items():
        shares = [equal[chosen].mean() for equal in (theirs == ours, ours == truth, theirs == truth)]
        rows.append([name, f"{chosen.sum():,}", *(f"{share:.2%}" for share in shares)])
    print_table(
        ["Test set", "Texts", "Equal labels", "Ordinary file's accuracy", "MediaPipe's accuracy"], rows
    )
    sizes = [f"{file.size / 1e6:.2f} MB" for file in (ordinary, adapted)]
    header = ["Ordinary int8 file", "For MediaPipe", "A text in MediaPipe, with its start"]
    print_table(header, [[*sizes, f"{seconds / len(texts) * 1000:.1f} ms"]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    mediapipe(parser.parse_args().data)
