"""Timing, and the data and tables that all benchmarks share."""

import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from runtime.labelled import read_labelled

OLD_PYTHON = Path(".tools/pythons/oldest/bin/python")  # has tflite-runtime 2.14
PRINT_PEAK = "print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) * 1024 / 1e6)"


def python(*arguments: object, piped: bytes | None = None, executable: Path | None = None) -> str:
    command = [str(executable or sys.executable), *map(str, arguments)]
    return subprocess.run(command, input=piped, capture_output=True, check=True).stdout.decode()


def seconds(jobs: Mapping[Any, Callable[[], object]], repeats: int) -> dict[Any, float]:
    """The median time of each job. They take turns, so that a slow spell hits them all."""
    times: dict[Any, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: median(taken) for name, taken in times.items()}


def shuffled(path: Path) -> tuple[list[str], list[str]]:
    """A labelled file's texts and labels, so that neither length nor label comes in order."""
    examples = read_labelled([path])
    order = random.Random(0).sample(range(len(examples.texts)), len(examples.texts))
    return [examples.texts[i] for i in order], [examples.labels[i] for i in order]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
