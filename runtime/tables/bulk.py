"""Label a file of any size, a chunk of rows at a time."""

from collections import Counter
from collections.abc import Callable
from typing import TextIO

from runtime.classifier import Classifier
from runtime.streaming import predict_each
from runtime.tables import writer
from runtime.tables.table import Table, take
from runtime.text.splitter import MAX_CHARACTERS

# Enough for `predict_batch` to find texts of like length, and little beside a Pi's memory.
CHUNK_ROWS = 4_096
CHUNK_CHARACTERS = 2_000_000
_TOO_LONG = f"has a text of over {MAX_CHARACTERS:,} characters: split it up"


def label_table(
    classifier: Classifier,
    table: Table,
    out: TextIO,
    separator: str | None,
    on_chunk: Callable[[int], object],
) -> str:
    """Write each row with its prediction, as JSON Lines if there is no `separator`. Returns a summary."""
    header, format_rows = writer.formatter(table, separator)
    out.write(header)
    place = table.layout.text
    counts: Counter[str | None] = Counter()
    problems: dict[str, list[int]] = {}  # to its count and its first row
    while rows := take(table.rows, CHUNK_ROWS, CHUNK_CHARACTERS):
        texts = ["" if problem else cells[place] for _, cells, problem, _ in rows]
        predictions = predict_each(classifier, texts)
        labels = [each.label if each else None for each in predictions]
        confidences = [f"{each.confidence:.4f}" if each else "" for each in predictions]
        for i in [i for i, label in enumerate(labels) if label is None]:
            number, _, problem, _ = rows[i]
            if problem or not predictions[i]:
                confidences[i] = ""
                problems.setdefault(problem or _TOO_LONG, [0, number])[0] += 1
        out.write(format_rows(rows, labels, confidences))
        counts.update(labels)
        on_chunk(len(rows))

    classes = [f"{counts[label]:,} {label}" for label in classifier.labels]
    lines = [f"{counts.total():,} rows: {', '.join(classes)}, {counts[None]:,} without a label"]
    lines += [
        f"{count:,} not scored, such as row {first:,}, which {problem}"
        for problem, (count, first) in problems.items()
    ]
    return "\n".join(lines)
