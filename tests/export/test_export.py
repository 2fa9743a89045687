"""Really trained models, from the checkpoint to the checked file."""

import json
import random
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx as onnx_library
import pytest
import tflite as schema
from ai_edge_litert.interpreter import Interpreter

import export
from export import onnx, pipeline, sources, tflite
from export.checkpoint import Checkpoint
from export.probes import PROBE_TEXTS, make_up_texts, with_probes
from runtime import Classifier, SentimentError
from runtime.backends.ops import OPS
from runtime.classifier import PRETRAINED
from runtime.evaluate import evaluate
from runtime.labelled import read_labelled
from runtime.text.tokenizer import Tokenizer
from train.text.rules import standard_rules

FILES = [("tflite", "none"), ("tflite", "float16"), ("tflite", "int8"), ("onnx", "none"), ("onnx", "int8")]
FORMAT_1 = Path(__file__).parents[1] / "runtime/format-1"


@pytest.fixture(scope="module", params=["default", "tutorial"])
def checkpoint(request):
    return request.getfixturevalue(f"{request.param}_checkpoint")


@pytest.fixture(scope="module")
def unseen(checkpoint, reviews):
    """Texts, their classes, and Keras's scores."""
    texts, labels = zip(*reviews[-600:], strict=True)
    return texts, np.array(labels) == "positive", Checkpoint.load(checkpoint).scores(texts)


def scores_of(predictions):
    return np.array([list(prediction.scores.values()) for prediction in predictions])


@pytest.mark.parametrize(("format_", "quantize"), FILES)
def test_accuracy_on_real_reviews_survives(checkpoint, exported, unseen, format_, quantize):
    texts, truth, expected = unseen
    classifier = Classifier(exported(checkpoint, format_, quantize))
    actual = scores_of(classifier.predict_batch(texts))
    accuracy = np.mean(expected.argmax(1) == truth)
    # A model that learned nothing could lose nothing. The tutorial's learns slowly.
    assert accuracy > (0.6 if checkpoint.parent.name.startswith("tutorial") else 0.65)
    assert np.mean(actual.argmax(1) == truth) == pytest.approx(accuracy, abs=0.01)
    assert np.mean(actual.argmax(1) == expected.argmax(1)) >= 0.985
    if quantize == "none":
        np.testing.assert_allclose(actual, expected, atol=1e-4)
    integer_arithmetic = (format_, quantize) == ("onnx", "int8") and classifier.manifest.padding.length
    alone = scores_of(map(classifier.predict, texts[:40]))
    np.testing.assert_allclose(alone, actual[:40], atol=0.05 if integer_arithmetic else 1e-5)


@pytest.mark.parametrize("quantize", ["none", "float16", "int8"])
def test_numpy_equals_litert(checkpoint, exported, unseen, quantize):
    path = exported(checkpoint, "tflite", quantize)
    a, b = (Classifier(path, backend=name).predict_batch(unseen[0][:50]) for name in ("numpy", "litert"))
    np.testing.assert_allclose(scores_of(a), scores_of(b), atol=1e-4)


def test_quantizing_shrinks_the_file(checkpoint, exported):
    none, half, int8, onnx_none, onnx_int8 = (exported(checkpoint, *file).stat().st_size for file in FILES)
    assert int8 < half < none
    assert int8 < 0.55 * none
    assert onnx_int8 < 0.55 * onnx_none


def test_a_bare_interpreter_keeps_no_state(checkpoint, exported):
    path = exported(checkpoint)
    model = schema.Model.GetRootAs(path.read_bytes())
    codes = map(model.OperatorCodes, range(model.OperatorCodesLength()))
    assert {schema.opcode2name(code.BuiltinCode()) for code in codes} <= {*OPS, "WHILE"}
    assert model.Metadata(0).Name() == b"TFLITE_METADATA"
    assert zipfile.ZipFile(path).read("labels.txt") == b"negative\npositive"

    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    (ids,), (scores,) = interpreter.get_input_details(), interpreter.get_output_details()
    answers = []
    for id_ in (20, 300, 20):
        interpreter.set_tensor(ids["index"], np.full(ids["shape"], id_, np.int32))
        interpreter.invoke()
        answers.append(interpreter.get_tensor(scores["index"]).tolist())
    assert answers[0] == answers[2] != answers[1]


