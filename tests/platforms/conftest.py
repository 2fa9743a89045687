"""Other Pythons and processors, from `.ci/install-pythons` and `.ci/install-arm`, and our wheel."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest

from export import sources
from runtime import Classifier

ROOT = Path(__file__).parents[2]


@dataclass
class Machine:
    """A Python other than the one that runs the tests, working in a folder outside the checkout."""

    command: list
    folder: Path
    variables: dict = field(default_factory=dict)

    def python(self, *arguments, **options):
        return self.run(*self.command, *arguments, **options)

    def run(self, *command, status=0, stdin=""):
        # Settings for this machine's Python and BLAS would mislead another's.
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PYTEST", "OPENBLAS"))
        }
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=inherited | self.variables,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=900,
        )
        assert result.returncode == status, result.stdout[-6000:] + result.stderr[-6000:]
        return result

    def pip_install(self, *arguments):
        self.run(
            sys.executable, "-m", "pip", "--python", self.command[0], "install", "--no-compile", *arguments
        )

    def answers(self, paths, texts, backend=None):
        job = json.dumps({"paths": list(map(str, paths)), "texts": texts, "backend": backend})
        return json.loads(self.python(Path(__file__).with_name("answers.py"), stdin=job).stdout)


@pytest.fixture(scope="session")
def tool():
    def folder_of(name):
        folder = ROOT / ".tools" / name
        if not (folder / "installed").exists():
            pytest.skip(f"{folder} is missing: `make test-full` installs it")
        return folder

    return folder_of


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A git repository of the working tree, so that builds neither see nor leave files in the checkout."""
    here = Machine([], tmp_path_factory.mktemp("source"))
    listed = here.run("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in listed.stdout.split("\0"):
        if (ROOT / name).is_file():
            (here.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, here.folder / name)
    here.run("git", "init")
    here.run("git", "add", ".")
    here.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Snapshot")
    return here.folder


@pytest.fixture(scope="session")
def wheel(source, tmp_path_factory):
    """Built from the source archive, which proves that archive complete too."""
    here = Machine([sys.executable], tmp_path_factory.mktemp("dist"))
    here.python("-m", "build", "--outdir", ".", source)
    (path,) = here.folder.glob("*.whl")
    return path


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    """A folder with the wheel alone installed in it, for any Python's path."""
    here = Machine([sys.executable], tmp_path_factory.mktemp("installed"))
    here.python("-m", "pip", "install", "--no-deps", "--no-compile", "--target", ".", wheel)
    return here.folder


@pytest.fixture
def environment(tool, installed, tmp_path):
    """environment(name) is that one of `.ci/install-pythons`, with the wheel."""
    return lambda name: Machine(
        [tool(f"pythons/{name}") / "bin/python"], tmp_path, {"PYTHONPATH": str(installed)}
    )


@pytest.fixture(scope="session")
def machine():
    return Machine


@pytest.fixture(scope="session")
def new_user(tmp_path_factory):
    """new_user(*arguments) is a new virtual environment after `pip install` with those arguments."""

    def create(*arguments, python=sys.executable):
        folder = tmp_path_factory.mktemp("user")
        user = Machine([folder / "venv/bin/python"], folder)
        user.run(python, "-m", "venv", "--without-pip", "venv")
        user.pip_install(*arguments)
        return user

    return create


@pytest.fixture(scope="session")
def example():
    """example(page, heading) is the first block of code under that heading of a page in docs/."""

    def code(page, heading):
        _, section = (ROOT / "docs" / page).read_text(encoding="utf-8").split(f"# {heading}\n")
        return re.search(r"```\w+\n(.*?)```", section, re.DOTALL)[1]

    return code


@pytest.fixture(scope="session")
def texts(reviews):
    """Reviews, texts that end around the edges of windows, and what a tokenizer could read differently."""
    words = reviews[-1][0].split()
    return [
        *(text for text, _ in reviews[-12:]),
        *(" ".join(words[:count]) for count in (1, 2, 7, 8, 9, 15, 16, 17, 33)),
        "",
        "?!",
        "IT ISN’T WORTH IT.<br />Dull &amp; slow :( see https://example.com/a?b=1",
        "Cafe\u0301 ＧＯＯＤ İstanbul ΟΔΟΣ Straße 很好吃 👍🏽 𝐠𝐫𝐞𝐚𝐭",
        " ".join(text for text, _ in reviews[-6:]),
        "great film",
    ]


@pytest.fixture(scope="session")
def pretrained_onnx(exported, tmp_path_factory):
    copy = shutil.copy(sources.PRETRAINED, tmp_path_factory.mktemp("pretrained"))
    return exported(Path(copy), "onnx", "int8")


@pytest.fixture(scope="session")
def agrees():
    """agrees(machine, paths, texts, backend, tolerance) holds that machine to this one's ids and scores."""

    def compare(machine, paths, texts, backend, tolerance):
        result = machine.answers(paths, texts)
        for path, theirs in zip(paths, result["models"], strict=True):
            ours = Classifier(path)
            assert theirs["backend"] == backend
            assert theirs["ids"] == [ours.tokenizer.ids(text).tolist() for text in texts], path
            expected = [list(ours.predict(text).scores.values()) for text in texts]
            for way in ("single", "batched"):
                np.testing.assert_allclose(theirs[way], expected, 0, tolerance, err_msg=f"{path}, {way}")
        return result

    return compare
