"""Our speed against release 0.1.0, fastText and the stock converter, beside what we hold it to."""

import io
import subprocess
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median, quantiles

from benchmarks.peers.contenders import DEFAULT, PEERS, WORK, Entry, our_entry
from benchmarks.platforms.android import android
from benchmarks.speed.commands import commands
from benchmarks.timing import Job, print_table, python, read_reviews, read_sentences, run_once, take_turns

RELEASE_COMMIT, RELEASE = "fb1af3e", WORK / "release"
ONNX, RELEASE_ONNX = WORK / "pretrained.int8.onnx", WORK / "release.int8.onnx"
LONGEST = "好" * 200_000
PASSES = 3  # each with fresh processes, since one can be unlucky in where its memory lies


@dataclass(frozen=True)
class _Target:
    name: str
    ours: Job
    other: Job
    texts: Sequence[str]
    count: int  # of texts in a round
    least: float  # our speed, as a multiple of the other's
    aim: float | None = None


def targets(data: Path) -> None:
    """Needs the stages `files` and `fasttext_models`. The last tables are for the commands and for Java."""
    _prepare()
    header = [
        "One thread unless said",
        "Ours, µs",
        "The other, µs",
        "Speed",
        "Middle half",
        "Must",
        "Aim",
        "Met",
    ]
    print_table(header, map(_measure, _list_targets(read_reviews(data), read_sentences(data))))
    pairs = {
        "litert": (our_entry(), our_entry()),
        "numpy": (our_entry(backend="numpy"), our_entry(backend="numpy")),
        "onnxruntime": (our_entry(ONNX), our_entry(RELEASE_ONNX)),
    }
    rows = []
    for backend, (ours, released) in pairs.items():
        jobs = Job(ours), Job(released, code=RELEASE)
        rows.append(
            [backend, *(f"{run_once(job, text).peak:.0f}" for text in ("good", LONGEST) for job in jobs)]
        )
    print_table(["Peak MB", "One word", "The release's", "The longest text", "The release's"], rows)
    commands(data)
    android(data)


def _prepare() -> None:
    """The release's code, and each side's pretrained model in ONNX."""
    if not RELEASE_ONNX.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT, "runtime", "export"])
        with tarfile.open(fileobj=io.BytesIO(archive)) as code:
            code.extractall(RELEASE, filter="data")
        python(*_exporting(RELEASE_ONNX), folder=RELEASE)
    python(*_exporting(ONNX))


def _exporting(out: Path) -> Sequence[object]:
    return "-m", "export.onnx", "pretrained", "--quantize", "int8", "--out", out.resolve()


def _list_targets(reviews: Sequence[str], sentences: Sequence[str]) -> Iterator[_Target]:
    def both(entry: Entry, method: str = "predict_each") -> tuple[Job, Job]:
        return Job(entry, method), Job(entry, method, RELEASE)

    one, batch = both(our_entry()), both(our_entry(), "predict_all")
    yield _Target("Pretrained `predict`, reviews, against the release", *one, reviews, 600, 1, 1.5)
    yield _Target("The same, sentences", *one, sentences, 1_400, 1, 1.5)
    yield _Target("Pretrained `predict_batch`, reviews, against the release", *batch, reviews, 2_000, 1.3, 2)
    yield _Target("The same, sentences", *batch, sentences, 1_400, 1.3, 2)

    imdb, fasttext = Job(our_entry(DEFAULT), "predict_all"), Job(PEERS["fastText"], "predict_all")
    threaded = replace(imdb, entry=our_entry(DEFAULT, threads=2))
    yield _Target(
        "The IMDB model's `predict_batch`, against fastText", imdb, fasttext, reviews, 2_000, 0.75, 1
    )
    yield _Target("The same with `threads=2`", threaded, fasttext, reviews, 2_000, 1, 2)
    yield _Target("`threads=2` against one thread, reviews", threaded, imdb, reviews, 2_000, 1.6)
    yield _Target("The same, sentences", threaded, imdb, sentences, 1_400, 1)
    single, stock = Job(our_entry(DEFAULT)), Job(PEERS["stock TFLite int8"])
    yield _Target("The IMDB model's `predict`, against stock int8", single, stock, reviews, 300, 7, 10)

    explain, numpy = both(our_entry(), "explain_each"), both(our_entry(backend="numpy"))
    yield _Target("`explain` on a review, against the release", *explain, reviews, 40, 3, 10)
    yield _Target("`numpy` backend, one sentence, against the release", *numpy, sentences, 300, 2, 4)
    onnx = Job(our_entry(ONNX)), Job(our_entry(RELEASE_ONNX), code=RELEASE)
    yield _Target("ONNX Runtime, one sentence, against the release", *onnx, sentences, 1_000, 1.5)


def _measure(target: _Target) -> list[object]:
    ours, other = [], []
    for _ in range(PASSES):
        our_times, other_times = take_turns([target.ours, target.other], target.texts, target.count)
        ours += our_times
        other += other_times
    low, speed, high = quantiles([theirs / own for own, theirs in zip(ours, other, strict=True)])
    figures = f"{median(ours):,.1f}", f"{median(other):,.1f}", f"{speed:.2f}", f"{low:.2f} to {high:.2f}"
    return [target.name, *figures, target.least, target.aim or "", "yes" if speed >= target.least else "no"]
