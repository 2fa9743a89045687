"""What the command line adds to `Classifier`, and what each kind of file costs. On the pretrained model."""

import csv
import gzip
import json
from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import print_table, python, read_reviews, seconds, shuffled
from runtime import Classifier
from runtime.labelled import read_labelled
from runtime.tables.reader import read_texts

KINDS = "csv", "csv.gz", "tsv", "jsonl", "xlsx", "folders"
SIZES = 500, 50_000  # rows


def write_table(folder: Path, kind: str, texts: Iterable[str]) -> Path:
    """A labelled file of one of the `KINDS`."""
    path, header = folder / f"in.{kind}", ("text", "label")
    rows = zip(texts, cycle(("negative", "positive")))
    if kind == "folders":
        for number, (text, label) in enumerate(rows):
            (path / label).mkdir(parents=True, exist_ok=True)
            (path / label / f"{number}.txt").write_text(text, encoding="utf-8")
    elif kind == "xlsx":
        from openpyxl import Workbook

        workbook = Workbook()
        for row in (header, *rows):
            workbook.active.append(row)
        workbook.save(path)
    else:
        with (gzip.open if kind == "csv.gz" else open)(path, "wt", encoding="utf-8", newline="") as file:
            if kind == "jsonl":
                file.writelines(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
            else:
                csv.writer(file, delimiter="\t" if kind == "tsv" else ",").writerows([header, *rows])
    return path


def labelling(source: Path) -> Sequence[object]:
    """The arguments of `python -m runtime` that label a file."""
    return "--input", source, "--output", source.with_name("out.csv")


def _speeds(texts: list[str]) -> list[str]:
    classifier = Classifier()
    lines = "\n".join(text.replace("\n", " ") for text in texts).encode()
    with TemporaryDirectory() as folder:
        source = write_table(Path(folder), "csv", texts)
        jobs = {
            "batch": lambda: classifier.predict_batch(texts),
            "file": lambda: python("-m", "runtime", *labelling(source)),
            "piped": lambda: python("-m", "runtime", piped=lines),
            "evaluate": lambda: python("-m", "runtime.evaluate", "--data", source),
        }
        batch, *others = seconds(jobs, 3).values()
    return [f"{len(texts) / batch:,.0f}", *(f"{batch / time:.2f}" for time in others)]


def commands(data: Path) -> None:
    sentences = list(
        read_texts(data / "dynasent/unlabelled.csv.gz")
    )  # too many for a cache to hold their words
    kinds = {"sentences": sentences * 3, "reviews": read_reviews(data)}
    print_table(
        ["With start-up", "`predict_batch`, a second", "`--input`", "Standard input", "`runtime.evaluate`"],
        ([f"{len(texts):,} {name}", *_speeds(texts)] for name, texts in kinds.items()),
    )
    jobs = {
        "numpy": lambda: python("-c", "import numpy"),
        "ours": lambda: python("-m", "runtime", "great film"),
    }
    numpy, ours = seconds(jobs, 21).values()
    print(f"\nOne text: {ours * 1000:.0f} ms, {ours / numpy:.2f} times `import numpy`")


def formats(data: Path) -> None:
    sentences = shuffled(data / "sst2/dev.csv.gz")[0]

    def times(kind: str, size: int) -> tuple[str, str]:
        with TemporaryDirectory() as folder:
            source = write_table(Path(folder), kind, islice(cycle(sentences), size))
            jobs = {
                "read": lambda: read_labelled([source]),
                "label": lambda: python("-m", "runtime", *labelling(source)),
            }
            read, label = seconds(jobs, 3).values()
        return f"{read / size * 1e6:.1f}", f"{label:.2f}"

    header = [f"{size:,} rows: {what}" for size in SIZES for what in ("read, µs a row", "`--input`, s")]
    rows = ([kind, *(figure for size in SIZES for figure in times(kind, size))] for kind in KINDS)
    print_table(["Sentences", *header], rows)
