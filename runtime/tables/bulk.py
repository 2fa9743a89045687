"""Write users' rows with their predictions: a file of any size, or the rows that a model gets wrong."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from runtime.classifier import Classifier, Prediction
from runtime.errors import SentimentError
from runtime.labelled import Examples
from runtime.streaming import chunks, predict_each
from runtime.tables.table import Layout, Row, Table, unused_names
from runtime.tables.writer import Writer, make_writer, open_output
from runtime.text.splitter import MAX_CHARACTERS

_TOO_LONG = f"has a text of over {MAX_CHARACTERS:,} characters: split it up"


def label_table(classifier: Classifier, table: Table, writer: Writer, *, progress: bool = True) -> str:
    """Write each row with its prediction, and return a summary. It is an error if no row can be scored."""
    place = table.layout.text
    counts: Counter[str | None] = Counter()
    problems: Counter[str] = Counter()
    first_rows: dict[str, int] = {}  # of each problem
    any_scored = False
    with tqdm(unit=" rows", unit_scale=True, leave=False, disable=None if progress else True) as bar:
        for rows in chunks(table.rows, Row.size):
            texts = ["" if row.problem else row.cells[place] for row in rows]
            predictions = list(predict_each(classifier, texts))
            labels = [each.label if each else None for each in predictions]
            for i in [i for i, label in enumerate(labels) if label is None]:
                if rows[i].problem or not predictions[i]:
                    predictions[i], problem = None, rows[i].problem or _TOO_LONG
                    problems[problem] += 1
                    first_rows.setdefault(problem, rows[i].number)
            writer.write(rows, labels, _figures(predictions, writer.scored))
            counts.update(labels)
            any_scored = any_scored or any(each and each.confidence for each in predictions)
            if share := table.share_read():
                bar.total = round(counts.total() / share)
            bar.update(len(rows))

    causes = [
        f"{n:,} not scored, such as row {first_rows[cause]:,}, which {cause}" for cause, n in problems.items()
    ]
    if not any_scored:
        cause = "they are empty, or the model cannot read their language: check --text-column and --model"
        raise SentimentError(
            f"none of its {counts.total():,} rows could be scored: {'; '.join(causes) or cause}"
        )
    classes = ", ".join(f"{counts[label]:,} {label}" for label in classifier.labels)
    lines = [
        f"{counts.total():,} rows: {classes}, {counts[None]:,} without a label",
        *causes,
        *writer.notes(),
    ]
    return "\n".join(lines)


def _figures(predictions: Sequence[Prediction | None], scored: Sequence[str]) -> list[list[str]]:
    """The column of confidences, and that of each label's scores. A text that was not read has no scores."""
    columns = [[f"{each.confidence:.4f}" if each else "" for each in predictions]]
    for label in scored:
        columns.append(
            [f"{each.scores[label]:.4f}" if each and each.confidence else "" for each in predictions]
        )
    return columns


def write_errors(path: Path, kind: str, examples: Examples, predictions: list[Prediction]) -> str:
    """Write the wrong rows, the most confident first. Returns a summary."""
    wrong = [i for i, label in enumerate(examples.labels) if predictions[i].label != label]
    wrong.sort(key=lambda i: -predictions[i].confidence)
    columns = list(dict.fromkeys(chain.from_iterable(examples.cells)))
    row_name, label_name = unused_names(["row", "true_label"], columns)
    names = [row_name, *columns, label_name]

    def as_row(i: int) -> Row:
        place, number = examples.places[i], examples.places.numbers[i]
        cells = [examples.cells[i].get(name, "") for name in columns]
        return Row(number, [str(number) if place == f"row {number:,}" else place, *cells, examples.labels[i]])

    text_name = next(name for name, cell in examples.cells[0].items() if cell.strip() == examples.texts[0])
    table = Table(
        Layout(names, names.index(text_name)), map(as_row, wrong), "errors", ",", marked=examples.marked
    )
    with open_output(path) as out, make_writer(out, kind, table) as writer:
        in_order = (predictions[i] for i in wrong)
        for rows in chunks(table.rows, Row.size):
            answers = [next(in_order) for _ in rows]
            writer.write(rows, [each.label for each in answers], _figures(answers, ()))
    return "\n".join([f"{path}: {len(wrong):,} wrong row(s)", *writer.notes()])
