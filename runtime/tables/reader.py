"""Open any file or folder that users bring.

One rule holds throughout: a reading is used only if the whole sample supports it. Otherwise the reader stops,
and names the rivals and the option that settles it.
"""

import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from runtime.errors import SentimentError
from runtime.tables.delimited import FASTTEXT_LABEL, read_delimited, read_fasttext
from runtime.tables.lines import MAX_ROW_CHARACTERS, STANDARD_STREAM, TextFile, open_text, split_lines, suffix
from runtime.tables.objects import read_json
from runtime.tables.options import ReadOptions
from runtime.tables.table import Layout, Row, Table
from runtime.tables.workbook import open_workbook

_JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_FOREIGN_SUFFIXES = {
    *(".xls", ".xlsb", ".ods", ".numbers", ".parquet"),
    *(".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst"),
}
_TEXT_SUFFIXES = {"", ".txt", ".text", ".md", ".eml"}
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"])')
_UNLABELLED = "unsup"  # aclImdb's folder


@contextmanager
def open_table(path: Path, options: ReadOptions, *, labelled: bool) -> Iterator[Table]:
    """Yield a table whose rows are read as they are needed. Errors in the block get the file's name."""
    if path != STANDARD_STREAM and not path.exists():
        raise SentimentError(f"there is no file or folder {path}: check its name")
    kind = suffix(path)
    try:
        if path.is_dir():
            yield _read_folders(path, options, labelled)
        elif kind in (".xlsx", ".xlsm"):
            with open_workbook(path, options, labelled=labelled) as table:
                yield table
        elif kind in _FOREIGN_SUFFIXES:
            raise SentimentError(f"{kind} files are not read: unpack it, or save it as CSV, JSON or xlsx")
        else:
            with open_text(path, options.codec) as file:
                table = _read_text(file, kind, options, labelled)
                table.marked, table.share_read = file.decoder.marked, file.share_read
                yield table
    except SentimentError as error:
        raise SentimentError(f"{path}: {error}") from error


def read_texts(path: Path, options: ReadOptions = ReadOptions()) -> Generator[str, None, None]:  # noqa: B008
    """The texts of a file that needs no labels, one at a time and without the empty ones."""
    with open_table(path, options, labelled=False) as table:
        for row in table.rows:
            if text := table.checked_text(row):
                yield text


def _read_text(file: TextFile, kind: str, options: ReadOptions, labelled: bool) -> Table:
    blocks = file.blocks()
    head = next(blocks, "")
    if not head:
        raise SentimentError("it is empty: export it again")
    lines = split_lines(chain([head], blocks))
    if not options.separator:
        if kind in _JSON_SUFFIXES or _JSON_START.match(head):
            return read_json(head, blocks, options, labelled=labelled)
        if FASTTEXT_LABEL.search(head.lstrip().partition("\n")[0]):
            return read_fasttext(lines, labelled=labelled)
    is_table = bool(labelled or options.text_column or kind in (".csv", ".tsv"))
    return read_delimited(lines, options, labelled=labelled, is_table=is_table)


def _read_folders(root: Path, options: ReadOptions, labelled: bool) -> Table:
    """One subfolder a class and one file a text. Without `labelled`, the files at the top are texts too."""
    entries = _visible(root)
    folders = [entry for entry in entries if entry.is_dir()]
    notes = []
    if labelled and root / _UNLABELLED in folders:
        folders.remove(root / _UNLABELLED)
        notes.append(f"the folder {_UNLABELLED!r}, which is no class")
    inner = [entry for folder in folders for entry in _visible(folder)]
    if nested := next(filter(Path.is_dir, inner), None):
        raise SentimentError(
            f"{nested} is a folder inside a class: name the folder that holds the classes, "
            f"such as {nested.parent}"
        )
    top = list(filter(Path.is_file, entries))
    files = list(filter(_is_text, inner if labelled else top + inner))
    if not files:
        raise SentimentError(
            "it has no subfolders of .txt files: name a file, or give each class a subfolder"
        )
    if others := sorted({*top, *inner}.difference(files)):
        notes.append(f"{len(others):,} other file(s), such as {str(others[0].relative_to(root))!r}")
    rows = (_read_file(number, file, root, options.codec) for number, file in enumerate(files, 1))
    return Table(
        Layout(["file", "text", "folder"], 1, 2 if labelled else None), rows, "one text a file", ",", notes
    )


def _visible(folder: Path) -> list[Path]:
    entries = (entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX")))
    return sorted(entries, key=lambda entry: entry.name)


def _is_text(file: Path) -> bool:
    kind = suffix(file)
    return (kind in _TEXT_SUFFIXES or kind[1:].isdigit()) and file.is_file()


def _read_file(number: int, path: Path, root: Path, codec: str) -> Row:
    name, text = path.relative_to(root), ""
    try:
        with open_text(path, codec) as file:
            for block in file.blocks():
                text += block
                if len(text) > MAX_ROW_CHARACTERS:
                    raise SentimentError(f"it has over {MAX_ROW_CHARACTERS:,} characters: split it up")
    except SentimentError as error:
        raise SentimentError(f"{name}: {error}") from error
    return Row(number, [name.as_posix(), text, name.parent.name])
