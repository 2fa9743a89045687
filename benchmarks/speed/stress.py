"""Memory and correctness under load, on the pretrained model. A busy machine gives the same figures."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peak import read_megabytes
from benchmarks.peers.contenders import our_entry
from benchmarks.speed.commands import labelling, write_table
from benchmarks.timing import Job, measure_peak, print_table, python, run_once, shuffled
from runtime import Classifier
from runtime.tables.reader import read_texts

THREADS = 8
ROUNDS, ROUND_PREDICTIONS = 10, 100_000
TEXTS = {
    "One word": "good",
    "200,000 characters of prose": "not a good film, so " * 10_000,
    "One word of 200,000 letters": "a" * 200_000,
    "200,000 emoji": "\U0001f600" * 200_000,
    "200,000 Han characters, 40,000 distinct": "".join(chr(0x20000 + i % 40_000) for i in range(200_000)),
    "200,000 combining marks, out of order": "\u0301" * 100_000 + "\u0316" * 100_000,
    "200,000 characters that NFKC makes 18 each (refused)": "\ufdfa" * 200_000,
}


def stress(data: Path) -> None:
    jobs = {backend: Job(our_entry(backend=backend)) for backend in (Classifier().backend, "numpy")}
    rows = (
        [name, *(f"{run_once(job, text, refused='refused' in name).peak:.1f}" for job in jobs.values())]
        for name, text in TEXTS.items()
    )
    print_table(["Load and predict once, peak MB", *jobs], rows)

    sentences = shuffled(data / "sst2/dev.csv.gz")[0]
    print()
    for count in (100_000, 1_000_000):
        with TemporaryDirectory() as folder:
            source = write_table(Path(folder), "csv", islice(cycle(sentences), count))
            megabytes = measure_peak("runtime", *labelling(source))
        print(f"--input, {count:,} sentences: peak {megabytes:.1f} MB", flush=True)

    print(python("-m", "benchmarks.speed.stress", data), end="")  # apart, for a memory of its own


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
        return f"{read_megabytes('VmRSS'):.0f}"

    rows: list[tuple[str, int, str]] = [("0", 0, resident())]
    with ThreadPoolExecutor(THREADS) as pool:
        for done in range(1, ROUNDS + 1):
            wrong = sum(pool.map(differences, range(done * THREADS, (done + 1) * THREADS)))
            rows.append((f"{done * ROUND_PREDICTIONS:,}", rows[-1][1] + wrong, resident()))
    print_table([f"Predictions from {THREADS} threads", "Unlike the serial ones", "Resident MB"], rows)


if __name__ == "__main__":
    shared_by_threads(sys.argv[1])
