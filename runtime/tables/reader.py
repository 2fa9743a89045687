"""Open any file that users bring, whatever its kind."""

import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from runtime.errors import SentimentError
from runtime.tables.delimited import read_delimited
from runtime.tables.folders import read_folders
from runtime.tables.jsonlines import read_json_lines
from runtime.tables.lines import open_lines, suffix
from runtime.tables.options import ReadOptions
from runtime.tables.table import Table
from runtime.tables.workbook import open_workbook

JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_FOREIGN_SUFFIXES = {
    *(".xls", ".xlsb", ".ods", ".numbers", ".parquet"),
    *(".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst"),
}
_JSON_START = re.compile(r'\s*\{\s*"')


@contextmanager
def open_table(path: Path, options: ReadOptions, *, labelled: bool) -> Iterator[Table]:
    """Yield a table whose rows are read as they are needed. Errors in the block get the file's name."""
    if not path.exists():
        raise SentimentError(f"there is no file or folder {path}: check its name")
    kind = suffix(path)
    try:
        if path.is_dir():
            yield read_folders(path, options, labelled=labelled)
        elif kind in (".xlsx", ".xlsm"):
            with open_workbook(path, options, labelled=labelled) as table:
                yield table
        elif kind in _FOREIGN_SUFFIXES:
            raise SentimentError(
                f"{kind} files are not read: unpack it, or save it as CSV, JSON Lines or xlsx"
            )
        else:
            with open_lines(path, options.codec) as (lines, share_read):
                first = list(islice(lines, 1))
                lines = chain(first, lines)
                if kind in JSON_SUFFIXES or _JSON_START.match("".join(first)):
                    table = read_json_lines(lines, options, labelled=labelled)
                else:
                    maybe_plain = not (labelled or options.text_column or kind in (".csv", ".tsv"))
                    table = read_delimited(lines, options, labelled=labelled, maybe_plain=maybe_plain)
                table.share_read = share_read
                yield table
    except SentimentError as error:
        raise SentimentError(f"{path}: {error}") from error


def read_texts(path: Path, options: ReadOptions = ReadOptions()) -> Generator[str, None, None]:  # noqa: B008
    """The texts of a file that needs no labels, one at a time and without the empty ones."""
    with open_table(path, options, labelled=False) as table:
        for row in table.rows:
            if text := table.checked_text(row):
                yield text
