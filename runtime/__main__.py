"""Classify the arguments, the lines of standard input, or the rows of a file."""

import argparse
import gc
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Any, cast

from runtime.classifier import PRETRAINED, Classifier, Prediction
from runtime.cli.arguments import add_model_arguments, load_classifier
from runtime.cli.command import Arguments, command
from runtime.errors import SentimentError
from runtime.explain import WordEffect
from runtime.streaming import READ_BYTES, TOO_LONG, as_fields, chunks, predict_each, waiting_lines
from runtime.tables.lines import BAD_BYTE, STANDARD_STREAM
from runtime.tables.options import ReadOptions

SHOWN_WORDS = 8
_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
_JSON_DOCUMENT = re.compile(r'\s*(\[\s*(\{|"|$)|\{\s*$)')


@dataclass(frozen=True)
class _Printer:
    """Turns texts into the lines that answer them."""

    classifier: Classifier
    as_json: bool
    explain: bool

    def answer(self, texts: Sequence[str]) -> list[str]:
        predictions = predict_each(self.classifier, texts)
        if self.as_json:
            return list(map(json.dumps, map(as_fields, predictions, self._effects(texts, predictions))))
        none = self._no_label()
        lines = [
            f"{each.label or none}\t{each.confidence:.4f}" if each else self.refuse(TOO_LONG)
            for each in predictions
        ]
        if self.explain:
            for i, effects in enumerate(self._effects(texts, predictions)):
                if effects:
                    lines[i] += "\t" + "  ".join(
                        f"{each.word} {each.effect:+.3f}" for each in effects[:SHOWN_WORDS]
                    )
        return lines

    def refuse(self, cause: str) -> str:
        return (
            json.dumps(as_fields(None) | {"error": cause})
            if self.as_json
            else f"{self._no_label()}\t\t{cause}"
        )

    def answer_lines(self, lines: list[str], options: ReadOptions) -> list[str]:
        """Like `answer`, but a line may be a JSON object that holds the text, or be damaged."""
        joined = "".join(lines)
        if "{" not in joined and BAD_BYTE not in joined and not options.text_column:
            return self.answer(lines)
        from runtime.tables.objects import find_text, parse_object

        texts, objects, causes = list(lines), {}, {}
        for i, line in enumerate(lines):
            try:
                if BAD_BYTE in line:
                    raise SentimentError(
                        "the line has a byte that is no text: name its encoding with --encoding"
                    )
                if _JSON_OBJECT.match(line) or options.text_column:
                    if (fields := parse_object(line)) is None:
                        raise SentimentError(
                            "the line is no whole JSON object: for a table or an array, use --input -"
                        )
                    objects[i] = fields
                    texts[i] = find_text(fields, options)
            except SentimentError as error:
                texts[i], causes[i] = "", str(error)
        answers = self.answer(texts)
        for i, cause in causes.items():
            answers[i] = self.refuse(cause)
        for i, fields in objects.items() if self.as_json else ():
            answers[i] = _merge(lines[i], fields, answers[i])
        return answers

    def _effects(
        self, texts: Sequence[str], predictions: Sequence[Prediction | None]
    ) -> Sequence[list[WordEffect] | None]:
        if not self.explain:
            return [None] * len(texts)
        return [
            self.classifier.explain(text) if each else []
            for text, each in zip(texts, predictions, strict=True)
        ]

    def _no_label(self) -> str:
        return "(no label)" if "none" in map(str.lower, self.classifier.labels) else "none"


def _merge(line: str, fields: dict[str, Any], answer: str) -> str:
    """The object exactly as it was written, then the answer under names that the object does not use."""
    if not fields:
        return answer
    added = json.loads(answer)
    while not fields.keys().isdisjoint(added):
        added = {f"predicted_{name}": value for name, value in added.items()}
        answer = json.dumps(added)
    return f"{line.strip()[:-1]}, {answer[1:]}"


