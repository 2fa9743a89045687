"""Time the Java library's tokenizer against its model, on a desktop JVM. Needs .ci/install-android."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table, shuffled
from harness.jvm import Jvm
from runtime.classifier import PRETRAINED
from runtime.text.splitter import MAX_CHARACTERS


def android(data: Path) -> None:
    reviews, sentences = (shuffled(data / name)[0] for name in ("imdb/test.csv.gz", "sst2/dev.csv.gz"))
    groups = {
        "SST-2 sentence": sentences * 8,
        "IMDB review": reviews[:2000],
        # Each is a little shorter than the one before, so that each needs a resize.
        f"{MAX_CHARACTERS:,} characters": [
            " ".join(reviews[:500])[: MAX_CHARACTERS - 200 * i] for i in range(10)
        ],
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        jvm = Jvm(Path(folder))
        for name, texts in groups.items():
            _warm_up, *passes = jvm("time", PRETRAINED, lines=texts)
            tokenize, run, again = np.median(passes, axis=0)
            rows.append([name, *(f"{mean:,.1f} µs" for mean in (tokenize, run, again)), f"{run / again:.2f}"])
        one_length, every_length = jvm("memory", PRETRAINED)
    header = ["Mean for one text", "Tokenize", "Run at a new length", "Run again, with no resize", "Ratio"]
    print_table(header, rows)
    print(f"\nMemory added by texts of every length up to 2,000 ids: {every_length - one_length:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    android(parser.parse_args().data)
