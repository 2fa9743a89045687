"""Measure start-up time, latency, throughput and peak memory on this device, for each installed backend."""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from runtime import backends, modelfile
from runtime.classifier import PRETRAINED, Classifier
from runtime.cli.arguments import add_model_arguments, load_classifier
from runtime.cli.command import Arguments, aligned, command
from runtime.errors import SentimentError
from runtime.tables.options import ReadOptions

TEXTS = 1_000
_WORDS = {"sentences": (4, 30), "reviews": (60, 400)}  # the fewest and the most


def bench(classifier: Classifier, texts: Sequence[str], seconds: float) -> dict[str, float]:
    """Time `predict` for about half of `seconds`, and `predict_batch` for the rest."""
    classifier.predict(texts[0])
    latencies = []
    end = time.perf_counter() + seconds / 2
    for text in cycle(texts):
        start = time.perf_counter()
        classifier.predict(text)
        latencies.append(time.perf_counter() - start)
        if start > end:
            break
    batch = texts[: 4 * len(latencies)]  # so that a slow board finishes in time
    done, start = 0, time.perf_counter()
    while not done or time.perf_counter() - start < seconds / 2:
        done += len(classifier.predict_batch(batch))
    speed = done / (time.perf_counter() - start)
    median, p99 = np.percentile(latencies, [50, 99]) * 1000
    return {"median_ms": median, "p99_ms": p99, "calls": len(latencies), "texts_per_second": speed}


def _workloads(classifier: Classifier, data: Path | None, options: ReadOptions) -> dict[str, list[str]]:
    if data:
        from runtime.tables.reader import read_texts  # would add to the memory that is measured

        with closing(read_texts(data, options)) as stream:
            if texts := list(islice(stream, TEXTS)):
                return {data.name: texts}
        raise SentimentError(f"{data} has no texts: check the file and --text-column")
    # Time depends on a text's length and not on its sense, so the model's own words do for any language.
    words = [word for word in classifier.manifest.vocabulary[:2_000] if word.isalpha()] or ["word"]
    chance = random.Random(0)
    return {
        name: [" ".join(chance.choices(words, k=chance.randint(*lengths))) for _ in range(TEXTS)]
        for name, lengths in _WORDS.items()
    }


def _peak_megabytes() -> float | None:
    if sys.platform == "linux":  # where getrusage would count the parent's peak too
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return None


def _run(module: str, arguments: Sequence[str]) -> tuple[str, float]:
    """A command's output and seconds, in a new process that imports what this one would."""
    start = time.perf_counter()
    process = subprocess.run(
        [sys.executable, "-P", "-m", module, *arguments],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if process.returncode:
        last_line = process.stderr.strip().rpartition("\n")[2].removeprefix("error: ")
        raise SentimentError(last_line or f"it stopped with status {process.returncode}: try another backend")
    return process.stdout, time.perf_counter() - start


def _measure_apart(backend: str, model: Path, argv: Sequence[str]) -> dict[str, Any]:
    try:
        output, _ = _run("runtime.bench", [*argv, "--backend", backend, "--in-process"])
        starts = [_run("runtime", [f"--model={model}", "--backend", backend, "good"])[1] for _ in range(3)]
    except SentimentError as error:
        return {"error": str(error)}
    return {"startup_ms": float(np.median(starts)) * 1000, **json.loads(output)}


def _report(results: dict[str, dict[str, Any]]) -> str:
    rows = [["backend", "start-up ms", "peak MB", "texts", "median ms", "p99 ms", "batch texts/s"]]
    failures = [f"{backend}: {result['error']}" for backend, result in results.items() if "error" in result]
    for backend, result in results.items():
        for name, speed in result.get("texts", {}).items():
            peak = f"{result['peak_mb']:.0f}" if result["peak_mb"] else "unknown"
            times = f"{speed['median_ms']:.3f}", f"{speed['p99_ms']:.3f}", f"{speed['texts_per_second']:,.0f}"
            rows.append([backend, f"{result['startup_ms']:.0f}", peak, name, *times])
    return "\n".join([aligned(rows), *failures])


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(prog="python -m runtime.bench", description=__doc__)
    parser.add_argument(
        "--data", type=Path, metavar="PATH", help=f"time the first {TEXTS:,} texts of this file"
    )
    parser.add_argument("--seconds", type=float, default=2, help="for each row of the table (default: 2)")
    parser.add_argument("--json", action="store_true", help="print one object")
    parser.add_argument("--in-process", action="store_true", help=argparse.SUPPRESS)
    add_model_arguments(parser, abstains=False)
    ReadOptions.add_arguments(parser, labelled=False)
    argv = sys.argv[1:] if argv is None else argv
    arguments = parser.parse_args(argv)
    options = ReadOptions.from_arguments(arguments)
    if not 0 < arguments.seconds <= 600:
        parser.error("--seconds must be above 0 and at most 600")

    if arguments.in_process:
        classifier = load_classifier(arguments)
        workloads = _workloads(classifier, arguments.data, options)
        speeds = {name: bench(classifier, texts, arguments.seconds) for name, texts in workloads.items()}
        print(json.dumps({"peak_mb": _peak_megabytes(), "texts": speeds}))
        return
    model = arguments.model or PRETRAINED
    content = modelfile.read(model)
    # With none installed, loading says what to install.
    names = (
        [arguments.backend]
        if arguments.backend
        else backends.installed(content) or [load_classifier(arguments).backend]
    )
    results = {name: _measure_apart(name, model, argv) for name in names}
    if all("error" in result for result in results.values()):
        raise SentimentError(results[names[0]]["error"])
    print(json.dumps(results) if arguments.json else _report(results))


if __name__ == "__main__":
    main()
