"""The runtime on the oldest and the newest Python and NumPy that we allow, without TensorFlow."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement

pytestmark = pytest.mark.full


@pytest.mark.parametrize(("name", "python", "numpy"), [("oldest", "3.11", "1.24"), ("newest", "3.14", "2")])
def test_the_runtimes_tests_pass(name, python, numpy, environment, source):
    there = environment(name)
    assert there.python("--version").stdout.startswith(f"Python {python}.")
    installed = there.python("-m", "pip", "freeze").stdout
    assert f"\nnumpy=={numpy}." in installed
    assert "tensorflow" not in installed
    there.folder = source
    there.python("-m", "pytest", "-q", "--tb=short", "tests/runtime")


def test_the_lower_bounds_are_the_releases_that_are_tested(environment, source):
    project = tomllib.loads((source / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for name, requirements in (
        ("oldest", project["dependencies"] + extras["onnx"] + extras["serve"] + extras["xlsx"]),
        ("oldest-litert", extras["litert"]),
    ):
        installed = environment(name).python("-m", "pip", "freeze").stdout.lower().replace("_", "-")
        for requirement in map(Requirement, requirements):
            (bound,) = (each.version for each in requirement.specifier if each.operator == ">=")
            assert re.search(rf"^{requirement.name}=={re.escape(bound)}\b", installed, re.MULTILINE)


def test_the_embedding_example(environment, example):
    lines = "A wonderful film, I loved it.\nAn awful, boring film.\n?!\n"
    result = environment("oldest").python("-c", example("platforms/raspberry-pi.md", "Embed it"), stdin=lines)
    assert result.stdout == "positive\nnegative\nunsure\n"
