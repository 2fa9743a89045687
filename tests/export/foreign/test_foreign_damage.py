"""A damaged model or vocabulary of the user's gives a result or one error. The damage is seeded."""

import json
import random
import struct
import zipfile
from functools import partial

import h5py
import numpy as np
import pytest

from export import pipeline, tflite
from export.checkpoint import hdf5
from export.foreign import vocabulary
from export.options import ImportOptions
from runtime import SentimentError
from tests.export.foreign.models import BILSTM, SAVED, adopted, answers_of

pytestmark = pytest.mark.filterwarnings("ignore:.*does not support masking")

BRANCHES = "keras-3.16.0-branches.keras"


@pytest.fixture
def load(tmp_path):
    """load(name, content) is the checkpoint of that saved model, if its file held `content`."""

    def checkpoint(name, content):
        (tmp_path / name).write_bytes(content)
        answers = answers_of(name)
        return adopted(tmp_path / name, "xyz"[: len(answers["scores"][0])], **answers["options"])

    return checkpoint


def flipped(content, count):
    rng = random.Random(0)
    for place in rng.choices([place for place, byte in enumerate(content) if byte], k=count):
        yield content[:place] + bytes([content[place] ^ 1 << rng.randrange(8)]) + content[place + 1 :]


def unless_refused(function, inputs):
    """The results for those inputs that get no `SentimentError`."""
    results = []
    for each in inputs:
        try:
            results.append(function(each))
        except SentimentError:
            continue
    return results


def cut_short(content, count):
    return [content[:size] for size in range(len(content) - 1, 0, -len(content) // count)]


@pytest.mark.parametrize("name", [BILSTM, BRANCHES])
def test_a_model_that_is_cut_short(name, load):
    for content in cut_short((SAVED / name).read_bytes(), 4):
        with pytest.raises(SentimentError, match="copy or save it again"):
            load(name, content)


def test_a_flipped_bit_never_changes_the_scores_of_a_keras_file(load):
    answers = answers_of(BRANCHES)
    checkpoints = unless_refused(partial(load, BRANCHES), flipped((SAVED / BRANCHES).read_bytes(), 300))
    assert 0 < len(checkpoints) < 300  # a few bits, such as those of dates, mean nothing
    for checkpoint in checkpoints:
        np.testing.assert_allclose(checkpoint.scores(answers["texts"]), answers["scores"], atol=1e-5)


def test_flipped_bits_in_an_h5_file(load):
    """It has no checksum, so damage to a weight cannot be told from another model."""
    assert 0 < len(unless_refused(partial(load, BILSTM), flipped((SAVED / BILSTM).read_bytes(), 20))) < 20


def test_an_h5_file_that_keeps_the_hdf5_library_in_a_loop(load, monkeypatch):
    content = bytearray((SAVED / BILSTM).read_bytes())
    first_string = content.index(b"GCOL") + 16
    content[first_string : first_string + 16] = bytes(16)  # now a free block of size 0
    monkeypatch.setattr(hdf5, "SECONDS", 2)
    with pytest.raises(SentimentError, match="never finishes reading it"):
        load(BILSTM, content)


def test_a_setting_that_lost_its_name_gets_no_default(load):
    with pytest.raises(SentimentError, match="Dense lacks the setting activation"):
        load(BILSTM, (SAVED / BILSTM).read_bytes().replace(b'"activation": "relu"', b'"activatiom": "relu"'))


def test_weights_that_are_no_numbers(load):
    with h5py.File(SAVED / BILSTM) as file:
        bias = file["model_weights/dense/dense/bias:0"][()]
    content = (SAVED / BILSTM).read_bytes().replace(bias.tobytes(), (bias * np.nan).tobytes())
    with pytest.raises(SentimentError, match="layer dense has weights that are NaN"):
        load(BILSTM, content)


def test_a_member_that_unpacks_to_more_than_it_declares(load, tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("config.json", bytes(10**7))
    content = (tmp_path / "bomb").read_bytes().replace(struct.pack("<I", 10**7), struct.pack("<I", 100))
    with pytest.raises(SentimentError, match="Bad CRC"):
        load(BRANCHES, content)


@pytest.mark.parametrize(
    ("kind", "key"),
    [
        ("InputLayer", "batch_shape"),
        ("Embedding", "output_dim"),
        ("Conv1D", "dilation_rate"),
        ("Conv1D", "strides"),
        ("MaxPooling1D", "pool_size"),
        ("BatchNormalization", "epsilon"),
        ("LeakyReLU", "negative_slope"),
        ("Concatenate", "axis"),
    ],
)
def test_odd_settings(kind, key, load, tmp_path, monkeypatch):
    monkeypatch.setattr(hdf5, "read", hdf5.parse)  # the weights are whole, and this saves a process each time
    with zipfile.ZipFile(SAVED / BRANCHES) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    config = json.loads(members["config.json"])
    settings = next(layer["config"] for layer in config["config"]["layers"] if layer["class_name"] == kind)

    def export_with(value):
        settings[key] = value
        with zipfile.ZipFile(tmp_path / "odd", "w") as archive:
            for name, content in (members | {"config.json": json.dumps(config)}).items():
                archive.writestr(name, content)
        checkpoint = load(BRANCHES, (tmp_path / "odd").read_bytes())
        return pipeline.export(checkpoint, tflite.convert, "none", tmp_path / "odd.tflite")

    assert export_with(settings[key]).agreement == 1
    if "padding" in settings:
        settings["padding"] = "same"  # so that a window of any size fits
    odd = None, -1, 0.5, 10**9, 10**30, "x", [], [None, 10**9], [None, 2.5]
    files = unless_refused(export_with, odd)
    assert all(file.largest_difference < 1e-4 for file in files)


@pytest.mark.parametrize("name", [BILSTM, "keras-2.15.0-imdb.h5"])
def test_a_damaged_vocabulary(name, tmp_path):
    def entries(content):
        (tmp_path / "words").write_bytes(content)
        options = ImportOptions(**answers_of(name)["options"] | {"vocab": tmp_path / "words"})
        return vocabulary.read(options, 40).entries()

    whole = (SAVED / f"{name}.vocab").read_bytes()
    for content in cut_short(whole, 50):
        with pytest.raises(SentimentError, match="--vocab"):
            entries(content)
    vocabularies = unless_refused(entries, flipped(whole, 300))
    assert 0 < len(vocabularies) < 300
    assert max(map(len, vocabularies)) <= 40
