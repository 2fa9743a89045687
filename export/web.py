"""`python -m export.web`: a folder with the model, its tokenizer.json, a JavaScript module and a page."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from export import cli, onnx, pipeline
from export.check import Exported
from export.formats import tokenizer_json, web
from export.options import require_choice
from export.probes import PROBE_TEXTS
from export.sources import Name, checkpoint_named
from runtime.cli.command import Arguments, command
from runtime.errors import require

QUANTIZE = "int8"  # by default, as every visitor of a page downloads the model


def to_web(
    model: Name | None = None,
    *,
    quantize: str = QUANTIZE,
    out: Name | None = None,
    check: Name | None = None,
    **options: Any,
) -> Exported:
    """As `to_tflite`, but `out` is a folder for browsers, Node and React Native."""
    require_choice("quantize", quantize, onnx.QUANTIZATIONS)
    require("train", "tf2onnx", "onnx", "onnxruntime", "tokenizers")
    source = checkpoint_named(model)
    folder = pipeline.name_output(source, "none", ".web") if out is None else Path(out)
    web.check_replaceable(folder)
    loaded = pipeline.load(source, check, **options)

    manifest = loaded.checkpoint.manifest
    tokenizer = tokenizer_json.describe(manifest)
    tokenizer_json.check(manifest, tokenizer, [*PROBE_TEXTS, *(loaded.sample.texts if loaded.sample else ())])
    with web.replacing(folder) as new:
        exported = loaded.export(onnx.convert, quantize, new / web.MODEL)
        web.complete(new, tokenizer)
    return replace(exported, path=folder, size=sum((folder / name).stat().st_size for name in web.FILES))


@command
def main(argv: Arguments) -> None:
    result = "a checked folder for browsers, Node and React Native"
    parser = cli.make_parser("web", result, onnx.QUANTIZATIONS, out="DIR")
    parser.set_defaults(quantize=QUANTIZE)
    arguments = parser.parse_args(argv)
    exported = to_web(cli.announce_model(arguments.model), **cli.read_keywords(arguments))
    cli.print_result(exported)
    print(f"Next, in {exported.path}: run `npm install`, then `python -m http.server` to try the page")


if __name__ == "__main__":
    main()
