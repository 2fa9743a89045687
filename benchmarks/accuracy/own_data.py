"""The default settings on full-size sets, each start on a few texts, and a million rows."""

import json
import random
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks.accuracy.small_data import label_by_tf_idf
from benchmarks.peers.contenders import WORK
from benchmarks.timing import measure_peak, print_table, python, shuffled
from runtime.labelled import Examples
from runtime.quality.metrics import measure
from train.data.outputs import write_examples

OUT = WORK / "own"
SETS = {"sst2": "dev", "tweets": "test", "emotion": "test", "spanish": "test"}


def examples_file(name: str, pairs: Iterable[tuple[str, str]]) -> Path:
    write_examples(OUT / f"{name}.jsonl", pairs)
    return OUT / f"{name}.jsonl"


def _distinct(path: Path) -> list[tuple[str, str]]:
    return list(dict(zip(*shuffled(path), strict=True)).items())


def _figures(result: dict[str, float]) -> list[str]:
    return [f"{result[name] * 100:.2f}" for name in ("accuracy", "recall", "f1")]


def trained_figures(training: Path, test: Path, *options: str, out: Path = OUT) -> list[str]:
    """From the int8 file, where a text without a label counts as wrong."""
    python("-m", "train", "--data", training, "--out", out, *options)
    python("-m", "export.tflite", out / "model.keras", "--quantize", "int8")
    result = json.loads(
        python("-m", "runtime.evaluate", "--model", out / "model.int8.tflite", "--data", test, "--json")
    )
    return [*_figures(result), f"{result['abstained'] / result['count']:.2%}"]


def _tf_idf(training: Path, test: Path) -> list[str]:
    texts, labels = shuffled(test)
    guesses = label_by_tf_idf(Examples(*shuffled(training)), texts)
    return [*_figures(measure(labels, guesses, sorted(set(labels)))), ""]


FIGURES = ["Accuracy", "Macro recall", "Macro F1", "No label"]


def other_sets(data: Path) -> None:
    sets = {
        name: (data / name / "train.csv.gz", data / name / f"{test}.csv.gz") for name, test in SETS.items()
    }
    chinese = _distinct(data / "chinese/all.csv.gz")
    fifth = len(chinese) // 5
    sets["chinese"] = (
        examples_file("chinese-train", chinese[fifth:]),
        examples_file("chinese-test", chinese[:fifth]),
    )
    ways: dict[str, Callable[..., list[str]]] = {"default": trained_figures, "TF-IDF": _tf_idf}
    rows = ([name, way, *figures(*files)] for name, files in sets.items() for way, figures in ways.items())
    print_table(["Data", "Model", *FIGURES], rows)


def fine_tuning(data: Path) -> None:
    """What each start gives, on texts of a kind that the pretrained model has not seen."""
    pairs = zip(*shuffled(data / "small/stackoverflow-train.csv.gz"), strict=True)
    files = examples_file("few", list(pairs)[:500]), data / "small/stackoverflow-test.csv.gz"
    rows = [
        ["`--init pretrained`", *trained_figures(*files, "--init", "pretrained")],
        ["`--init`, an IMDB model", *trained_figures(*files, "--init", str(WORK / "bilstm/model.keras"))],
        ["`--model bilstm`", *trained_figures(*files, "--model", "bilstm")],
        ["TF-IDF", *_tf_idf(*files)],
    ]
    print_table(["500 Stack Overflow posts", *FIGURES], rows)


def many_rows(data: Path) -> None:
    """One epoch, with all that comes before and after it. A row is two SST-2 phrases of one label."""
    pairs = list(zip(*shuffled(data / "sst2/train.csv.gz"), strict=True))
    phrases = {
        label: [text for text, other in pairs if other == label] for label in {label for _, label in pairs}
    }
    chance, rows = random.Random(0), []
    for count in (100_000, 1_000_000):
        path = examples_file(
            "many",
            (
                (f"{text} {chance.choice(phrases[label])}", label)
                for text, label in chance.choices(pairs, k=count)
            ),
        )
        start = time.perf_counter()
        peak = measure_peak("train", "--data", path, "--out", OUT, "--model", "bilstm", "--epochs", 1)
        rows.append([f"{count:,}", f"{time.perf_counter() - start:.0f}", f"{peak:,.0f}"])
    print_table(["Rows", "Seconds", "Peak MB"], rows)
