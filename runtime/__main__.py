"""Classify the arguments, the lines of standard input, or the rows of a file."""

import argparse
import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from io import BufferedIOBase, TextIOWrapper
from pathlib import Path
from typing import Any, cast

from runtime.classifier import PRETRAINED, Prediction
from runtime.cli.arguments import add_model_arguments, load_classifier
from runtime.cli.command import Arguments, command
from runtime.errors import SentimentError
from runtime.explain import WordEffect
from runtime.streaming import predict_each, waiting_lines
from runtime.tables.options import ReadOptions
from runtime.text.splitter import MAX_CHARACTERS

SHOWN_WORDS = 8
_TOO_LONG = f"the text is over the limit of {MAX_CHARACTERS:,} characters: split it up"


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(prog="python -m runtime", description=__doc__)
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="by default, each line of standard input")
    parser.add_argument("--json", action="store_true", help="print one object a line")
    parser.add_argument("--explain", action="store_true", help="show which words moved the answer")
    parser.add_argument("--input", type=Path, metavar="FILE", help="label every row of this file")
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help=".csv, .tsv or .jsonl (default: standard output)"
    )
    add_model_arguments(parser)
    ReadOptions.add_arguments(parser, labelled=False)
    arguments = parser.parse_args(argv)
    options = ReadOptions.from_arguments(arguments)
    if arguments.input:
        if arguments.texts or arguments.explain:
            parser.error("--input goes with neither TEXT nor --explain")
        _label_file(arguments, options)
    elif arguments.output or arguments.text_column:
        parser.error("--output and --text-column need --input")
    else:
        _print_answers(arguments, options)


def _print_answers(arguments: argparse.Namespace, options: ReadOptions) -> None:
    classifier = load_classifier(arguments)
    if not arguments.texts and sys.stdin.isatty():
        keys = "Ctrl-Z and Enter end" if sys.platform == "win32" else "Ctrl-D ends"
        print(f"Type one text a line. {keys}.", file=sys.stderr)
    elif len(arguments.texts) == 1 and os.path.isfile(name := arguments.texts[0]):  # noqa: PTH113
        print(f"This classifies the name {name}. For the file's rows, use --input.", file=sys.stderr)
    batches: Iterable[list[str]] = (
        [arguments.texts]
        if arguments.texts
        else waiting_lines(cast(BufferedIOBase, sys.stdin.buffer), options.codec)
    )
    show = _as_json if arguments.json else _as_line
    for texts in batches:
        predictions = predict_each(classifier, texts)
        if arguments.texts and not all(predictions):
            raise SentimentError(_TOO_LONG)
        if arguments.explain:
            for text, prediction in zip(texts, predictions, strict=True):
                print(show(prediction, classifier.explain(text) if prediction else []), flush=True)
        else:
            print("\n".join(map(show, predictions)), flush=True)


def _as_line(prediction: Prediction | None, effects: Sequence[WordEffect] | None = None) -> str:
    if prediction is None:
        return f"none\t\t{_TOO_LONG}"
    line = f"{prediction.label or 'none'}\t{prediction.confidence:.4f}"
    if effects:
        line += "\t" + "  ".join(f"{each.word} {each.effect:+.3f}" for each in effects[:SHOWN_WORDS])
    return line


def _as_json(prediction: Prediction | None, effects: Sequence[WordEffect] | None = None) -> str:
    fields: dict[str, Any] = {name: getattr(prediction, name, None) for name in Prediction.__match_args__}
    if prediction is None:
        fields["error"] = _TOO_LONG
    if effects is not None:
        fields["explanation"] = [{"word": each.word, "effect": each.effect} for each in effects]
    return json.dumps(fields)


def _label_file(arguments: argparse.Namespace, options: ReadOptions) -> None:
    # These take longer to import than one text takes to classify.
    from tqdm import tqdm

    from runtime.tables import writer
    from runtime.tables.bulk import label_table
    from runtime.tables.reader import open_table

    source, output = arguments.input, None if arguments.output == Path("-") else arguments.output
    separator = None
    if output:
        for kept in (source, arguments.model or PRETRAINED):
            if kept.exists() and any(
                path.exists() and path.samefile(kept) for path in (output, *output.resolve().parents)
            ):
                raise SentimentError(
                    f"--output {output} would write over or into {kept}: choose another name"
                )
        separator = writer.separator_for(output)
        if separator and arguments.json:
            raise SentimentError(f"--json writes JSON Lines: end the name {output} with .jsonl")
    elif isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    classifier = load_classifier(arguments)

    with (
        writer.open_output(output) if output else nullcontext(sys.stdout) as out,
        open_table(source, options, labelled=False) as table,
    ):
        print(
            f"{source}: {table.describe()}; adding {' and '.join(writer.added_names(table))}", file=sys.stderr
        )
        if not (output or arguments.json) or (separator == "," and table.separator in (";", "|")):
            separator = table.separator
        with tqdm(unit=" rows", unit_scale=True, leave=False, disable=out.isatty() or None) as bar:

            def advance(rows: int) -> None:
                if share := table.share_read():
                    bar.total = round((bar.n + rows) / share)
                bar.update(rows)

            summary = label_table(classifier, table, out, separator, advance)
        out.flush()
    print(summary, file=sys.stderr)


if __name__ == "__main__":
    main()
