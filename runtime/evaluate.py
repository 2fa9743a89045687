"""Score a model on labelled texts: accuracy, precision, recall, F1, the confusion matrix and thresholds."""

import argparse
import json
import sys
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from runtime.classifier import PRETRAINED, Classifier, Prediction
from runtime.cli.arguments import add_model_arguments, load_classifier
from runtime.cli.command import Arguments, aligned, command
from runtime.labelled import Examples, ReadOptions, read_labelled
from runtime.quality.metrics import MIN_CONFIDENCES, describe, measure, thresholds
from runtime.streaming import chunks
from runtime.tables.bulk import write_errors
from runtime.tables.lines import STANDARD_STREAM
from runtime.tables.writer import output_kind

_SCORES = ("precision", "recall", "f1")


def evaluate(classifier: Classifier, examples: Examples) -> dict[str, Any]:
    """The figures of `runtime.quality.metrics.measure`."""
    predictions = _predict(classifier, examples.texts)
    return measure(examples.labels, [each.label for each in predictions], classifier.labels)


def _score(
    classifier: Classifier, examples: Examples, predictions: list[Prediction], min_confidence: float
) -> dict[str, Any]:
    scores = measure(examples.labels, [each.label for each in predictions], classifier.labels)
    tried = [min_confidence, *(value for value in MIN_CONFIDENCES if value > min_confidence)]
    return scores | {"thresholds": thresholds(examples.labels, predictions, tried)}


def _predict(classifier: Classifier, texts: Sequence[str]) -> list[Prediction]:
    """Without their scores, since a million of those would fill a Pi's memory."""
    no_scores: dict[str, float] = {}
    predictions = chain.from_iterable(map(classifier.predict_batch, chunks(texts)))
    return [Prediction(each.label, each.confidence, no_scores, each.coverage) for each in predictions]


def _bounds(row: dict[str, Any]) -> str:
    low, high = row["interval"]
    return f"{low:.1%} to {high:.1%}" if row["answered"] else ""


def _headline(scores: dict[str, Any]) -> str:
    overall = f"{describe(scores)}; {scores['abstained']:,} got no label and count as wrong"
    chosen = scores["thresholds"][0]
    if not chosen["min_confidence"]:
        return overall
    answers = f"answers {chosen['share_answered']:.1%} ({chosen['answered']:,} of {scores['count']:,})"
    if chosen["answered"]:
        answers += f", and {chosen['share_right']:.1%} of those are right (95% interval {_bounds(chosen)})"
    return f"{answers}\n{overall}"


def _report(scores: dict[str, Any]) -> str:
    classes = scores["classes"]
    rows = [*classes.items(), ("macro average", {**scores, "support": scores["count"]})]
    by_class = [[name, *(f"{row[key]:.2%}" for key in _SCORES), f"{row['support']:,}"] for name, row in rows]
    confusion = [
        [label, *(f"{count:,}" for count in (*row, classes[label]["support"] - sum(row)))]
        for label, row in zip(classes, scores["confusion"], strict=True)
    ]
    by_threshold = [
        [
            f"{row['min_confidence']:g}",
            f"{row['share_answered']:.1%} ({row['answered']:,})",
            f"{row['share_right']:.1%} ({row['right']:,})" if row["answered"] else "",
            _bounds(row),
        ]
        for row in scores["thresholds"]
    ]
    return "\n\n".join(
        [
            _headline(scores),
            aligned([["", "precision", "recall", "F1", "texts"], *by_class]),
            aligned([["true \\ predicted", *classes, "no label"], *confusion]),
            aligned([["--min-confidence", "answered", "right of those", "95% interval"], *by_threshold]),
        ]
    )


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(prog="python -m runtime.evaluate", description=__doc__)
    parser.add_argument(
        "--data", type=Path, action="append", required=True, metavar="PATH", help="labelled texts; repeatable"
    )
    parser.add_argument("--errors", type=Path, metavar="FILE", help="write the wrong rows to this file")
    parser.add_argument("--json", action="store_true", help="print one object, with scores as fractions")
    add_model_arguments(parser)
    ReadOptions.add_arguments(parser)
    arguments = parser.parse_args(argv)
    options, errors = ReadOptions.from_arguments(arguments), arguments.errors
    if errors == STANDARD_STREAM:
        parser.error("--errors takes a file's name")
    kind = output_kind(errors, [*arguments.data, arguments.model or PRETRAINED]) if errors else ""
    classifier = load_classifier(arguments)
    examples = read_labelled(arguments.data, options, known_labels=classifier.labels, with_cells=bool(errors))
    print(examples.summary, file=sys.stderr)

    present = set(examples.labels)
    absent = [label for label in classifier.labels if label not in present]
    if absent and len(present) > 1 and not arguments.only:
        every = ",".join(classifier.labels)
        classifier = classifier.restrict(present)
        print(
            f"The data has no {' or '.join(absent)}, so the model chooses only among "
            f'{", ".join(classifier.labels)}. To allow all its labels, give --only "{every}".',
            file=sys.stderr,
        )
    predictions = _predict(classifier, examples.texts)
    scores = _score(classifier, examples, predictions, arguments.min_confidence)
    if errors:
        print(write_errors(errors, kind, examples, predictions), file=sys.stderr)
    print(json.dumps(scores) if arguments.json else _report(scores))


if __name__ == "__main__":
    main()
