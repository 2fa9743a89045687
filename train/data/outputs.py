"""The plain files that training writes."""

import json
from collections.abc import Iterable
from pathlib import Path

from runtime.tables.atomic import replacing


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_examples(path: Path, examples: Iterable[tuple[str, str]]) -> None:
    write_text(path, "".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in examples))
