"""The default settings on other data than IMDB, fine-tuning on a few texts, and a million rows."""

import json
import random
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from benchmarks.peers.contenders import WORK
from benchmarks.timing import PRINT_PEAK, print_table, python, seconds, shuffled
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


def _tf_idf(training: Path, test: Path, class_weight: str | None) -> list[str]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    model = make_pipeline(words, LogisticRegression(C=10, class_weight=class_weight)).fit(*shuffled(training))
    texts, labels = shuffled(test)
    return [*_figures(measure(labels, list(model.predict(texts)), sorted(set(labels)))), ""]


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
    print_table(["Data", *FIGURES], ([name, *trained_figures(*files)] for name, files in sets.items()))


def fine_tuning(data: Path) -> None:
    """On the app reviews that the pretrained model was not trained on."""
    apps = _distinct(data / "apps/all.csv.gz")[:2500]
    files = examples_file("apps-train", apps[:500]), examples_file("apps-test", apps[500:])
    rows = [
        ["`--init pretrained`", *trained_figures(*files, "--init", "pretrained")],
        ["`--init`, an IMDB model", *trained_figures(*files, "--init", str(WORK / "bilstm/model.keras"))],
        ["from scratch", *trained_figures(*files)],
        ["TF-IDF", *_tf_idf(*files, None)],
        ["TF-IDF, balanced classes", *_tf_idf(*files, "balanced")],
    ]
    print_table(["500 app reviews", *FIGURES], rows)


def many_rows(data: Path) -> None:
    """One epoch, with all that comes before and after it. A row is two SST-2 phrases of one label."""
    pairs = list(zip(*shuffled(data / "sst2/train.csv.gz"), strict=True))
    phrases = {
        label: [text for text, other in pairs if other == label] for label in {label for _, label in pairs}
    }
    chance, rows = random.Random(0), []
    code = f"import sys; from train.__main__ import main; main(sys.argv[1:]); {PRINT_PEAK}"
    for count in (100_000, 1_000_000):
        path = examples_file(
            "many",
            (
                (f"{text} {chance.choice(phrases[label])}", label)
                for text, label in chance.choices(pairs, k=count)
            ),
        )
        printed: list[str] = []
        run = partial(python, "-c", code, "--data", path, "--out", OUT, "--epochs", 1)
        time = seconds({"": lambda: printed.append(run())}, 1)[""]  # noqa: B023
        rows.append([f"{count:,}", f"{time:.0f}", f"{float(printed[0].split()[-1]):,.0f}"])
    print_table(["Rows", "Seconds", "Peak MB"], rows)
