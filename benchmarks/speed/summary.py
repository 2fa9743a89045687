"""The summary: its topics on real reviews, and its time and memory on a million rows."""

import argparse
import csv
import gzip
import json
import os
import random
import subprocess
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.timing import print_table, python

PLANTED = "parking", "wifi", "gift card", "air conditioning", "loyalty points"
PLANTED_SHARE = 0.02  # of the reviews with one or two stars, for each topic
SENTENCES = (
    "The {} was a real letdown.",
    "Terrible {}.",
    "I am fed up with the {}.",
    "Their {} never works.",
    "And don't get me started on the awful {}!",
)


def _reviews(data: Path, name: str) -> Iterator[list[str]]:
    with gzip.open(data / f"stars/{name}.csv.gz", "rt", encoding="utf-8", newline="") as file:
        yield from islice(csv.reader(file), 1, None)


def _write(path: Path, rows: Iterable[list[str]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "stars"])
        writer.writerows(rows)
    return path


def _summarize(rows: list[list[str]]) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        return json.loads(
            python("-m", "runtime.summary", "--json", "--input", _write(Path(folder, "in.csv"), rows))
        )


def summary_topics(data: Path) -> None:
    """On every second review. The word lists and thresholds were chosen on the others."""
    table = []
    for name in ("play-store", "restaurants"):
        rows = list(islice(_reviews(data, name), 1, None, 2))
        first_ten = [each["topic"] for each in _summarize(rows)["complaints"][:10]]
        chance = random.Random(0)
        unhappy = [row for row in rows if row[1] in ("1", "2")]
        each_in = round(PLANTED_SHARE * len(unhappy))
        for row, topic in zip(chance.sample(unhappy, each_in * len(PLANTED)), PLANTED * each_in, strict=True):
            row[0] = f"{row[0].rstrip('. ')}. {chance.choice(SENTENCES).format(topic)}"
        result = _summarize(rows)
        found = [sum(each["topic"] in PLANTED for each in result[side]) for side in ("complaints", "praise")]
        table.append([name, f"{len(rows):,}", ", ".join(first_ten), *found])
    print_table(["Reviews", "Rows", "First ten complaints", "Of five planted: found", "Praised"], table)


def _measure(*arguments: object) -> tuple[float, float]:
    """A command's CPU seconds and peak megabytes."""
    command = [sys.executable, "-m", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def summary_speed(data: Path, rows: int = 1_000_000) -> None:
    """Rows are streamed to the files, since a child's peak memory starts from its parent's."""

    def reviews() -> Iterator[list[str]]:
        while True:
            yield from _reviews(data, "play-store")

    inputs = {
        "Play Store reviews": reviews(),
        "Two new words a row": ([f"The w{n}x was bad, but I love the y{n}z", "3"] for n in range(rows)),
    }
    table = []
    with TemporaryDirectory() as folder:
        for name, endless in inputs.items():
            source = "--input", _write(Path(folder, "in.csv"), islice(endless, rows))
            labelling, _ = _measure("runtime", *source, "--output", Path(folder, "out.csv"))
            seconds, peak = _measure(
                "runtime.summary", *source, "--by", "stars", "--output", Path(folder, "out.html")
            )
            table.append(
                [name, f"{labelling:.1f}", f"{seconds:.1f}", f"{seconds / labelling:.1f}", f"{peak:.0f}"]
            )
    print_table([f"{rows:,} rows", "Labelling, CPU s", "Summary, CPU s", "Times as long", "Peak MB"], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    summary_speed(arguments.data, arguments.rows)
    summary_topics(arguments.data)
