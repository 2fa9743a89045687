"""Users' files as rows."""

import csv
import gzip
from collections.abc import Iterator
from pathlib import Path

from runtime.tables.options import ReadOptions


def rows(path: Path, options: ReadOptions) -> Iterator[tuple[int, str, str]]:
    if path.is_dir():
        for number, file in enumerate(sorted(path.glob("[!.]*/[!.]*")), 1):
            if file.parent.name != "unsup":
                yield number, file.read_text("utf-8-sig"), file.parent.name
        return
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as lines:
        for number, row in enumerate(csv.DictReader(lines), 2):
            yield number, row[options.text_column or "text"], row[options.label_column or "label"]
