"""What the command line adds to `Classifier`: start-up, standard input, `--input`, and its memory."""

import csv
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path

from benchmarks.peers import WORK
from benchmarks.speed import DEFAULT
from benchmarks.timing import PRINT_PEAK, print_table, python, seconds, shuffled
from runtime import Classifier

SOURCE = WORK / "in.csv"
_MODEL = "--model", DEFAULT
_LABEL = *_MODEL, "--input", SOURCE, "--output", WORK / "out.csv"


def _write(texts: Iterable[str]) -> None:
    with SOURCE.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *((text, "positive") for text in texts)])


def _speeds(texts: list[str]) -> list[str]:
    classifier = Classifier(DEFAULT)
    _write(texts)
    lines = "\n".join(text.replace("\n", " ") for text in texts).encode()
    jobs = {
        "batch": lambda: classifier.predict_batch(texts),
        "file": lambda: python("-m", "runtime", *_LABEL),
        "piped": lambda: python("-m", "runtime", *_MODEL, piped=lines),
        "evaluate": lambda: python("-m", "runtime.evaluate", *_MODEL, "--data", SOURCE),
    }
    batch, *others = seconds(jobs, 3).values()
    return [f"{len(texts) / batch:,.0f}", *(f"{batch / time:.2f}" for time in others)]


def commands(data: Path) -> None:
    sentences, reviews = (shuffled(data / name)[0] for name in ("sst2/dev.csv.gz", "imdb/test.csv.gz"))
    kinds = {"sentences": sentences * 300, "reviews": reviews * 2}
    header = ["With start-up", "`predict_batch`, a second", "`--input`", "Standard input", "`runtime.evaluate`"]
    print_table(header, ([f"{len(texts):,} {name}", *_speeds(texts)] for name, texts in kinds.items()))

    jobs = {"numpy": lambda: python("-c", "import numpy"), "ours": lambda: python("-m", "runtime", "great film")}
    numpy, ours = seconds(jobs, 21).values()
    print(f"\nOne text: {ours * 1000:.0f} ms, {ours / numpy:.2f} times `import numpy`")
    for rows in (100_000, 1_000_000):
        _write(islice(cycle(sentences), rows))
        peak = python("-c", f"import sys, runtime.__main__ as m; m.main(sys.argv[1:]); {PRINT_PEAK}", *_LABEL)
        print(f"--input, {rows:,} sentences: peak {float(peak):.1f} MB")
