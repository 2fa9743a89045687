"""Every kind of exported file in the oldest interpreters that we allow."""

from pathlib import Path

import numpy as np
import pytest

from runtime.classifier import PRETRAINED

pytestmark = pytest.mark.full

INTERPRETERS = [
    ("oldest", "tflite-runtime", "tflite"),
    ("oldest-litert", "litert", "tflite"),
    ("oldest", "onnxruntime", "onnx"),
]

A_B_A = Path(__file__).with_name("bare_interpreter.py")


@pytest.fixture(scope="module")
def files(default_checkpoint, tutorial_checkpoint, three_class_checkpoint, exported):
    checkpoints = default_checkpoint, tutorial_checkpoint, three_class_checkpoint
    kinds = {"tflite": ("none", "float16", "int8"), "onnx": ("none", "int8")}
    return {f: [exported(c, f, q) for c in checkpoints for q in kinds[f]] for f in kinds}


@pytest.fixture(scope="module")
def layer_files(tmp_path_factory):
    """Between them, these models use the ops that the built-in ones do not."""
    from export import onnx, tflite
    from tests.export.cases import CASES, checkpoint_of

    folder = tmp_path_factory.mktemp("layers")
    for name, (padding, body) in CASES.items():
        checkpoint = checkpoint_of(padding, body())
        (folder / f"{name}.tflite").write_bytes(tflite.convert(checkpoint, "none"))
        (folder / f"{name}.onnx").write_bytes(onnx.convert(checkpoint, "none"))
    return folder


@pytest.mark.parametrize(("name", "backend", "format_"), INTERPRETERS)
def test_trained_models_agree(name, backend, format_, environment, files, texts, agrees):
    if format_ == "tflite":
        agrees(environment(name), [PRETRAINED, *files["tflite"]], texts, backend, 1e-4)
    else:
        agrees(environment(name), files["onnx"][::2], texts, backend, 1e-4)
        # ONNX Runtime rounds activations to int8 by the range of each batch.
        agrees(environment(name), files["onnx"][1::2], texts, backend, 0.02)


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize(("name", "backend", "format_"), INTERPRETERS)
def test_every_layer_agrees(name, backend, format_, environment, layer_files, agrees):
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice([*"abcdefghij", "unknown"], n)) for n in (40, 0, 1, 3, 36, 4, 5, 6, 9, 37)]
    agrees(environment(name), sorted(layer_files.glob(f"*.{format_}")), texts, backend, 1e-4)


def test_a_bare_interpreter_keeps_no_state(environment, files):
    paths = [PRETRAINED, *files["tflite"]]
    assert environment("oldest").python(A_B_A, *paths).stdout == "True False\n" * 10
