"""A model file runs no code, reads no other file, and when it is broken gets one clear message."""

import errno
import json
import pickle
import shutil
import zipfile
from pathlib import Path
from unittest.mock import Mock

import h5py
import keras
import pytest
from keras import layers

from export import android, onnx, tflite
from export.checkpoint import Checkpoint
from runtime import SentimentError, modelfile
from runtime.classifier import PRETRAINED
from runtime.modelfile.manifest import Manifest
from runtime.text.padding import Padding
from runtime.text.rules import Rules

OLD = Path(__file__).with_name("foreign") / "saved/keras-2.15.0-bilstm.h5"
OPTIONS = ["--vocab", f"{OLD}.vocab", "--padding", "post", "--truncating", "post", "--labels", "a,b"]


@pytest.fixture
def checkpoint(tmp_path):
    head = layers.Dense(1, "sigmoid", kernel_regularizer="l2", kernel_constraint="max_norm")
    body = [layers.Embedding(4, 2, mask_zero=True), layers.GlobalAveragePooling1D(), head]
    model = keras.Sequential([keras.Input((None,), dtype="int32"), keras.Sequential(body)])
    model.compile("adam", "binary_crossentropy")
    manifest = Manifest(labels=["a", "b"], rules=Rules(), vocabulary=["", "", "x", "y"], padding=Padding())
    Checkpoint(model, manifest).save(tmp_path / "model.keras")
    return tmp_path / "model.keras"


