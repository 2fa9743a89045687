"""Sum up a file of comments: each label's share, what is complained about and what is praised."""

import argparse
import gc
import json
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from tqdm import tqdm

from runtime.classifier import Classifier
from runtime.cli.arguments import add_model_arguments, load_classifier
from runtime.cli.command import Arguments, command
from runtime.cli.summary_views import as_page, as_tables
from runtime.errors import SentimentError
from runtime.quality.shares import DATE_ORDERS, PERIODS, Counts, Groups, Shares, share_out
from runtime.quality.topics import COMPLAINT, PRAISE, Topic, Topics
from runtime.streaming import chunks, predict_each
from runtime.tables.atomic import check_replaceable, replacing
from runtime.tables.options import ReadOptions, label_key
from runtime.tables.reader import open_table
from runtime.tables.table import Layout, Row, Table

_POLAR = "negative", "positive"


@dataclass(frozen=True)
class Summary:
    overall: Shares
    by: str | None  # the column's name
    period: str | None  # if that column has dates
    groups: dict[str, Shares]
    complaints: list[Topic]
    praise: list[Topic]
    notes: list[str]  # what was left out


def summary(
    classifier: Classifier,
    table: Table,
    *,
    by: str | None = None,
    period: str | None = None,
    date_order: str | None = None,
    on_chunk: Callable[[int], object] = int,
) -> Summary:
    """Reads the table once, in bounded memory."""
    layout, labels = table.layout, classifier.labels
    by_place = None if by is None else _find_column(layout, by)
    spellings = {label.lower(): label for label in labels}
    polar = [spellings[name] for name in _POLAR if name in spellings]
    topics = Topics(classifier, polar) if len(polar) == len(_POLAR) else None
    counts: Counts = Counter()
    groups = Groups(period, date_order)
    empty, broken, first_broken = 0, 0, 0

    for rows in chunks(table.rows, Row.size):
        texts = [row.cells[layout.text].strip() for row in rows]
        scored = []
        for row, text, prediction in zip(rows, texts, predict_each(classifier, texts), strict=True):
            if row.problem or prediction is None:
                broken, first_broken = broken + 1, first_broken or row.number
            elif not text:
                empty += 1
            else:
                scored.append((text, prediction))
                counts[prediction.label] += 1
                if by_place is not None:
                    groups.add(row.cells[by_place], prediction.label)
        if topics:
            topics.add(scored)
        on_chunk(len(rows))

    if not counts:
        raise SentimentError("no row has a text to sum up: check --text-column")
    notes = []
    if empty:
        notes.append(f"Rows without a text, left out: {empty:,}.")
    if broken:
        notes.append(f"Rows that are broken or too long, left out: {broken:,}, such as row {first_broken:,}.")
    if not topics:
        notes.append(
            f"Complaints and praise need the labels negative and positive, not {', '.join(labels)}: "
            "use the pretrained model, or train with --labels OLD=negative,OLD=positive."
        )
    elif not topics.is_english():
        notes.append("Topics are found in English only, and these texts seem to be in another language.")
    period, grouped = groups.close()
    return Summary(
        overall=share_out(counts, labels),
        by=None if by_place is None else layout.columns[by_place] or f"column {by_place + 1}",
        period=period,
        groups={value: share_out(group, labels) for value, group in grouped.items()},
        complaints=topics.listed(COMPLAINT) if topics else [],
        praise=topics.listed(PRAISE) if topics else [],
        notes=notes,
    )


def _find_column(layout: Layout, asked: str) -> int:
    names = layout.columns
    places = [place for place, name in enumerate(names) if name == asked]
    places = places or [place for place, name in enumerate(names) if label_key(name) == label_key(asked)]
    places = places or [place for place in range(len(names)) if str(place + 1) == asked]
    if len(places) == 1 and places != [layout.text]:
        return places[0]
    others = [layout.describe(place) for place in range(len(names)) if place != layout.text]
    raise SentimentError(
        f"--by {asked} must name one column besides the text's, or give its position: "
        f"it has {', '.join(others[:30]) or 'no other'}"
    )


def _check_output(output: Path, source: Path) -> None:
    if output.suffix.lower() not in (".html", ".htm"):
        raise SentimentError(f"--output writes a web page: end the name {output} with .html")
    if output.exists() and source.exists() and output.samefile(source):
        raise SentimentError(f"--output {output} would write over the input: choose another name")
    check_replaceable(output)


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(prog="python -m runtime.summary", description=__doc__)
    parser.add_argument("--input", type=Path, required=True, metavar="FILE", help="texts; no labels needed")
    parser.add_argument("--by", metavar="COLUMN", help="give the shares for each of its values or dates")
    parser.add_argument("--period", choices=PERIODS, help="for dates (default: by how long they span)")
    parser.add_argument("--date-order", choices=DATE_ORDERS, help="for dates such as 03/04/2026")
    parser.add_argument("--output", type=Path, metavar="FILE", help="also write this .html page")
    parser.add_argument("--json", action="store_true", help="print one object, with shares as fractions")
    add_model_arguments(parser)
    ReadOptions.add_arguments(parser, labelled=False)
    arguments = parser.parse_args(argv)
    if arguments.by is None and (arguments.period or arguments.date_order):
        parser.error("--period and --date-order need --by")
    if arguments.output:
        _check_output(arguments.output, arguments.input)
    options = ReadOptions.from_arguments(arguments)
    classifier = load_classifier(arguments)
    gc.set_threshold(100_000)  # by default, a quarter of the time goes to searching the topics for cycles
    with open_table(arguments.input, options, labelled=False) as table:
        print(f"{arguments.input}: {table.describe()}", file=sys.stderr)
        with tqdm(unit=" rows", unit_scale=True, leave=False, disable=None) as bar:
            result = summary(
                classifier,
                table,
                by=arguments.by,
                period=arguments.period,
                date_order=arguments.date_order,
                on_chunk=bar.update,
            )
    if arguments.output:
        with replacing(arguments.output) as temporary:
            temporary.write_text(as_page(result, f"Summary of {arguments.input.name}"), encoding="utf-8")
    print(json.dumps(asdict(result)) if arguments.json else as_tables(result))


if __name__ == "__main__":
    main()
