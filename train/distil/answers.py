"""Slow models' answers, kept on disk so that a long run resumes."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tqdm import tqdm

from runtime.errors import SentimentError
from runtime.text.splitter import utf8

Answer = Callable[[list[str]], Sequence[Any]]  # one JSON value for each text

_CHUNK_CHARACTERS = 100_000  # about ten seconds of a small transformer


def cached(folder: Path, model: str, answer: Answer, texts: Sequence[str], task: str) -> list[Any]:
    """Ask only about texts that are new to `model`, a string that differs whenever the answers would."""
    keys = {text: hashlib.blake2b(utf8(f"{model}\n{text}"), digest_size=16).digest() for text in texts}
    path = folder / "answers.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, value) WITHOUT ROWID")

            def stored(text: str) -> tuple[str] | None:
                return store.execute("SELECT value FROM answers WHERE key = ?", [keys[text]]).fetchone()

            missing = [text for text in keys if not stored(text)]
            total, left = sum(map(len, keys)), sum(map(len, missing))
            with tqdm(
                desc=task, total=total, initial=total - left, unit="char", unit_scale=True, disable=None
            ) as progress:
                for chunk in _chunks(missing):
                    rows = zip(map(keys.get, chunk), map(json.dumps, answer(chunk)), strict=True)
                    with store:
                        store.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)
                    progress.update(sum(map(len, chunk)))
            return [json.loads(row[0]) for row in map(stored, texts) if row]
    except sqlite3.Error as error:
        raise SentimentError(f"cannot use {path} ({error}): free some space, or delete it") from error


def _chunks(texts: Sequence[str]) -> list[list[str]]:
    """Texts of like length go together, to save padding."""
    chunks: list[list[str]] = []
    for text in sorted(texts, key=len):
        if not chunks or len(chunks[-1]) * len(text) >= _CHUNK_CHARACTERS:
            chunks.append([])
        chunks[-1].append(text)
    return chunks
