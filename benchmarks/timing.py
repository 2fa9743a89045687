"""Timing, and the data and tables that all benchmarks share."""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, Self

from benchmarks.peers.contenders import Entry
from runtime.labelled import Examples, read_labelled
from runtime.tables.reader import read_texts

OLD_PYTHON = Path(".tools/pythons/oldest/bin/python")  # has tflite-runtime 2.14
ROUNDS = 9
_ROOT = Path(__file__).parents[1]
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
_SENTENCES = (  # 14,615 that no model here has learned from
    *("dynasent/round1-test", "dynasent/round2-test", "goemotions/test", "vader/products-test"),
    *("sst2/dev", "apps/phone-sentences"),
)


def python(
    *arguments: object,
    piped: bytes | None = None,
    executable: Path | None = None,
    folder: Path | None = None,
    statuses: Collection[int] = (0,),
) -> str:
    command = [str(executable or sys.executable), *map(str, arguments)]
    result = subprocess.run(command, input=piped, cwd=folder, capture_output=True, check=False)
    if result.returncode not in statuses:
        raise RuntimeError(f"{' '.join(command)} failed:\n{result.stderr.decode()}")
    return result.stdout.decode()


def measure_peak(module: str, *arguments: object, statuses: Collection[int] = (0,)) -> float:
    """Run a command, for its peak memory in MB."""
    return float(python("-m", "benchmarks.peak", module, *arguments, statuses=statuses).split()[-1])


def seconds(jobs: Mapping[Any, Callable[[], object]], repeats: int) -> dict[Any, float]:
    """The median time of each job. They take turns, so that a slow spell hits them all."""
    times: dict[Any, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: median(taken) for name, taken in times.items()}


@dataclass(frozen=True)
class Job:
    entry: Entry
    method: str = "predict_each"  # of `Contender`
    code: Path = _ROOT  # the folder whose `runtime` it imports
    executable: Path = Path(sys.executable)


class Cost(NamedTuple):
    seconds: float
    peak: float  # the process's so far, in MB


class Worker:
    """A job in a fresh process, so that it shares no cache, no memory and no code with another."""

    def __init__(self, job: Job) -> None:
        self._method = job.method
        self._process = subprocess.Popen(
            [job.executable, "-P", "-m", "benchmarks.worker", json.dumps(job.entry, default=str)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": f"{job.code}{os.pathsep}{_ROOT}"},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def run(self, texts: Sequence[str], *, refused: bool = False) -> Cost:
        """`refused` says whether the texts must be refused."""
        process = self._process
        assert process.stdin and process.stdout and process.stderr
        print(json.dumps([self._method, texts]), file=process.stdin, flush=True)
        if not (reply := process.stdout.readline()):
            raise RuntimeError(process.stderr.read())
        taken, peak, refusal = json.loads(reply)
        if bool(refusal) != refused:
            raise RuntimeError(refusal or "the texts were not refused")
        return Cost(taken, peak)


def run_once(job: Job, text: str, *, refused: bool = False) -> Cost:
    with Worker(job) as worker:
        return worker.run([text], refused=refused)


def take_turns(jobs: Sequence[Job], texts: Sequence[str], count: int) -> list[list[float]]:
    """Each job's µs a text in each round. A round has `count` new texts, and the first only warms up."""
    if len(texts) < (ROUNDS + 1) * count:
        raise ValueError(f"{len(texts):,} texts are too few for rounds of {count:,}")
    times: list[list[float]] = [[] for _ in jobs]
    with ExitStack() as stack:
        workers = [stack.enter_context(Worker(job)) for job in jobs]
        for start in range(0, (ROUNDS + 1) * count, count):
            for worker, taken in zip(workers, times, strict=True):
                taken.append(worker.run(texts[start : start + count]).seconds / count * 1e6)
    return [taken[1:] for taken in times]


def read_reviews(data: Path) -> list[str]:
    return shuffled(data / "imdb/test.csv.gz")[0]


def read_sentences(data: Path) -> list[str]:
    texts = [text for name in _SENTENCES for text in read_texts(data / f"{name}.csv.gz")]
    return random.Random(0).sample(texts, len(texts))


def read_shuffled(path: Path) -> Examples:
    """A labelled file, so that neither length nor label comes in order."""
    examples = read_labelled([path])
    return examples.subset(random.Random(0).sample(range(len(examples)), len(examples)))


def shuffled(path: Path) -> tuple[list[str], list[str]]:
    examples = read_shuffled(path)
    return list(examples.texts), list(examples.labels)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
