"""Time the Java library's tokenizer against its model, on a desktop JVM. Needs .ci/install-android."""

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
            rows.append([name, *(f"{mean:,.0f} µs" for mean in np.median(passes, axis=0))])
    print_table(["Mean for one text", "Tokenize", "Run the model", "Run it again, with no resize"], rows)
