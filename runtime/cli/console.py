"""The `edge-sentiment` script: one name for all the commands."""

import sys
from importlib import import_module

from runtime.cli.command import Arguments, command

COMMANDS = {  # to the module with its `main`, and what it does
    "predict": ("runtime.__main__", "classify texts, standard input or a file"),
    "serve": ("runtime.serve", "answer over HTTP"),
    "summary": ("runtime.summary", "sum up a file of texts"),
    "evaluate": ("runtime.evaluate", "score a model on labelled texts"),
    "drift": ("runtime.drift", "tell from new texts whether it is time to retrain"),
    "bench": ("runtime.bench", "measure speed and memory on this device"),
    "train": ("train.__main__", "train a model on labelled texts"),
    "tune": ("train.tune", "search for a model's best settings"),
    "compare": ("train.compare", "compare kinds of model on labelled texts"),
    "export tflite": ("export.tflite", "export a model to TFLite"),
    "export onnx": ("export.onnx", "export a model to ONNX"),
    "export web": ("export.web", "export a model for web pages"),
    "export android": ("export.android", "put a model into the Android example"),
}


@command
def main(argv: Arguments) -> None:
    words = list(sys.argv[1:] if argv is None else argv)
    for name, (module, _) in COMMANDS.items():
        size = len(name.split())
        if words[:size] == name.split():
            import_module(module).main(words[size:])
            return
    listed = "".join(f"\n  {name:<18}{purpose}" for name, (_, purpose) in COMMANDS.items())
    usage = f"usage: edge-sentiment COMMAND [--help] ...\n{listed}"
    if words == ["--version"]:
        from importlib.metadata import version

        print(version("edge-sentiment"))
    elif words[-1:] in (["-h"], ["--help"]):
        print(usage)
    else:
        print(f"error: {' '.join(words[:2])!r} is no command\n{usage}" if words else usage, file=sys.stderr)
        sys.exit(2)
