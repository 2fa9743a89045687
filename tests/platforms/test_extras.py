"""The table of docs/platforms/install.md, held to what the package index has today."""

import csv
import re
import sys
import tomllib

import pytest

from tests.platforms.conftest import ROOT, Machine

TARGETS = {
    "Linux x86-64": "x86_64-manylinux_2_31",
    "Linux ARM64": "aarch64-manylinux_2_31",
    "Windows x86-64": "x86_64-pc-windows-msvc",
    "macOS 14+, Apple silicon": "aarch64-apple-darwin",
    "macOS 14+, Intel": "x86_64-apple-darwin",
}


def read_table():
    """For each platform and Python, the extras that the page promises."""
    page = (ROOT / "docs/platforms/install.md").read_text(encoding="utf-8")
    header, *rows = (line.strip("| ").split(" | ") for line in re.findall(r"^\| .*", page, re.MULTILINE))
    promised = {}
    for extra, _purpose, *cells in rows:
        for platform, cell in zip(header[2:], cells, strict=True):
            if cell != "none":
                first, last = map(int, re.fullmatch(r"3\.(\d+)-3\.(\d+)", cell).groups())
                for minor in range(first, last + 1):
                    promised.setdefault((platform, f"3.{minor}"), []).append(extra.strip("`"))
    return promised


PROMISED = read_table()


def test_the_table_has_every_extra_and_the_readme_names_no_other_python():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    elsewhere = {"bench", "dev", "tflite-runtime"}  # for developers, and for the Pi
    assert set().union(*PROMISED.values()) == project["optional-dependencies"].keys() - elsewhere
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    named = re.search(r"Python (3\.\d+)(?: to (3\.\d+))?", readme).groups()
    assert set(filter(None, named)) <= {python for _, python in PROMISED}


def resolve(extras, platform, python, *options):
    """The pins of an install that takes only wheels. The test fails if there is none."""
    here = Machine([sys.executable], ROOT, {"MACOSX_DEPLOYMENT_TARGET": "14.0"})
    command = ["-m", "uv", "pip", "compile", "pyproject.toml", "--only-binary=:all:", *options]
    target = [f"--python-platform={TARGETS[platform]}", f"--python-version={python}"]
    wanted = [f"--extra={extra}" for extra in extras]
    return here.python(*command, *wanted, *target, f"--python={sys.executable}").stdout


@pytest.mark.full
@pytest.mark.parametrize(("platform", "python"), PROMISED)
def test_the_extras_resolve_together(platform, python):
    assert "\nnumpy==" in resolve(PROMISED[platform, python], platform, python)


@pytest.mark.full
@pytest.mark.parametrize("python", sorted({python for _, python in PROMISED}))
def test_the_makefiles_pinned_environment_resolves(python):
    assert "\npytest==" in resolve(["train", "dev"], "Linux x86-64", python, "--constraint=constraints.txt")


@pytest.mark.full
def test_a_fresh_install_on_the_newest_python_trains_and_exports(new_user, wheel, tool, reviews):
    user = new_user(f"{wheel}[train]", python=tool("pythons/newest") / "bin/python")
    newest = max(python for (_, python), extras in PROMISED.items() if "train" in extras)
    assert user.python("--version").stdout.startswith(f"Python {newest}.")
    with (user.folder / "reviews.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *reviews[:400]])

    user.python("-m", "train", "--data", "reviews.csv")
    assert (user.folder / "artifacts/report.html").is_file()
    for format_ in ("tflite", "onnx"):
        user.python("-m", f"export.{format_}", "--quantize", "int8")
        model = f"artifacts/model.int8.{format_}"
        lines = user.python("-m", "runtime", "--model", model, "A wonderful film", "An awful, boring film")
        assert [line.split("\t")[0] for line in lines.stdout.splitlines()] == ["positive", "negative"]
