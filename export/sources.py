"""Where checkpoints and their validation samples lie, and what else users give in a checkpoint's place."""

import re
from os import PathLike
from pathlib import Path

from runtime.errors import SentimentError

Name = str | PathLike[str]

ARTIFACTS = Path("artifacts")
PRETRAINED = Path(__file__).with_name("pretrained") / "pretrained.keras"

# How a file starts, and what it then is. The first two stand in for any download.
NO_DOWNLOADS = {
    rb"version https://git-lfs": "a Git LFS pointer, and not the file itself: run `git lfs pull`",
    rb"(?i:\s*<(?:!doctype )?html)": "a web page, and not the file that it shows: download the raw file",
}
PICKLE, PICKLED_DICT = rb"\x80[\x02-\x05]", rb"\x80[\x02-\x05](?:\x95.{8})?\}|\(dp\d"
_SAVE = "call model.save('model.keras')"
_NO_MODELS = NO_DOWNLOADS | {
    PICKLED_DICT: "a pickled dict, such as a word index or a history, and no model: "
    f"give the file that Keras saved, or {_SAVE}",
    PICKLE: f"a pickle, and loading one runs code: if you trust it, load it yourself and {_SAVE}",
    rb'\s*\{.*"(?:modelTopology|weightsManifest)"': "a TensorFlow.js model: give the Keras file that it came "
    "from, or run `tensorflowjs_converter --input_format tfjs_layers_model --output_format keras model.json "
    "model.h5`",
    rb'\s*\{.*"class_name": ?"(?:Sequential|Functional|Model)"': "a model's layers without their weights: "
    f"in Keras, call model_from_json and load_weights, and then {_SAVE}",
    rb'PK.{28}[^/]*/data\.pkl|.{4}\0{4}\{"': "a PyTorch or safetensors file, and only Keras models can be "
    "exported: train one with `python -m train`",
    rb".{4}TFL3|\x08[\x03-\x0f]\x12": "an exported file: give the .keras checkpoint that it came from",
}


def checkpoint_named(name: Name | None) -> Path:
    """The file that a user means by a path, a run's folder, `pretrained`, or nothing."""
    if name is None:
        trained = ARTIFACTS / "model.keras"
        return trained if trained.exists() else PRETRAINED
    if str(name) == "pretrained":
        return PRETRAINED
    path = Path(name)
    if path.is_dir():
        known = [path / each for each in ("model.keras", "saved_model.pb", "model.json")]
        path = next(filter(Path.exists, known), known[0])
    if not path.is_file():
        raise SentimentError(f"there is no model file {path}: `python -m train` makes one")
    if path.name == "saved_model.pb":
        raise SentimentError(f"{name} is a SavedModel, which is a program: load it in Keras 2 and {_SAVE}")
    with path.open("rb") as file:
        if kind := recognize(file.read(2**16), _NO_MODELS):
            raise SentimentError(f"{path} is {kind}")
    return path


def recognize(content: bytes, kinds: dict[bytes, str]) -> str | None:
    return next((kind for start, kind in kinds.items() if re.match(start, content, re.DOTALL)), None)


def sample_beside(checkpoint: Path) -> Path:
    """Labelled texts to check an export on. They stay out of the checkpoint, which gets shared."""
    return checkpoint.with_suffix(".sample.jsonl")
