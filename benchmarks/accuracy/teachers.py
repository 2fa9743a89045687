"""What teachers give: on IMDB and on the emotion set."""

from functools import partial
from pathlib import Path

from benchmarks.accuracy.own_data import FIGURES, examples_file, trained_figures
from benchmarks.peers.contenders import WORK
from benchmarks.timing import print_table, seconds, shuffled
from runtime.labelled import read_labelled

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def _distilled(data: Path, name: str, *options: str) -> None:
    test = data / "imdb/test.csv.gz"
    barred = set(shuffled(test)[0])
    rows = read_labelled([data / "imdb/train.csv.gz"])
    pairs = zip(rows.texts, rows.labels, strict=True)
    training = examples_file("imdb-train", (pair for pair in pairs if pair[0] not in barred))
    # With --test, training leaves out the unlabelled reviews that repeat a test review.
    teaching = "--model", "bilstm", "--unlabelled", str(data / "imdb/unlabelled.csv.gz"), "--test", str(test)
    row: list[str] = []
    run = partial(trained_figures, training, test, *teaching, *options, out=WORK / name)
    time = seconds({name: lambda: row.extend(run())}, 1)[name]
    size = (WORK / name / "model.int8.tflite").stat().st_size
    print_table(["IMDB", *FIGURES, "kB", "Minutes"], [[name, *row, f"{size / 1000:.1f}", f"{time / 60:.1f}"]])


def unlabelled(data: Path) -> None:
    _distilled(data, "unlabelled")


def max_size(data: Path) -> None:
    _distilled(data, "max-size", "--max-size", "300kB")


def encoder(data: Path) -> None:
    files = data / "emotion/train.csv.gz", data / "emotion/test.csv.gz"
    more = "--unlabelled", str(data / "tweets/train.csv.gz"), "--test", str(files[1])
    ways = {
        "alone": (),
        "`--unlabelled`": more,
        "`--unlabelled` and `--teacher`": (*more, "--teacher", ENCODER),
    }
    rows = (
        [name, *trained_figures(*files, *options, out=WORK / "emotion")] for name, options in ways.items()
    )
    print_table(["Emotion", *FIGURES], rows)
