"""Text in and scores out, for the Keras models of tutorials: in Keras, and as the files that export makes."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import print_table, seconds, shuffled
from export import onnx, tflite
from export.startup import start_tensorflow
from runtime import Classifier

WORDS, LENGTH, REVIEWS = 10_000, 200, 50
FILES = {
    "TFLite": (tflite, "none"),
    "TFLite int8": (tflite, "int8"),
    "ONNX": (onnx, "none"),
    "ONNX int8": (onnx, "int8"),
}


def imported(data: Path) -> None:
    start_tensorflow()
    import tensorflow as tf
    from keras import layers

    texts = shuffled(data / "imdb/test.csv.gz")[0]
    tokenizer = tf.keras.preprocessing.text.Tokenizer(WORDS, oov_token="<OOV>")
    tokenizer.fit_on_texts(texts[:2000])
    bodies = {
        "BiLSTM 64": [layers.Bidirectional(layers.LSTM(64))],
        "Two GRUs of 64": [layers.GRU(64, return_sequences=True), layers.GRU(64)],
        "Conv1D 128, width 5": [layers.Conv1D(128, 5, activation="relu"), layers.GlobalMaxPooling1D()],
    }
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [name, *_row(body, tokenizer, texts[:REVIEWS], Path(folder))] for name, body in bodies.items()
        ]
    print_table(["One review", "Keras", *FILES, "Largest float difference"], rows)


def _row(body: list[Any], tokenizer: Any, texts: list[str], folder: Path) -> list[str]:
    """The weights are untrained, which changes no time."""
    import keras
    import tensorflow as tf

    from export.foreign.adopt import adopt
    from export.options import ImportOptions

    first = keras.Input((LENGTH,), dtype="int32"), keras.layers.Embedding(WORDS, 128)
    model = keras.Sequential([*first, *body, keras.layers.Dense(1, "sigmoid")])
    model.save(folder / "their.keras")
    (folder / "tokenizer.json").write_text(tokenizer.to_json())
    options = ImportOptions(
        vocab=folder / "tokenizer.json", padding="pre", truncating="pre", outputs=["no", "yes"]
    )
    checkpoint, _ = adopt(folder / "their.keras", options)

    forward = tf.function(model)  # `model.predict` adds tens of milliseconds to each call

    def in_keras(text: str) -> float:
        return forward(keras.utils.pad_sequences(tokenizer.texts_to_sequences([text]), LENGTH)).numpy().item()

    def in_file(classifier: Classifier, text: str) -> float:
        return classifier.predict(text).scores["yes"]

    def each(score: Callable[[str], float]) -> np.ndarray:
        return np.array(list(map(score, texts)))

    jobs = {"Keras": partial(each, in_keras)}
    for name, (format_, quantize) in FILES.items():
        (folder / name).write_bytes(format_.convert(checkpoint, quantize))
        jobs[name] = partial(each, partial(in_file, Classifier(folder / name)))
    scores = {name: job() for name, job in jobs.items()}  # which warms them up too
    difference = max(np.abs(scores[name] - scores["Keras"]).max() for name in ("TFLite", "ONNX"))
    return [
        *(f"{taken / len(texts) * 1e6:,.0f} µs" for taken in seconds(jobs, 5).values()),
        f"{difference:.0e}",
    ]
