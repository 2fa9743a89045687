"""Train and export our models, and time that."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import export
import train
from benchmarks.peers.contenders import WORK
from benchmarks.peers.making import EVERYDAY_TRAINING
from benchmarks.timing import print_table, python, read_shuffled, seconds

MODELS = ("bilstm", "tutorial-bilstm")
FILES = {  # name to the format and quantization
    "model.tflite": ("tflite", "none"),
    "model.float16.tflite": ("tflite", "float16"),
    "model.int8.tflite": ("tflite", "int8"),
    "model.onnx": ("onnx", "none"),
    "model.int8.onnx": ("onnx", "int8"),
}


def training(data: Path) -> None:
    """The whole command is timed, without `--test`."""
    command = partial(python, "-m", "train", "--data", data / "imdb/train.csv.gz")
    times = seconds({name: partial(command, "--model", name, "--out", WORK / name) for name in MODELS}, 1)
    epochs = {name: len(json.loads((WORK / name / "metrics.json").read_text())["history"]) for name in MODELS}
    print_table(
        ["Training", "Seconds", "Epochs"], ([name, f"{times[name]:.0f}", epochs[name]] for name in MODELS)
    )


def exporting(data: Path) -> None:
    jobs = {"import tensorflow": partial(python, "-c", "import tensorflow")}
    for name, format_ in (("bilstm", "tflite"), ("bilstm", "onnx"), ("tutorial-bilstm", "tflite")):
        arguments = "-m", f"export.{format_}", WORK / name / "model.keras", "--quantize", "int8"
        jobs[f"export.{format_} --quantize int8, {name}"] = partial(python, *arguments)
    times = seconds(jobs, 3)
    rows = ([name, f"{time:.1f}", f"{time / times['import tensorflow']:.1f}"] for name, time in times.items())
    print_table(["Command", "Seconds", "Times the import"], rows)


def api(data: Path) -> None:
    """The Python API on 2,000 app reviews. Run it alone, so that its first call loads TensorFlow."""
    examples, folder = read_shuffled(data / "apps/all.csv.gz").subset(range(2_000)), WORK / "api"
    calls: dict[str, Callable[[], object]] = {
        "`train.fit`": partial(train.fit, examples.texts, examples.labels, out=folder),
        "`export.to_tflite`": partial(export.to_tflite, folder, quantize="int8"),
        "`export.to_onnx`": partial(export.to_onnx, folder, quantize="int8"),
    }
    first, again = seconds(calls, 1), seconds(calls, 1)
    rows = ([name, f"{first[name]:.1f}", f"{again[name]:.1f}"] for name in calls)
    print_table(["Call", "The first, s", "Again, s"], rows)


def files(data: Path) -> None:
    """Every file of ours that the later stages measure."""
    for model in MODELS:
        for name, (format_, quantize) in FILES.items():
            getattr(export, f"to_{format_}")(WORK / model, quantize=quantize, out=WORK / model / name)


def everyday_default(data: Path) -> None:
    _train_on_everyday_text("bilstm")


def everyday_tutorial(data: Path) -> None:
    """It pads every sentence to 200 words, and so takes about six times as long as on IMDB."""
    _train_on_everyday_text("tutorial-bilstm")


def _train_on_everyday_text(model: str) -> None:
    """On the three-class texts that the stage `fasttext_models` gathers."""
    folder = WORK / f"{model}-everyday"
    python("-m", "train", "--data", EVERYDAY_TRAINING, "--model", model, "--out", folder)
    python("-m", "export.tflite", folder, "--quantize", "int8", "--out", folder / "model.int8.tflite")
