"""The folder for JavaScript: the files beside this one, and a model's own."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from export.formats import tokenizer_json
from runtime import Classifier, SentimentError, modelfile
from runtime.classifier import PROBE_TOLERANCE
from runtime.modelfile.manifest import PLAINLY_READABLE, Manifest
from runtime.text.splitter import MAX_CHARACTERS

FORMAT = 1  # of settings.json, which only the sentiment.js beside it reads
MODEL, TOKENIZER, SETTINGS = "model.onnx", "tokenizer.json", "settings.json"
COPIED = "index.html", "package.json", "sentiment.d.ts", "sentiment.js", "vendor.js"
FILES = (*COPIED, MODEL, TOKENIZER, SETTINGS)
_FROM_NPM = "node_modules", "package-lock.json", "vendor"


def complete(folder: Path, tokenizer: tokenizer_json.Json) -> None:
    """Add the other files to a folder that holds the model."""
    for name in COPIED:
        shutil.copyfile(Path(__file__).with_name(name), folder / name)
    (folder / TOKENIZER).write_bytes(_dump(tokenizer))
    settings = {
        "format": FORMAT,
        **_describe(Classifier(folder / MODEL).manifest),
        "files": {name: _hash(folder / name) for name in FILES if name != SETTINGS},
        "checksum": modelfile.BLANK_SEAL.decode(),
    }
    closing = b'"}'
    (folder / SETTINGS).write_bytes(modelfile.seal(_dump(settings).removesuffix(closing)) + closing)


def check_replaceable(folder: Path) -> None:
    """Raise `SentimentError` if exporting to `folder` would destroy a file that no export wrote."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise SentimentError(f"{folder} is a file: name a folder with --out")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise SentimentError(
            f"{folder} gets replaced, so it cannot hold the working folder: run this outside"
        )
    try:
        written = dict(json.loads((folder / SETTINGS).read_bytes())["files"])
    except (FileNotFoundError, LookupError, TypeError, ValueError):
        written = {}
    if MODEL not in written:
        if any(path.name not in _FROM_NPM and not path.name.startswith(".") for path in folder.iterdir()):
            raise SentimentError(
                f"{folder} holds files and is no earlier export: name a new folder with --out"
            )
        return
    for path in (folder / name for name in FILES if name != SETTINGS):
        if path.exists() and _hash(path) != written.get(path.name):
            raise SentimentError(
                f"{path} was changed after its export, and would be lost: "
                "rename or delete it, or name another folder with --out"
            )


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yield a new folder, which becomes `folder` only if the block succeeds. Users' files move into it."""
    folder = folder.resolve()
    new, old = (folder.with_name(f".{stage}-{os.getpid()}-{folder.name}") for stage in ("partial", "earlier"))
    new.mkdir(parents=True)
    try:
        if folder.exists():
            shutil.copymode(folder, new)  # a private folder stays private
        yield new
        check_replaceable(folder)
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        shutil.rmtree(new, ignore_errors=True)
        if old.exists():
            _retire(old, folder)


def _retire(old: Path, folder: Path) -> None:
    if not folder.exists():  # interrupted between the two renames
        old.rename(folder)
        return
    for path in list(old.iterdir()):
        if path.name in FILES:
            path.unlink()
        else:
            path.rename(folder / path.name)
    old.rmdir()


def _describe(manifest: Manifest) -> dict[str, Any]:
    """What the module needs of the manifest, since ONNX Runtime for JavaScript cannot read a file's."""
    return {
        "labels": manifest.labels,
        "max_characters": MAX_CHARACTERS,
        "tokens": asdict(tokenizer_json.name_tokens(manifest.rules)),
        "left_out": tokenizer_json.LEFT_OUT,
        "distinct": manifest.rules.distinct,
        "padding": asdict(manifest.padding),
        "min_coverage": manifest.min_coverage,
        "plainly_readable": PLAINLY_READABLE,
        "language": manifest.language and asdict(manifest.language),
        "probes": list(map(asdict, manifest.probes)),
        "probe_tolerance": PROBE_TOLERANCE,
    }


def _dump(content: object) -> bytes:
    """On one line, so that git's conversion of line ends cannot change the checksum."""
    return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