@pytest.mark.parametrize("format_", ["tflite", "onnx"])
def test_every_length_equals_keras_with_any_padding(default_checkpoint, exported, reviews, format_):
    words = re.findall("[a-z]+", reviews[0][0] * 2)
    texts = [" ".join(words[:count]) for count in range(70)]
    expected = Checkpoint.load(default_checkpoint).scores(texts)
    classifier = Classifier(exported(default_checkpoint, format_, "none"))
    for predictions in (
        map(classifier.predict, texts),
        classifier.predict_batch([*texts, "good " * 300])[:-1],
    ):
        np.testing.assert_allclose(scores_of(predictions), expected, atol=1e-4)


def test_accuracy_from_raw_text_equals_trainings_from_ids(default_checkpoint, exported):
    history = json.loads(default_checkpoint.with_name("metrics.json").read_text())["history"]
    best = min(history, key=lambda epoch: epoch["validation_loss"])
    classifier = Classifier(exported(default_checkpoint, "tflite", "none"))
    validation = read_labelled([sources.sample_beside(default_checkpoint)])
    accuracy = evaluate(classifier, validation)["accuracy"]
    assert accuracy == pytest.approx(best["validation_accuracy"], abs=0.005)


def test_onnx_has_real_lstm_nodes(checkpoint, exported):
    model = onnx_library.load(exported(checkpoint, "onnx", "none"))
    onnx_library.checker.check_model(model, full_check=True)
    onnx_library.checker.check_model(exported(checkpoint, "onnx", "int8"))
    types = [node.op_type for node in model.graph.node]
    assert (types.count("LSTM"), types.count("Loop")) == (2, 0)


@pytest.mark.parametrize("damage", ["vocabulary", "scale", "one word"])
def test_the_check_stops_a_damaged_model(default_checkpoint, tmp_path, damage):
    def damaged(checkpoint, quantize):
        manifest, model = checkpoint.manifest, Checkpoint.load(default_checkpoint).model
        table = max(model.weights, key=lambda weights: weights.shape[0])
        vectors = table.numpy()
        if damage == "vocabulary":
            manifest = replace(manifest, vocabulary=["", *manifest.vocabulary[:-1]])
        elif damage == "scale":
            vectors *= 1.15
        else:
            vectors[manifest.tokenizer().ids("wonderful")] *= -1
        table.assign(vectors)
        return tflite.convert(Checkpoint(model, manifest), quantize)

    sample = read_labelled([sources.sample_beside(default_checkpoint)])
    out = tmp_path / "model.tflite"
    out.write_text("earlier")
    with pytest.raises(SentimentError, match="not faithful"):
        pipeline.export(Checkpoint.load(default_checkpoint), damaged, "int8", out, sample)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_the_probes_need_every_kind_of_rule():
    rules = standard_rules()
    words = ["", "", "good", "so", "yes", "🙂", "🙁", "out", "of", "fucking", "absolut", "##ly"]

    def ids_under(rules):
        return [Tokenizer(rules, words).ids(text).tolist() for text in PROBE_TEXTS]

    lacking = [replace(rules, pieces=False), replace(rules, respellings=())]
    for guard in "&</@.*:;^":  # markup, links, ratings, swearing and emoticons
        others = [each for each in rules.substitutions if each.guard != guard]
        lacking.append(replace(rules, substitutions=others))
    assert [each for each in lacking if ids_under(each) == ids_under(rules)] == []


def test_made_up_texts_hold_whole_words_and_one_spelling_of_each(default_checkpoint):
    checkpoint = Checkpoint.load(default_checkpoint)
    vocabulary = ["", "", "!", "anna bob carl", "##ing", "good ##good", "Good", "##s"]
    manifest = replace(checkpoint.manifest, vocabulary=vocabulary)
    assert set(" ".join(make_up_texts(manifest)).split()) == {"anna", "good"}
    assert with_probes(replace(checkpoint, manifest=manifest)).manifest.probes[-1].text == "anna"


