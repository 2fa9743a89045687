"""What the command line adds to `Classifier`: start-up, standard input, `--input`, and its memory."""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from runtime import Classifier
from runtime.tables.reader import read_texts

_PEAK = (
    "import sys; from runtime.__main__ import main; main(sys.argv[1:]); "
    "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
)


def _python(*arguments: object, piped: bytes | None = None) -> bytes:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, input=piped, capture_output=True, check=True).stdout


def _seconds(*jobs: Callable[[], object], repeats: int) -> list[float]:
    """The median time of each job. They take turns, so that a slow spell hits them all."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return list(map(median, times))


def _write(path: Path, texts: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])


def _speeds(texts: list[str], source: Path) -> str:
    classifier = Classifier()
    _write(source, texts)
    lines = "\n".join(text.replace("\n", " ") for text in texts).encode()
    batch, file, piped = _seconds(
        lambda: classifier.predict_batch(texts),
        lambda: _python("-m", "runtime", "--input", source, "--output", source.with_name("out.csv")),
        lambda: _python("-m", "runtime", piped=lines),
        repeats=3,
    )
    return (
        f"predict_batch {len(texts) / batch:,.0f} a second; with start-up, "
        f"--input {batch / file:.2f} times that and standard input {batch / piped:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    data = parser.parse_args().data
    numpy, one_text = _seconds(
        lambda: _python("-c", "import numpy"), lambda: _python("-m", "runtime", "great film"), repeats=15
    )
    print(f"one text: {one_text * 1000:.0f} ms, {one_text / numpy:.2f} times `import numpy`")
    sentences, reviews = (list(read_texts(data / name / "train.csv.gz")) for name in ("sst2", "imdb"))
    random.Random(0).shuffle(sentences)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "in.csv")
        for name, texts in (("SST-2 phrases", sentences * 4), ("IMDB reviews", reviews * 2)):
            print(f"{len(texts):,} {name}: {_speeds(texts, source)}")
        for rows in (100_000, 1_000_000):
            _write(source, islice(cycle(sentences), rows))
            peak = int(_python("-c", _PEAK, "--input", source, "--output", source.with_name("out.csv")))
            print(f"--input, {rows:,} phrases: peak {peak * 1024 / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
