"""Files of each format version on every backend here: as they were exported, damaged, and written wrongly."""

import io
import json
import multiprocessing
import os
import random
import sys
import tracemalloc
import zipfile
import zlib
from pathlib import Path

import pytest

from runtime import Classifier, SentimentError, backends, modelfile

FOLDER = Path(__file__).with_name("format-1")
NAMES = ["windowed.tflite", "windowed.onnx"]
NAMES += [f"{model}.int8.{format_}" for model in ("windowed", "looped") for format_ in ("tflite", "onnx")]
FILES = {name: FOLDER / name for name in NAMES}
FILES |= {name: FOLDER.with_name("format-2") / name for name in ("pieces.int8.tflite", "pieces.int8.onnx")}
CASES = [(name, backend) for name, path in FILES.items() for backend in backends.installed(path.read_bytes())]

CONTENT = (FOLDER / "looped.int8.tflite").read_bytes()
GRAPH = CONTENT[: zipfile.ZipFile(io.BytesIO(CONTENT)).infolist()[0].header_offset]
MEMBERS = modelfile.zip_members(CONTENT, FOLDER)


@pytest.fixture
def load(tmp_path):
    def load(content, backend=None):
        (tmp_path / "model").write_bytes(content)
        return Classifier(tmp_path / "model", backend=backend)

    return load


@pytest.mark.parametrize(("name", "backend"), CASES)
def test_the_file_alone_gives_its_answers(load, name, backend):
    classifier = load(FILES[name].read_bytes(), backend)
    classifier.self_test()
    lines = FILES[name].with_name(f"{name.split('.')[0]}.answers.jsonl").read_text().splitlines()
    assert len(lines) == 9
    for answer in map(json.loads, lines):
        prediction = classifier.predict(answer["text"])
        assert classifier.tokenizer.ids(answer["text"]).tolist() == answer["ids"]
        assert prediction.label == answer["label"]
        tolerance = 0.02 if "int8" in name else 1e-4
        assert list(prediction.scores.values()) == pytest.approx(answer["scores"], abs=tolerance)


@pytest.mark.parametrize(("name", "backend"), [case for case in CASES if "looped" in case[0]])
def test_a_file_that_is_cut_or_has_a_bit_flipped_is_refused(load, name, backend):
    whole, chance = (FOLDER / name).read_bytes(), random.Random(0)
    for place in [*chance.sample(range(len(whole)), 150), *range(-100, 10)]:
        flipped = bytearray(whole)
        flipped[place] ^= 1 << chance.randrange(8)
        for content in (flipped, whole[:place], whole + whole[place:]):
            with pytest.raises(SentimentError, match=r"cut short|checksum is wrong"):
                load(content, backend)


def setting_at_import():
    """What ONNX Runtime would find in the environment. The hook stops its import, so nothing is ever sent."""
    found = []

    def stop_it(event, arguments):
        if event == "import" and arguments[0].partition(".")[0] == "onnxruntime":
            found.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
            raise InterruptedError

    sys.addaudithook(stop_it)
    with pytest.raises(InterruptedError):
        Classifier(FOLDER / "windowed.onnx")
    return found


def test_onnx_runtime_is_told_to_send_no_telemetry_before_it_loads(monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        assert fresh.apply(setting_at_import) == ["1"]


def test_a_checkpoint_is_told_from_an_exported_file():
    with pytest.raises(SentimentError, match="is a checkpoint: export it"):
        Classifier(FOLDER / "windowed.keras")


@pytest.mark.parametrize(
    ("part", "change"),
    [
        (None, {"labels": ["a", "b", "c"]}),
        (None, {"labels": ["a", "a"]}),
        (None, {"labels": [0, 1]}),
        (None, {"min_coverage": "x"}),
        (None, {"format": None}),
        ("padding", {"length": 10**9}),
        ("padding", {"length": None, "multiple": 0}),
        ("padding", {"pad": "left"}),
        ("padding", {"id": None}),
        ("rules", {"unknown_id": -1}),
        ("rules", {"hash_buckets": 10**12}),
        ("rules", {"replacements": [["", "x"]]}),
        ("rules", {"characters": [[0, 32, "explode"]]}),
        ("rules", {"novelty": True}),
    ],
    ids=str,
)
def test_a_sealed_file_with_a_wrong_manifest_is_refused(load, part, change):
    manifest = json.loads(MEMBERS["manifest.json"])
    (manifest[part] if part else manifest).update(change)
    with pytest.raises(SentimentError, match="no valid manifest"):
        load(modelfile.with_members(GRAPH, MEMBERS | {"manifest.json": json.dumps(manifest)}))


@pytest.mark.parametrize("vocabulary", ["[1, 2]", "null", "[" * 100_000], ids=["numbers", "null", "deep"])
def test_a_sealed_file_with_a_wrong_vocabulary_is_refused(load, vocabulary):
    with pytest.raises(SentimentError, match="no valid manifest"):
        load(modelfile.with_members(GRAPH, MEMBERS | {"vocabulary.json": vocabulary}))


# tflite-runtime verifies no graph, and would read past this one's end.
@pytest.mark.parametrize(
    "backend", [name for name in backends.installed(CONTENT) if name != "tflite-runtime"]
)
def test_a_sealed_file_without_a_whole_graph_is_refused(load, backend):
    with pytest.raises(SentimentError, match="export it again"):
        load(modelfile.with_members(GRAPH[:200], MEMBERS), backend)


@pytest.mark.parametrize(
    ("method", "understated", "message"),
    [
        (zipfile.ZIP_DEFLATED, False, "unpacks to 8 MB"),
        (zipfile.ZIP_DEFLATED, True, "Bad CRC"),
        (zipfile.ZIP_BZIP2, True, "unusual compression"),
    ],
)
def test_a_bomb_is_refused_unopened(load, method, understated, message):
    buffer = io.BytesIO(GRAPH)
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("vocabulary.json", b"[]" + b" " * 2**23, method)
        if understated:
            member = archive.getinfo("vocabulary.json")
            member.file_size, member.CRC = 2, zlib.crc32(b"[]")
        archive.comment = modelfile.BLANK_SEAL
    load(CONTENT)  # for its imports
    tracemalloc.start()
    try:
        with pytest.raises(SentimentError, match=message):
            load(modelfile.seal(buffer.getvalue()))
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()
