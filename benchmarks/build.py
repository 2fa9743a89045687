"""Train and export our models and the peers, and time ours."""

import json
from functools import partial
from pathlib import Path

from benchmarks.peers.contenders import LENGTH, WORK, for_fasttext
from benchmarks.timing import print_table, python, seconds, shuffled
from export.startup import start_tensorflow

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


def files(data: Path) -> None:
    """Every file that the later stages measure."""
    start_tensorflow()
    from export import onnx, pipeline, tflite
    from export.checkpoint import Checkpoint

    for model in MODELS:
        checkpoint = Checkpoint.load(WORK / model / "model.keras")
        for name, (format_, quantize) in FILES.items():
            convert = tflite.convert if format_ == "tflite" else onnx.convert
            pipeline.export(checkpoint, convert, quantize, WORK / model / name)
    python("-c", "from benchmarks.build import _stock; _stock()")  # apart, for the converter's noise
    _fasttext(data)


def _stock() -> None:
    import keras
    import tensorflow as tf
    import tf2onnx

    from export.checkpoint import Checkpoint

    tutorial = Checkpoint.load(WORK / "tutorial-bilstm/model.keras")
    (WORK / "stock.json").write_text(json.dumps(tutorial.manifest.vocabulary))
    ids = keras.Input((LENGTH,), batch_size=1, dtype="int32")  # the converter fails on any other batch
    model = keras.Model(ids, tutorial.model(ids))
    for name, optimizations in (("stock.tflite", []), ("stock.int8.tflite", [tf.lite.Optimize.DEFAULT])):
        converter = tf.lite.TFLiteConverter.from_keras_model(model)
        converter.optimizations = optimizations
        (WORK / name).write_bytes(converter.convert())
    signature = [tf.TensorSpec((None, LENGTH), tf.int32, "ids")]
    function = tf.function(lambda ids: tutorial.model(ids))
    tf2onnx.convert.from_function(function, signature, output_path=str(WORK / "stock.onnx"))


def _fasttext(data: Path) -> None:
    """Bigrams, then pruned and quantized to about our limit of size."""
    import fasttext

    source = WORK / "fasttext.txt"
    pairs = zip(*shuffled(data / "imdb/train.csv.gz"), strict=True)
    source.write_text("".join(f"__label__{label} {for_fasttext(text)}\n" for text, label in pairs), "utf-8")
    model = fasttext.train_supervised(
        str(source), dim=16, wordNgrams=2, epoch=10, lr=0.5, thread=1, verbose=0
    )
    model.quantize(str(source), qnorm=True, retrain=True, cutoff=50_000, thread=1)
    model.save_model(str(WORK / "fasttext.ftz"))