@pytest.mark.parametrize("name", ["1/windowed", "1/looped", "2/pieces"])
def test_a_frozen_checkpoint_gives_its_answers_and_exports(name, tmp_path):
    path = FORMAT_1.parent / f"format-{name}.keras"
    answers = list(map(json.loads, path.with_suffix(".answers.jsonl").read_text().splitlines()))
    texts, expected = ([answer[key] for answer in answers] for key in ("text", "scores"))
    checkpoint = Checkpoint.load(path)
    np.testing.assert_allclose(checkpoint.scores(texts), expected, atol=1e-5)
    pipeline.export(checkpoint, tflite.convert, "none", tmp_path / "a.tflite")
    np.testing.assert_allclose(
        scores_of(Classifier(tmp_path / "a.tflite").predict_batch(texts)), expected, atol=1e-4
    )


def test_a_checkpoint_that_is_cut_or_has_a_bit_flipped_is_refused(tmp_path):
    whole, path, chance = (FORMAT_1 / "windowed.keras").read_bytes(), tmp_path / "a.keras", random.Random(0)
    for place in [*chance.sample(range(len(whole)), 100), *range(-100, 10)]:
        flipped = bytearray(whole)
        flipped[place] ^= 1 << chance.randrange(8)
        for content in (flipped, whole[:place]):
            path.write_bytes(content)
            with pytest.raises(SentimentError, match=r"a\.keras is"):
                Checkpoint.load(path)


def test_the_command_names_its_output_after_its_source(default_checkpoint, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tflite.main(["--quantize", "int8"])
    assert "Exporting the pretrained model" in capsys.readouterr().out
    made = tmp_path / "artifacts/pretrained.int8.tflite"
    assert made.stat().st_size <= 1_000_000
    texts = sources.sample_beside(sources.PRETRAINED).read_text().splitlines()
    assert Classifier(made).predict_batch(texts) == Classifier(PRETRAINED).predict_batch(texts)

    for path in (default_checkpoint, sources.sample_beside(default_checkpoint)):
        shutil.copy(path, "artifacts")
    onnx.main([])
    printed = capsys.readouterr().out
    assert "Wrote artifacts/model.onnx" in printed
    assert "texts: 100.00% of labels" in printed
    assert "Accuracy: Keras" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.keras"], "there is no model file"),
        (["--check", "missing.csv"], "does not exist"),
        (["--out", "model.keras"], r"must end in \.tflite"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(SystemExit, match=message):
        tflite.main(arguments)


def test_the_library_takes_a_runs_folder_and_prints_nothing(tmp_path):
    shutil.copy(FORMAT_1 / "windowed.keras", tmp_path / "model.keras")
    program = (
        "import sys, export; export.to_tflite, export.to_onnx; assert 'tensorflow' not in sys.modules\n"
        "for to in export.to_tflite, export.to_onnx: print(to(sys.argv[1], quantize='int8').path.name)"
    )
    done = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("model.int8.tflite\nmodel.int8.onnx\n", "")


def test_the_library_gives_the_checks_figures(default_checkpoint, tmp_path):
    file = export.to_tflite(str(default_checkpoint), out=str(tmp_path / "a.tflite"))
    assert (file.path, file.size) == (tmp_path / "a.tflite", file.path.stat().st_size)
    assert file.texts == len(read_labelled([sources.sample_beside(default_checkpoint)]))
    assert file.file_accuracy == file.keras_accuracy > 0.6
    assert (file.agreement, file.largest_difference) == (1, pytest.approx(0, abs=1e-4))


@pytest.mark.parametrize("options", [{"quantize": "int4"}, {"target": "ios"}, {"padding": "left"}])
def test_the_library_checks_its_choices(options):
    with pytest.raises(SentimentError, match=f"{min(options)} must be one of"):
        export.to_tflite("pretrained", **options)
