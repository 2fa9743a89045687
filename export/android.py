"""`python -m export.android`: put an exported model, and the Java library that runs it, into an app."""

import argparse
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from runtime import modelfile
from runtime.classifier import PRETRAINED
from runtime.cli.command import Arguments, command
from runtime.errors import SentimentError
from runtime.tables.atomic import replacing

EXAMPLE = Path(__file__).parents[1] / "android_example"  # an installed wheel has only its library
PACKAGE = Path("src/main/java/edge/sentiment")
ASSET = Path("src/main/assets/sentiment.tflite")
RECORD = ".edge-sentiment.json"  # the checksums of what we wrote, which tell our files from changed ones
LITERT = "com.google.ai.edge.litert:litert:1.4.2"


@dataclass(frozen=True)
class Installed:
    module: Path
    written: list[Path]
    kept: list[Path]  # library files that the user changed


def android(model: Path, project: Path = EXAMPLE) -> Installed:
    """`project` is a Gradle project whose module is named `app`, or any module's own folder."""
    content = modelfile.read(PRETRAINED if str(model) == "pretrained" else model)
    if not modelfile.is_tflite(content):
        raise SentimentError(f"{model} is no TFLite file: `python -m export.tflite` makes one")
    module = _module(project)
    record = _read_record(module / RECORD)

    def changed_by_user(path: Path, new: bytes) -> bool:
        return path.exists() and _checksum(path.read_bytes()) not in (record.get(path.name), _checksum(new))

    if changed_by_user(module / ASSET, content):
        raise SentimentError(f"{module / ASSET} is not as this command left it: move it away and try again")

    # The example, and any copy of it, has the library as a module of its own.
    beside = module.parent / "sentiment" / PACKAGE
    library = beside if beside.is_dir() else module / PACKAGE
    sources = sorted((EXAMPLE / "sentiment" / PACKAGE).glob("*.java"))
    files = {module / ASSET: content} | {library / source.name: source.read_bytes() for source in sources}
    result = Installed(module, [], [])
    for path, new in files.items():
        if changed_by_user(path, new):
            result.kept.append(path)
            continue
        if not path.exists() or _checksum(path.read_bytes()) != _checksum(new):
            _write(path, new)
            result.written.append(path)
        record[path.name] = _checksum(new)
    _write(module / RECORD, json.dumps(record, indent=2).encode() + b"\n")
    return result


def _module(project: Path) -> Path:
    for module in (project / "app", project):
        if (module / "src/main/AndroidManifest.xml").is_file():
            return module
    if project == EXAMPLE:
        raise SentimentError("the example app is only in a clone: name it, or your own app, with --project")
    raise SentimentError(
        f"{project} is no Android project: give --project the folder that holds src/main/AndroidManifest.xml"
    )


def _read_record(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (TypeError, ValueError) as error:
        raise SentimentError(f"{path} is damaged ({error}): delete it and try again") from error


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()  # Git on Windows changes line ends


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m export.android", description="Put an exported model into an Android app."
    )
    parser.add_argument("model", type=Path, metavar="FILE", help="one from `export.tflite`, or `pretrained`")
    parser.add_argument(
        "--project",
        type=Path,
        default=EXAMPLE,
        metavar="DIR",
        help="your own project or module, which gets the library too (default: android_example)",
    )
    arguments = parser.parse_args(argv)
    result = android(arguments.model, arguments.project)
    for path in result.written:
        print(f"Wrote {path}")
    for path in result.kept:
        print(f"Kept {path}, which you changed: delete it and run this again to get this release's")
    if not result.written:
        print(f"{result.module / ASSET} is already this model")
    if any(path.is_relative_to(result.module / PACKAGE) for path in result.written):
        print(f'The module\'s Gradle file needs this dependency: implementation("{LITERT}")')
        print(f'In Kotlin: SentimentClassifier.load(assets.open("{ASSET.name}")).classify(text).label')


if __name__ == "__main__":
    main()
