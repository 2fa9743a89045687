"""Score a model on labelled texts: accuracy, precision, recall, F1 and the confusion matrix."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from runtime.classifier import Classifier
from runtime.cli.arguments import add_model_arguments, load_classifier
from runtime.cli.command import Arguments, aligned, command
from runtime.labelled import Examples, ReadOptions, read_labelled
from runtime.quality.metrics import measure

_CHUNK_TEXTS = 16_384  # a million predictions at once would fill a Pi's memory
_SCORES = ("precision", "recall", "f1")


def evaluate(classifier: Classifier, examples: Examples) -> dict[str, Any]:
    predicted = [
        prediction.label
        for start in range(0, len(examples.texts), _CHUNK_TEXTS)
        for prediction in classifier.predict_batch(examples.texts[start : start + _CHUNK_TEXTS])
    ]
    return measure(examples.labels, predicted, classifier.labels)


def _report(scores: dict[str, Any]) -> str:
    classes = scores["classes"]
    rows = [*classes.items(), ("macro average", {**scores, "support": scores["count"]})]
    by_class = [[name, *(f"{row[key]:.2%}" for key in _SCORES), f"{row['support']:,}"] for name, row in rows]
    confusion = [
        [label, *(f"{count:,}" for count in (*row, classes[label]["support"] - sum(row)))]
        for label, row in zip(classes, scores["confusion"], strict=True)
    ]
    return "\n\n".join(
        [
            f"accuracy {scores['accuracy']:.2%} on {scores['count']:,} texts; "
            f"{scores['abstained']:,} got no label and count as wrong",
            aligned([["", "precision", "recall", "F1", "texts"], *by_class]),
            aligned([["true \\ predicted", *classes, "no label"], *confusion]),
        ]
    )


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(prog="python -m runtime.evaluate", description=__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        action="append",
        required=True,
        metavar="PATH",
        help="labelled texts; can be repeated",
    )
    parser.add_argument("--json", action="store_true", help="print one object, with scores as fractions")
    add_model_arguments(parser)
    ReadOptions.add_arguments(parser)
    arguments = parser.parse_args(argv)
    options = ReadOptions.from_arguments(arguments)
    classifier = load_classifier(arguments)
    examples = read_labelled(arguments.data, options, known_labels=classifier.labels)
    print(examples.summary, file=sys.stderr)
    scores = evaluate(classifier, examples)
    print(json.dumps(scores) if arguments.json else _report(scores))


if __name__ == "__main__":
    main()
