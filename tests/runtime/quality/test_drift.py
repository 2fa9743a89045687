import io
import json
import random
import subprocess
import sys
import tracemalloc
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from runtime import Classifier, modelfile
from runtime.classifier import PRETRAINED, decide
from runtime.cli import console
from runtime.drift import drift
from runtime.modelfile.manifest import Manifest
from runtime.quality.profile import NewWords, profile
from runtime.text.padding import Padding
from runtime.text.rules import Rules
from runtime.text.tokenizer import Tokenizer

GOOD = ["wonderful", "excellent", "great", "superb", "perfect", "amazing"]
BAD = ["awful", "terrible", "boring", "worst", "poor", "dull"]


def texts(count, seed=0, good=0.5, extra=""):
    rng = random.Random(seed)
    moods = (GOOD if rng.random() < good else BAD for _ in range(count))
    return [f"the film was {' and '.join(rng.sample(mood, 3))} {extra}" for mood in moods]


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return str(path)


def with_profile(path, usual):
    content = PRETRAINED.read_bytes()
    graph = content[: zipfile.ZipFile(io.BytesIO(content)).infolist()[0].header_offset]
    path.write_bytes(modelfile.with_members(graph, replace(Classifier().manifest, profile=usual).members()))
    return str(path)


def stored(classifier, training):
    return profile(classifier.predict_batch(training), classifier.labels)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The pretrained model, as if it had been validated on `texts`."""
    return with_profile(tmp_path_factory.mktemp("drift") / "a.tflite", stored(Classifier(), texts(1000)))


def test_the_figures_are_means_over_texts():
    manifest = Manifest(labels=["a", "b"], rules=Rules(), vocabulary=["", "", "old"], padding=Padding())
    scored = [("old", [0.9, 0.1]), ("old new", [0.3, 0.7]), ("new", [0.6, 0.4]), ("old old", [0.8, 0.2])]
    encode = manifest.tokenizer().encode
    predictions = [decide(manifest, manifest.labels, encode(text), scores) for text, scores in scored]
    assert profile(predictions, manifest.labels) == {
        "texts": 4,
        "unknown": {"mean": 0.375, "deviation": 0.41458},
        "confidence": {"mean": 0.6, "deviation": 0.35355},
        "labels": {"a": 0.5, "b": 0.25},
    }


def test_each_sign_fires_for_its_own_cause(model):
    classifier = Classifier(model)
    assert drift(classifier, texts(500, 1)).drifted == []
    assert drift(classifier, texts(500, 1, extra="zorblat")).drifted == ["unknown"]
    assert drift(classifier, texts(500, 1, good=0.05)).drifted == ["labels"]
    assert "confidence" in drift(classifier, [*texts(400, 1), *["it was a film"] * 400]).drifted
    assert drift(classifier, ["这部电影很好看"] * 50).drifted == ["unknown", "confidence", "labels"]


def test_chance_alone_is_no_drift_even_between_small_samples():
    classifier = Classifier()
    pool = [*texts(300), *texts(100, extra="zorblat quuxly"), *["it was a film"] * 50, *["zorblat"] * 20]
    rng = random.Random(0)
    for size in (5, 10, 50) * 20:
        classifier.manifest = replace(classifier.manifest, profile=stored(classifier, rng.sample(pool, size)))
        assert drift(classifier, rng.sample(pool, 50)).drifted == []


def test_the_command_exits_with_3_and_never_loads_tensorflow(model, tmp_path):
    path = write(tmp_path / "new.txt", [*texts(100, extra="zorblat"), *texts(20, extra="quuxly"), "the zqxw"])
    command = [sys.executable, "-X", "importtime", "-m", "runtime.drift", "--model", model, "--input", path]
    result = subprocess.run(
        command, cwd=Path(__file__).parents[3], capture_output=True, text=True, check=False
    )
    assert result.returncode == 3
    assert "how many texts have them: zorblat (100), quuxly (20)\n" in result.stdout
    assert result.stdout.endswith("Time to retrain. Over the limit: unknown words.\n")
    assert all(line.startswith("import time:") for line in result.stderr.splitlines())
    assert "tensorflow" not in result.stderr


def test_like_texts_and_a_handful_of_strange_ones_exit_with_0(model, tmp_path, capsys):
    console.main(["drift", "--model", model, "--input", write(tmp_path / "a.txt", texts(200, 1))])
    assert capsys.readouterr().out.endswith("No drift.\n")
    few = write(tmp_path / "b.txt", ["zorblat quuxly"] * 49)
    console.main(["drift", "--model", model, "--input", few])
    assert capsys.readouterr().out.endswith("Too few texts to tell: collect 50 or more.\n")
    console.main(["drift", "--model", model, "--input", few, "--json"])
    result = json.loads(capsys.readouterr().out)
    assert (result["drifted"], result["new_words"]) == ([], {"quuxly": 49, "zorblat": 49})


def test_errors_name_their_cause(model, tmp_path):
    path = write(tmp_path / "a.txt", texts(60))
    with pytest.raises(SystemExit, match=r"no figures to compare with.*python -m train"):
        console.main(["drift", "--model", with_profile(tmp_path / "a.tflite", None), "--input", path])
    with pytest.raises(SystemExit, match="there is no file"):
        console.main(["drift", "--model", model, "--input", str(tmp_path / "missing.csv")])
    with pytest.raises(SystemExit, match=r"no texts|empty"):
        console.main(["drift", "--model", model, "--input", write(tmp_path / "b.txt", ["", " "])])


def test_a_late_word_is_found_among_endless_rare_ones_in_bounded_memory(monkeypatch):
    monkeypatch.setattr("runtime.quality.profile.KEPT_WORDS", 100)
    words = NewWords(Tokenizer(Rules(), ["", "", "old"]))
    tracemalloc.start()
    for chunk in range(200):
        words.count([f"old rare{chunk}x{n // 2}" for n in range(100)] + ["late"] * 3 * (chunk >= 150))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(words.commonest(1)) == ["late"]
    assert peak < 200_000