def rewrite(path, member, change):
    """Change a JSON member of a checkpoint, and seal it again."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    content = json.loads(members[member])
    change(content)
    path.write_bytes(modelfile.with_members(b"", members | {member: json.dumps(content)}))


def refusal(*arguments):
    with pytest.raises(SystemExit) as caught:
        tflite.main(list(map(str, arguments)))
    return caught.value.code


def test_an_ordinary_checkpoint_loads(checkpoint):
    assert Checkpoint.load(checkpoint).scores(["x y"]).shape == (1, 2)
    assert "holds its own tokenizer: leave out --padding" in refusal(checkpoint, "--padding", "pre")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content[:-99], "cut short"),
        (lambda content: content[: len(content) // 2], "cut short"),
        (lambda content: b"", "cut short"),
        (lambda content: content[:5000] + b"x" * 50 + content[5050:], "checksum is wrong"),
        (lambda content: content.replace(b"manifest.json", b"manifest.jsoX"), "checksum is wrong"),
        (lambda content: pickle.dumps("model"), "is a pickle,"),
        (lambda content: pickle.dumps({"good": 1}), "is a pickled dict"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        (lambda content: b"\n\n<!DOCTYPE html>\n<html>", "is a web page"),
        (lambda content: keras.Sequential([layers.Dense(1)]).to_json().encode(), "without their weights"),
        (lambda content: modelfile.with_members(b"", {"archive/data.pkl": ""}), "is a PyTorch"),
        (lambda content: b'\x40\0\0\0\0\0\0\0{"weight":{"dtype":"F32"', "safetensors"),
    ],
)
def test_a_broken_checkpoint(checkpoint, change, message):
    checkpoint.write_bytes(change(checkpoint.read_bytes()))
    assert message in refusal(checkpoint)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "model.json",
            '{"format": "layers-model", "modelTopology": {"class_name": "Sequential"}}',
            "TensorFlow.js",
        ),
        ("saved_model.pb", "\x08\x01\x12", "is a SavedModel"),
    ],
)
def test_a_model_that_is_a_folder(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    assert message in refusal(tmp_path)
    assert message in refusal(tmp_path / name)


def test_android_takes_the_pretrained_model_by_name(tmp_path):
    (tmp_path / "src/main").mkdir(parents=True)
    (tmp_path / "src/main/AndroidManifest.xml").touch()
    android.main(["pretrained", "--project", str(tmp_path)])
    assert (tmp_path / android.ASSET).read_bytes() == PRETRAINED.read_bytes()


def test_a_full_disk_is_not_blamed_on_the_file(checkpoint, monkeypatch):
    monkeypatch.setattr(keras.saving, "load_model", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
    assert refusal(checkpoint) == "error: [Errno 28] No space left"


def test_a_newer_checkpoint(checkpoint):
    rewrite(checkpoint, "manifest.json", lambda manifest: manifest.update(format=99))
    assert "upgrade edge-sentiment" in refusal(checkpoint)


@pytest.mark.parametrize("format_", [tflite, onnx])
def test_an_exported_file_is_no_checkpoint(checkpoint, format_):
    checkpoint.write_bytes(format_.convert(Checkpoint.load(checkpoint), "none"))
    assert "is an exported file" in refusal(checkpoint)


def nested(config):
    return config["config"]["layers"][1]


def head(config):
    return nested(config)["config"]["layers"][-1]


FUNCTION = {"module": "os", "class_name": "function", "config": "getcwd"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: head(c).update(class_name="Lambda"), "layer Lambda"),
        (lambda c: head(c).update(class_name="TFSMLayer"), "layer TFSMLayer"),
        (lambda c: head(c).update(module="this"), "layer this.Dense"),
        (lambda c: head(c)["config"].update(activation=FUNCTION), "function getcwd"),
        (lambda c: head(c)["config"]["kernel_regularizer"].update(class_name="get"), "layer get"),
        (lambda c: nested(c).update(compile_config={"loss": FUNCTION}), "function getcwd"),
        (lambda c: head(c)["config"].update(units=10**12), "more weights than the file holds"),
    ],
)
def test_a_checkpoint_that_names_code_or_huge_sizes(checkpoint, change, message):
    rewrite(checkpoint, "config.json", change)
    with pytest.raises(SentimentError, match=message):
        Checkpoint.load(checkpoint)


def test_a_zip_that_unpacks_to_far_more(checkpoint):
    checkpoint.write_bytes(modelfile.with_members(checkpoint.read_bytes(), {"filler": "0" * 10**7}))
    assert "model.keras cannot be loaded (it unpacks to 9 MB" in refusal(checkpoint)


def edit_layer(file, place, **changes):
    config = json.loads(file.attrs["model_config"])
    config["config"]["layers"][place]["config"].update(changes)
    file.attrs["model_config"] = json.dumps(config)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f, other: f.update(link=h5py.ExternalLink(other, "/")), "links to data elsewhere"),
        (lambda f, other: f.create_dataset("x", (4,), "u1", external=other), "links to data elsewhere"),
        (lambda f, other: f.create_dataset("x", (10**6, 10**6), "f4", chunks=True), "far more than it holds"),
        (lambda f, other: edit_layer(f, 1, input_dim=10**12), "more weights than the file holds"),
        (lambda f, other: edit_layer(f, -1, activation=FUNCTION), "activation os.function"),
        (lambda f, other: f.create_dataset("x", (4,), ">f4"), "no usual type"),
        (lambda f, other: f.attrs.update(model_config="{"), "cannot be loaded"),
    ],
)
def test_an_h5_file_that_reaches_beyond_itself(change, message, tmp_path):
    path, other = (shutil.copy(OLD, tmp_path / name) for name in ("model.h5", "other.h5"))
    with h5py.File(path, "a") as file:
        change(file, str(other))
    assert message in refusal(path, *OPTIONS)


@pytest.mark.parametrize("name", ["model.h5", "model.keras"])
def test_a_lambda_is_never_run(name, tmp_path):
    mark = tmp_path / "mark"
    touch = layers.Lambda(lambda x, mark=str(mark): [open(mark, "w").close(), x][1])  # noqa: PTH123
    keras.Sequential([keras.Input((10,)), layers.Embedding(40, 2), touch]).save(tmp_path / name)
    mark.unlink()
    assert "the layer Lambda cannot be exported" in refusal(tmp_path / name, *OPTIONS)
    assert not mark.exists()
