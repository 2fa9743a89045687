"""Our interfaces and backends against the stock converter, text in and label out."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.peers.contenders import WORK, stock_tflite
from benchmarks.timing import OLD_PYTHON, PRINT_PEAK, print_table, python, seconds, shuffled
from runtime import Classifier

DEFAULT = WORK / "bilstm/model.int8.tflite"
ROUNDS = 11

Job = tuple[Callable[[Sequence[str]], object], int]  # what handles many texts, and how many it gets


def _each(function: Callable[[str], Any]) -> Callable[[Sequence[str]], object]:
    return lambda texts: list(map(function, texts))


def _compare(title: str, jobs: Mapping[str, Job], data: Path) -> None:
    """The mean time a text, and the speed as a multiple of the first job's."""
    kinds = shuffled(data / "imdb/test.csv.gz")[0], shuffled(data / "sst2/dev.csv.gz")[0] * 3
    columns = []
    for texts in kinds:
        times = seconds({name: partial(run, texts[:count]) for name, (run, count) in jobs.items()}, ROUNDS)
        each = [times[name] / count for name, (_, count) in jobs.items()]
        columns += [[f"{time * 1e6:,.0f}" for time in each], [f"{each[0] / time:.1f}" for time in each]]
    print_table([title, "Review, µs", "Speed", "Sentence, µs", "Speed"], zip(jobs, *columns, strict=True))


def interfaces(data: Path) -> None:
    default = Classifier(DEFAULT)
    jobs: dict[str, Job] = {
        "stock int8": (_each(stock_tflite("stock.int8.tflite").predict), 200),
        "`predict`": (_each(default.predict), 2000),
        "`predict_batch`": (default.predict_batch, 2000),
        "`predict_batch`, `threads=2`": (Classifier(DEFAULT, threads=2).predict_batch, 2000),
        "`explain`": (_each(default.explain), 20),
    }
    for name, classifier, count in (
        ("`onnxruntime`", Classifier(DEFAULT.with_suffix(".onnx")), 500),
        ("`numpy`", Classifier(DEFAULT, backend="numpy"), 200),
        ("tutorial weights, `litert`", Classifier(WORK / "tutorial-bilstm/model.int8.tflite"), 200),
        ("tutorial weights, `onnxruntime`", Classifier(WORK / "tutorial-bilstm/model.int8.onnx"), 200),
    ):
        jobs[f"{name}: `predict`"] = _each(classifier.predict), count
        jobs[f"{name}: `predict_batch`"] = classifier.predict_batch, count
    _compare("int8 files", jobs, data)


def old_interpreter(data: Path) -> None:
    code = (
        "import sys, pathlib, benchmarks.speed.predict as s; s._on_tflite_runtime(pathlib.Path(sys.argv[1]))"
    )
    print(python("-c", code, data, executable=OLD_PYTHON), end="")


def _on_tflite_runtime(data: Path) -> None:
    jobs: dict[str, Job] = {"stock float": (_each(stock_tflite("stock.tflite").predict), 100)}
    for name, path in (("float", WORK / "bilstm/model.tflite"), ("int8", DEFAULT)):
        classifier = Classifier(path, backend="tflite-runtime")
        jobs[f"{name}: `predict`"] = _each(classifier.predict), 1000
        jobs[f"{name}: `predict_batch`"] = classifier.predict_batch, 1000
    _compare("tflite-runtime 2.14", jobs, data)


def long_texts(data: Path) -> None:
    words = " ".join(shuffled(data / "imdb/test.csv.gz")[0][:300]).split()
    rows = []
    for path, backend in (
        (DEFAULT, "litert"),
        (DEFAULT.with_suffix(".onnx"), "onnxruntime"),
        (DEFAULT, "numpy"),
    ):
        classifier = Classifier(path, backend=backend)
        # Ten different texts against the one that joins them: the same words, so no cache favours either.
        parts = [" ".join(words[start : start + 3000]) for start in range(0, 30_000, 3000)]
        whole = " ".join(parts)
        times = seconds(
            {"parts": partial(_each(classifier.predict), parts), "whole": partial(classifier.predict, whole)},
            25,
        )
        explain = seconds({"": partial(classifier.explain, whole)}, 1)[""]
        load = f"from runtime import Classifier; c = Classifier('{path}', backend='{backend}'); "
        peaks = [
            python("-c", f"{load} c.predict({text}); {PRINT_PEAK}")
            for text in ("'good'", "'\\u597d' * 200_000")
        ]
        rows.append(
            [
                *(backend, f"{times['parts'] * 100:.1f}", f"{times['whole'] * 1000:.1f}"),
                *(f"{10 * times['whole'] / times['parts']:.1f}", f"{explain:.1f}"),
                *(f"{float(peak):.0f}" for peak in peaks),
            ]
        )
    header = ["Backend", "3,000 words, ms", "30,000 words, ms", "Ratio", "`explain` on 30,000, s"]
    print_table([*header, "Peak MB, one word", "Peak MB, 200,000 tokens"], rows)