def _standard_input(codec: str) -> Iterator[list[str]]:
    if sys.stdin.isatty():
        keys = "Ctrl-Z and Enter end" if sys.platform == "win32" else "Ctrl-D ends"
        print(f"Type one text a line. {keys}.", file=sys.stderr)
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # it may be no pipe. A usual one holds too few lines for a fast batch
            fcntl.fcntl(sys.stdin, fcntl.F_SETPIPE_SZ, READ_BYTES)
    for count, lines in enumerate(waiting_lines(cast(BufferedIOBase, sys.stdin.buffer), codec)):
        if not count and _JSON_DOCUMENT.match(lines[0]):
            raise SentimentError(
                "standard input is a JSON document, not one text a line: read it with --input -"
            )
        yield from chunks(lines)


def _print_answers(arguments: argparse.Namespace, options: ReadOptions) -> None:
    printer = _Printer(load_classifier(arguments), arguments.json, arguments.explain)
    texts = arguments.texts
    if not texts:
        for lines in _standard_input(options.codec):
            print("\n".join(printer.answer_lines(lines, options)), flush=True)
        return
    if len(texts) == 1 and os.path.isfile(texts[0]):  # noqa: PTH113
        print(f"This classifies the name {texts[0]}. For the file's rows, use --input.", file=sys.stderr)
    answers = printer.answer(texts)
    if any(TOO_LONG in answer for answer in answers):
        raise SentimentError(TOO_LONG)
    print("\n".join(answers))


def _label_file(arguments: argparse.Namespace, options: ReadOptions) -> None:
    # These take longer to import than one text takes to classify.
    from runtime.tables.bulk import label_table
    from runtime.tables.reader import open_table
    from runtime.tables.writer import make_writer, open_output, output_kind

    source, output = arguments.input, arguments.output
    kind = output_kind(output, [source, arguments.model or PRETRAINED], as_json=arguments.json)
    classifier = load_classifier(arguments)
    with (
        open_output(output) as out,
        open_table(source, options, labelled=False) as table,
        make_writer(out, kind, table, classifier.labels if arguments.scores else ()) as writer,
    ):
        print(f"{source}: {table.describe()}; adding {', '.join(writer.added)}", file=sys.stderr)
        summary = label_table(classifier, table, writer, progress=not out.isatty())
    print(summary, file=sys.stderr)


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(prog="python -m runtime", description=__doc__)
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="by default, each line of standard input")
    parser.add_argument("--json", action="store_true", help="print one object a line")
    parser.add_argument("--explain", action="store_true", help="show which words moved the answer")
    parser.add_argument(
        "--input", type=Path, metavar="FILE", help="label every row of this file; - for a pipe"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=STANDARD_STREAM,
        metavar="FILE",
        help=".csv, .tsv, .xlsx, .jsonl or .json (default: standard output)",
    )
    parser.add_argument("--scores", action="store_true", help="add a column for each label's probability")
    add_model_arguments(parser)
    ReadOptions.add_arguments(parser, labelled=False)
    arguments = parser.parse_args(argv)
    options = ReadOptions.from_arguments(arguments)
    if arguments.output == STANDARD_STREAM and sys.__stdout__ is None:
        raise SentimentError(
            "standard output is closed, so the answers would be lost: use --input and --output"
        )
    gc.set_threshold(
        100_000
    )  # by default, each chunk's rows and predictions are searched for cycles many times
    if arguments.input:
        if arguments.texts or arguments.explain:
            parser.error("--input goes with neither TEXT nor --explain")
        _label_file(arguments, options)
        return
    for_lines = ReadOptions(
        encoding=options.encoding, text_column=None if arguments.texts else options.text_column
    )
    if arguments.output != STANDARD_STREAM or arguments.scores or options != for_lines:
        parser.error("--output, --scores and the options for reading tables need --input")
    _print_answers(arguments, options)


if __name__ == "__main__":
    main()
