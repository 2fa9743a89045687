"""The files that training writes. A run's files come and go together, and never replace a user's own."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from runtime import modelfile
from runtime.errors import SentimentError
from runtime.tables.atomic import replacing

CHECKPOINT, INTERRUPTED, PREVIOUS = "model.keras", "interrupted.keras", "previous"
METRICS, REPORT, SAMPLE, SUSPECTS = "metrics.json", "report.html", "model.sample.jsonl", "suspects.jsonl"
RUN_FILES = (CHECKPOINT, METRICS, REPORT, SAMPLE, SUSPECTS)

# What our plain files have near their start. Checkpoints and exported files end with a seal.
_MARKS = {
    METRICS: b'{ "recipe": { "name": "',
    REPORT: b'initial-scale=1"><title>Training report</title>',
    SAMPLE: b'{"text": "',
    SUSPECTS: b'{"place": "',
    "compare.json": b'"keras_accuracy": ',
    "compare.png": b"edge-sentiment",
}
_EDGE_BYTES = 1_000


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_records(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    write_text(path, "".join(json.dumps(record) + "\n" for record in records))


def write_examples(path: Path, examples: Iterable[tuple[str, str]]) -> None:
    write_records(path, ({"text": text, "label": label} for text, label in examples))


def is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        if path.name in _MARKS:
            return _MARKS[path.name] in b" ".join(file.read(_EDGE_BYTES).split())
        file.seek(max(path.stat().st_size - _EDGE_BYTES, 0))
        return modelfile.is_sealed(file.read())


def refuse_foreign(paths: Iterable[Path]) -> None:
    for path in paths:
        if (path.exists() or path.is_symlink()) and not is_ours(path):
            raise SentimentError(
                f"{path} is in the way, and training did not write it: move it, or give another --out"
            )


def check_folder(out: Path) -> None:
    """Fail before training rather than after it."""
    out.mkdir(parents=True, exist_ok=True)
    TemporaryDirectory(prefix=".partial-", dir=out).cleanup()
    refuse_foreign(out / name for name in (*RUN_FILES, INTERRUPTED))
    if earlier := _list_run(out):
        if (out / PREVIOUS).is_file():
            refuse_foreign([out / PREVIOUS])
        refuse_foreign(out / PREVIOUS / path.name for path in earlier)


@contextmanager
def replacing_run(out: Path, *, keep_earlier: bool = True) -> Iterator[Path]:
    """Yield a private folder. If the block succeeds, its files take the place of the run in `out`.

    That run moves into `previous` with its exports, unless it is not to be kept.
    """
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=out) as name:
        new, discarded = Path(name, "new"), Path(name, "discarded")
        new.mkdir()
        yield new
        check_folder(out)
        earlier, files = _list_run(out), _list_run(new)
        modes = {path.name: path.stat().st_mode for path in earlier}
        for path in files:
            # A new kind of file is as private as the report, which quotes the same texts.
            if mode := modes.get(path.name, modes.get(REPORT)):
                path.chmod(mode)
        with ExitStack() as undo:
            # The checkpoint leaves first and comes last, so it never lies beside another run's files.
            if keep_earlier and out / CHECKPOINT in earlier:
                _move(_list_run(out / PREVIOUS), discarded, undo)
            _move(earlier, out / PREVIOUS if keep_earlier else discarded, undo)
            _move(reversed(files), out, undo)
            undo.pop_all()


def _list_run(folder: Path) -> list[Path]:
    """The files of the run in a folder, with its exports. The checkpoint is the first."""
    paths = [folder / name for name in RUN_FILES]
    if is_ours(folder / CHECKPOINT):
        paths += [*folder.glob("model.*tflite"), *folder.glob("model.*onnx")]
    return list(filter(is_ours, paths))


def _move(paths: Iterable[Path], folder: Path, undo: ExitStack) -> None:
    def move_back(path: Path) -> None:
        if not path.exists():
            (folder / path.name).replace(path)

    for path in paths:
        folder.mkdir(exist_ok=True)
        undo.callback(move_back, path)  # first, as Ctrl-C can come between any two steps
        path.replace(folder / path.name)
