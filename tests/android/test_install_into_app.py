"""`python -m export.android`, and what ties the Java library to the Python side. Needs no Java."""

import shutil
from dataclasses import fields

import pytest

from export import android
from export.android import ASSET, EXAMPLE, LITERT, PACKAGE, RECORD
from runtime import modelfile
from runtime.classifier import PRETRAINED, PROBE_TOLERANCE
from runtime.modelfile.manifest import FORMAT_VERSION
from runtime.text.padding import Padding
from runtime.text.rules import Rules

LIBRARY = {path.name: path.read_bytes() for path in (EXAMPLE / "sentiment" / PACKAGE).glob("*.java")}


@pytest.fixture
def app(tmp_path):
    (tmp_path / "project/app/src/main").mkdir(parents=True)
    (tmp_path / "project/app/src/main/AndroidManifest.xml").write_text("<manifest />")
    return tmp_path / "project/app"


@pytest.fixture
def other_model(tmp_path):
    (tmp_path / "other.tflite").write_bytes(modelfile.with_members(PRETRAINED.read_bytes(), {"more": "x"}))
    return tmp_path / "other.tflite"


@pytest.fixture
def example(tmp_path):
    ignored = shutil.ignore_patterns("build", ".*", ASSET.name)
    return shutil.copytree(EXAMPLE, tmp_path / "android_example", ignore=ignored)


def install(model, project):
    android.main([str(model), "--project", str(project)])


def library_in(module):
    return {path.name: path.read_bytes() for path in (module / PACKAGE).glob("*")}


def test_a_project_gets_the_model_and_the_library(app, capsys):
    install(PRETRAINED, app.parent)
    assert (app / "src/main/assets/sentiment.tflite").read_bytes() == PRETRAINED.read_bytes()
    assert library_in(app) == LIBRARY
    assert 'implementation("com.google.ai.edge.litert:litert:1.4.2")' in capsys.readouterr().out
    install(PRETRAINED, app)
    assert capsys.readouterr().out == f"{app / ASSET} is already this model\n"


def test_the_example_gets_only_the_model(example):
    assert android.android(PRETRAINED, example).written == [example / "app" / ASSET]


def test_our_own_files_are_updated(app, other_model, example, monkeypatch):
    install(PRETRAINED, app)
    json_java = app / PACKAGE / "Json.java"
    json_java.write_bytes(json_java.read_bytes().replace(b"\n", b"\r\n"))
    (example / "sentiment" / PACKAGE / "Json.java").write_text("// a later release")
    monkeypatch.setattr(android, "EXAMPLE", example)
    install(other_model, app)
    assert (app / ASSET).read_bytes() == other_model.read_bytes()
    assert json_java.read_text() == "// a later release"


def test_a_changed_library_file_is_kept(app, other_model, capsys):
    install(PRETRAINED, app)
    (app / PACKAGE / "Padding.java").write_text("// mine")
    for model in (other_model, PRETRAINED):
        install(model, app)
        assert library_in(app) == LIBRARY | {"Padding.java": b"// mine"}
        assert f"Kept {app / PACKAGE / 'Padding.java'}, which you changed" in capsys.readouterr().out
        assert (app / ASSET).read_bytes() == model.read_bytes()


def test_the_users_own_model_is_kept(app, other_model):
    (app / ASSET).parent.mkdir()
    shutil.copy(other_model, app / ASSET)
    with pytest.raises(SystemExit, match="is not as this command left it"):
        install(PRETRAINED, app)
    assert (app / ASSET).read_bytes() == other_model.read_bytes()
    assert library_in(app) == {}


def test_bad_arguments_write_nothing(app, tmp_path):
    (tmp_path / "cut.tflite").write_bytes(PRETRAINED.read_bytes()[:-10])
    (tmp_path / "model.onnx").write_bytes(modelfile.seal(b"a graph" + modelfile.BLANK_SEAL))
    (app / RECORD).write_text("<<<<<<< HEAD")
    for model, project, message in [
        (tmp_path / "missing.tflite", app, "there is no model file"),
        (tmp_path / "cut.tflite", app, "is cut short"),
        (tmp_path / "model.onnx", app, "is no TFLite file"),
        (PRETRAINED, tmp_path, "is no Android project"),
        (PRETRAINED, app, "is damaged .* delete it"),
    ]:
        with pytest.raises(SystemExit, match=message):
            install(model, project)
    assert [path.name for path in (app / "src/main").iterdir()] == ["AndroidManifest.xml"]


def test_java_reads_every_rule_and_has_pythons_constants():
    java = b"".join(LIBRARY.values()).decode()
    assert [
        field.name for field in (*fields(Rules), *fields(Padding)) if f'("{field.name}"' not in java
    ] == []
    assert f"FORMAT_VERSION = {FORMAT_VERSION};" in java
    assert f"TOLERANCE = {PROBE_TOLERANCE}f;" in java


def test_gradle_names_the_same_files_and_release():
    assert f'implementation("{LITERT}")' in (EXAMPLE / "sentiment/build.gradle.kts").read_text()
    app_build = (EXAMPLE / "app/build.gradle.kts").read_text()
    assert f'"{ASSET.as_posix()}"' in app_build
    assert f'"../{PRETRAINED.relative_to(EXAMPLE.parent).as_posix()}"' in app_build
