"""The package as pip installs it, outside the checkout."""

import json
import sysconfig
import zipfile
from pathlib import Path

import pytest

from export.android import EXAMPLE, PACKAGE

pytestmark = pytest.mark.full

BACKEND = (
    "from runtime import Classifier; c = Classifier(); print(c.backend, c.predict('A wonderful film').label)"
)


@pytest.fixture(scope="module")
def base(new_user, wheel):
    return new_user(wheel)


def test_the_wheel_is_pure_python_and_holds_only_the_product(wheel):
    assert wheel.name.endswith("-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        paths = [Path(name) for name in archive.namelist() if ".dist-info/" not in name]
    assert {path.parts[0] for path in paths} == {"runtime", "export", "train", "android_example"}
    assert {path.suffix for path in paths if path.parts[0] == "android_example"} == {".java"}
    assert not {path.suffix for path in paths} & {".so", ".pyc"}


def test_the_wheel_lacks_no_file_of_the_three_packages(wheel, source, machine):
    tracked = machine([], source).run("git", "ls-files", "runtime", "export", "train").stdout.splitlines()
    with zipfile.ZipFile(wheel) as archive:
        assert set(tracked) - set(archive.namelist()) == set()


def test_the_base_install_adds_no_native_code_but_numpys(base):
    (packages,) = base.folder.glob("venv/lib/*/site-packages")
    native = {path.relative_to(packages).parts[0] for path in packages.rglob("*.so")}
    assert native - {"numpy.libs"} == {"numpy"}


def test_pi_oss_misnumbered_flatbuffers_is_passed_over(new_user, wheel, tmp_path):
    name = "flatbuffers-20181003210633"
    with zipfile.ZipFile(tmp_path / f"{name}-py3-none-any.whl", "w") as decoy:
        metadata = "Metadata-Version: 2.1\nName: flatbuffers\nVersion: 20181003210633\n"
        decoy.writestr(f"{name}.dist-info/METADATA", metadata)
        decoy.writestr(f"{name}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        decoy.writestr(f"{name}.dist-info/RECORD", "")
    assert new_user("--find-links", tmp_path, wheel).python("-c", BACKEND).stdout == "numpy positive\n"


def test_the_base_install_predicts_on_numpy(base):
    result = base.python("-c", BACKEND)
    assert (result.stdout, result.stderr) == ("numpy positive\n", "")
    assert base.run("venv/bin/edge-sentiment", "predict", "An awful film").stdout.startswith("negative\t")


def test_the_base_install_puts_the_java_library_into_an_app(base):
    (model,) = base.folder.glob("venv/lib/*/site-packages/runtime/*.tflite")
    assert "the example app is only in a clone" in base.python("-m", "export.android", model, status=1).stderr
    (base.folder / "app/src/main").mkdir(parents=True)
    (base.folder / "app/src/main/AndroidManifest.xml").touch()
    base.run("venv/bin/edge-sentiment", "export", "android", model, "--project", ".")
    names = [
        {path.name for path in (module / PACKAGE).iterdir()}
        for module in (base.folder / "app", EXAMPLE / "sentiment")
    ]
    assert names[0] == names[1]


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        ("train", "train"),
        ("export.tflite --quantize int8", "train"),
        ("export.onnx", "train"),
        ("export.web", "train"),
        ("runtime.serve", "serve"),
        ("runtime --model model.onnx good", "onnx"),
        ("runtime --backend litert good", "litert"),
        ("runtime --backend tflite-runtime good", "tflite-runtime"),
    ],
)
def test_a_missing_extra_is_named(arguments, extra, base, pretrained_onnx):
    (base.folder / "model.onnx").write_bytes(pretrained_onnx.read_bytes())
    (line,) = base.python("-m", *arguments.split(), status=1).stderr.splitlines()
    assert line.startswith("error: ")
    assert f'pip install ".[{extra}]"' in line


def test_tflite_runtime_gets_a_numpy_that_works_and_says_when_it_has_lost_it(new_user, wheel, tool):
    user = new_user(f"{wheel}[tflite-runtime]", python=tool("pythons/oldest") / "bin/python")
    assert user.python("-c", BACKEND).stdout == "tflite-runtime positive\n"

    user.pip_install("numpy>=2")
    assert user.python("-c", BACKEND).stdout == "numpy positive\n"
    by_default = user.python("-m", "runtime", "A wonderful film")
    by_name = user.python("-m", "runtime", "--backend", "tflite-runtime", "good", status=1)
    assert by_default.stdout.startswith("positive\t")
    for result in by_default, by_name:
        (line,) = result.stderr.splitlines()
        assert "tflite-runtime is installed but broken (it needs 'numpy<2'" in line
        assert 'pip install ".[tflite-runtime]"' in line

    user.pip_install(f"{wheel}[tflite-runtime]")
    assert user.python("-c", BACKEND).stdout == "tflite-runtime positive\n"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_exports_and_predicts_beside_the_users_own_train_py(origin, new_user, wheel, source):
    user = new_user("--no-deps", wheel if origin == "wheel" else f"git+{source.as_uri()}")
    # Borrow TensorFlow and the rest. Python reads no .pth file in a folder that is added this way, so the
    # editable install of the checkout stays out.
    (packages,) = user.folder.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    found = user.python("-c", "import runtime, export, train; print(*runtime.__path__, *export.__path__)")
    assert found.stdout == f"{packages / 'runtime'} {packages / 'export'}\n"
    (user.folder / "train.py").write_text("open('it-ran', 'w')")

    assert "the pretrained model" in user.python("-m", "export.tflite", "--quantize", "int8").stdout
    paths = ["artifacts/pretrained.int8.tflite"]
    if origin == "wheel":
        user.run("venv/bin/edge-sentiment", "export", "onnx", "--quantize", "int8")
        paths.append("artifacts/pretrained.int8.onnx")
    for path in paths:
        command = ["predict", "--json", "--model", path, "A wonderful film", "An awful, boring film"]
        lines = user.run("venv/bin/edge-sentiment", *command).stdout.splitlines()
        assert [json.loads(line)["label"] for line in lines] == ["positive", "negative"]
    assert "--validation" in user.run("venv/bin/edge-sentiment", "train", "--help").stdout
    assert not (user.folder / "it-ran").exists()
