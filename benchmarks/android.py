"""Time the Java library's tokenizer against its model, on a desktop JVM. Needs .ci/install-android."""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np

from runtime.classifier import PRETRAINED
from runtime.labelled import read_labelled
from tests.android.jvm import Jvm

REVIEWS = 5000
STEPS = "Tokenize", "Run the model, resized for each review", "Run the model again at the same length"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--model", type=Path, default=PRETRAINED)
    arguments = parser.parse_args()
    texts = random.Random(0).sample(list(read_labelled([arguments.data / "imdb/test.csv.gz"]).texts), REVIEWS)
    with tempfile.TemporaryDirectory() as folder:
        _warm_up, *passes = Jvm(Path(folder))("time", arguments.model, lines=texts)
    print("| Step | Mean for a review |\n|---|---|")
    for step, microseconds in zip(STEPS, np.median(passes, axis=0), strict=True):
        print(f"| {step} | {microseconds:.0f} µs |")


if __name__ == "__main__":
    main()
