"""Folders with one subfolder a class and one file a text."""

from collections.abc import Iterator
from pathlib import Path

from runtime.errors import SentimentError
from runtime.tables.lines import MAX_ROW_CHARACTERS, open_lines, suffix
from runtime.tables.options import ReadOptions
from runtime.tables.table import Layout, Row, Table

_TEXT_SUFFIXES = {"", ".txt", ".text", ".md", ".eml"}
_UNLABELLED = "unsup"  # aclImdb's


def read_folders(root: Path, options: ReadOptions, *, labelled: bool) -> Table:
    """Without `labelled`, the files at the top are texts too."""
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
    layout = Layout(["file", "text", "folder"], 1, 2 if labelled else None)
    return Table(layout, _rows(root, files, options.codec), "one text a file", ",", notes)


def _visible(folder: Path) -> list[Path]:
    entries = (entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX")))
    return sorted(entries, key=lambda entry: entry.name)


def _is_text(file: Path) -> bool:
    kind = suffix(file)
    return (kind in _TEXT_SUFFIXES or kind[1:].isdigit()) and file.is_file()


def _rows(root: Path, files: list[Path], codec: str) -> Iterator[Row]:
    for number, file in enumerate(files, 1):
        name = file.relative_to(root)
        text = ""
        try:
            with open_lines(file, codec) as (lines, _):
                for line in lines:
                    text += line
                    if len(text) > MAX_ROW_CHARACTERS:
                        raise SentimentError(f"it has over {MAX_ROW_CHARACTERS:,} characters: split it up")
        except SentimentError as error:
            raise SentimentError(f"{name}: {error}") from error
        yield number, [name.as_posix(), text, name.parent.name], "", None
