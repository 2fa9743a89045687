"""Memory and correctness under load, on the pretrained model. A busy machine gives the same figures."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.commands import labelling, write_table
from benchmarks.timing import PRINT_PEAK, print_table, python, shuffled
from runtime import Classifier
from runtime.tables.reader import read_texts

THREADS = 8
ROUNDS, ROUND_PREDICTIONS = 10, 100_000
# As source code, for a process of their own.
TEXTS = {
    "One word": "'good'",
    "200,000 characters of prose": "'not a good film, so ' * 10_000",
    "One word of 200,000 letters": "'a' * 200_000",
    "200,000 emoji": r"'\U0001f600' * 200_000",
    "200,000 Han characters, 40,000 distinct": "''.join(chr(0x20000 + i % 40_000) for i in range(200_000))",
    "200,000 combining marks, out of order": r"'\u0301' * 100_000 + '\u0316' * 100_000",
    "200,000 characters that NFKC makes 18 each (refused)": r"'\ufdfa' * 200_000",
}
_PREDICT = """import contextlib, runtime
with contextlib.suppress(runtime.SentimentError):
    runtime.Classifier(backend={backend!r}).predict({text})
"""


def stress(data: Path) -> None:
    def peak(code: str, *arguments: object) -> str:
        return f"{float(python('-c', code + PRINT_PEAK, *arguments)):.1f}"

    backends = Classifier().backend, "numpy"
    print_table(
        ["Load and predict once, peak MB", *backends],
        (
            [name, *(peak(_PREDICT.format(backend=backend, text=text)) for backend in backends)]
            for name, text in TEXTS.items()
        ),
    )

    sentences = shuffled(data / "sst2/dev.csv.gz")[0]
    print()
    for count in (100_000, 1_000_000):
        with TemporaryDirectory() as folder:
            source = write_table(Path(folder), "csv", islice(cycle(sentences), count))
            megabytes = peak("from runtime.__main__ import main; main(); ", *labelling(source))
        print(f"--input, {count:,} sentences: peak {megabytes} MB", flush=True)

    print(
        python("-c", "import sys, benchmarks.speed.stress as s; s.shared_by_threads(sys.argv[1])", data),
        end="",
    )


def shared_by_threads(data: str) -> None:
    """Sentences, with a review for every ten, from many threads on one classifier."""
    sentences, reviews = (read_texts(Path(data, name)) for name in ("sst2/train.csv.gz", "imdb/test.csv.gz"))
    texts = [*islice(sentences, 10_000), *islice(reviews, 1_000)]
    classifier = Classifier()
    serial = {text: classifier.predict(text) for text in texts}

    def differences(seed: int) -> int:
        chosen = random.Random(seed).choices(texts, k=ROUND_PREDICTIONS // THREADS)
        return sum(classifier.predict(text) != serial[text] for text in chosen)

    def resident() -> str:
        return f"{int(Path('/proc/self/status').read_text().split('VmRSS:')[1].split()[0]) * 1024 / 1e6:.0f}"

    rows: list[tuple[str, int, str]] = [("0", 0, resident())]
    with ThreadPoolExecutor(THREADS) as pool:
        for done in range(1, ROUNDS + 1):
            wrong = sum(pool.map(differences, range(done * THREADS, (done + 1) * THREADS)))
            rows.append((f"{done * ROUND_PREDICTIONS:,}", rows[-1][1] + wrong, resident()))
    print_table([f"Predictions from {THREADS} threads", "Unlike the serial ones", "Resident MB"], rows)
