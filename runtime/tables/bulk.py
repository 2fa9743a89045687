"""Label a file of any size, a chunk of rows at a time."""

from collections import Counter
from collections.abc import Sequence

from tqdm import tqdm

from runtime.classifier import Classifier, Prediction
from runtime.errors import SentimentError
from runtime.streaming import chunks, predict_each
from runtime.tables.table import Row, Table
from runtime.tables.writer import Writer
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
