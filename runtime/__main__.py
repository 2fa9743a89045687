"""Classify the arguments, the lines of standard input, or the rows of a file."""

import argparse
import gc
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from runtime.classifier import PRETRAINED
from runtime.cli.answers import Answerer
from runtime.cli.arguments import add_model_arguments, load_classifier
from runtime.cli.command import Arguments, command
from runtime.errors import SentimentError
from runtime.streaming import READ_BYTES, TOO_LONG, chunks, waiting_lines
from runtime.tables.lines import STANDARD_STREAM
from runtime.tables.options import ReadOptions

_JSON_DOCUMENT = re.compile(r'\s*(\[\s*(\{|"|$)|\{\s*$)')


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
    answerer = Answerer(load_classifier(arguments), arguments.json, arguments.explain)
    texts = arguments.texts
    if not texts:
        for lines in _standard_input(options.codec):
            print("\n".join(answerer.answer_lines(lines, options)), flush=True)
        return
    if len(texts) == 1 and os.path.isfile(texts[0]):  # noqa: PTH113
        print(f"This classifies the name {texts[0]}. For the file's rows, use --input.", file=sys.stderr)
    answers = answerer.answer(texts)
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
