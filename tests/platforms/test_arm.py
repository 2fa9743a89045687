"""docs/platforms/raspberry-pi.md, followed in the userland of each Pi OS under qemu."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from runtime.classifier import PRETRAINED
from tests.platforms.conftest import ROOT

pytestmark = pytest.mark.full

PROCESSORS = {"arm64": ("aarch64", "cortex-a72", "aarch64"), "armhf": ("arm", "cortex-a7", "armv7l")}
SYSTEMS = {
    "Bookworm 64-bit": ("bookworm-arm64", "litert"),
    "Trixie 64-bit": ("trixie-arm64", "litert"),
    "Bookworm 32-bit": ("bookworm-armhf", "tflite-runtime"),
    "Trixie 32-bit": ("trixie-armhf", "numpy"),
}
OUR_PIP = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def requirements_for(system):
    """The arguments of that row's `pip install`, with the package's name for the clone's path."""
    page = (ROOT / "docs/platforms/raspberry-pi.md").read_text(encoding="utf-8")
    clone, *others = shlex.split(re.search(rf"^\| {system} .*`pip install (.*?)`", page, re.MULTILINE)[1])
    return [clone.replace(".", "edge-sentiment"), *others]


@pytest.fixture(scope="module")
def pure_wheels(source, example, machine, tmp_path_factory):
    pc = machine([], tmp_path_factory.mktemp("clone"), OUR_PIP)
    pc.run("git", "clone", source, ".")
    pc.run("sh", "-ec", example("platforms/raspberry-pi.md", "Install offline"))
    return pc.folder / "wheels"


@pytest.fixture(params=SYSTEMS)
def pi(request, tool, pure_wheels, example, machine, tmp_path):
    """A Pi after the offline install, its system, and the processor and backend that it should report."""
    name, backend = SYSTEMS[request.param]
    root = tool("arm") / name
    emulator, processor, reported = PROCESSORS[name.split("-")[1]]

    shutil.copytree(pure_wheels, tmp_path / "wheels")
    for command in example("platforms/raspberry-pi.md", "The interpreter's wheels").split("\n\n"):
        if command.startswith(f"# {request.param}\n"):
            # Online, pip would also be offered the newest releases.
            for variant in {command, command.replace('"numpy<2"', "")}:
                machine([], tmp_path, OUR_PIP).run("sh", "-ec", variant)

    qemu = [tool("arm") / f"qemu/usr/bin/qemu-{emulator}-static", "-L", root, "-cpu", processor]
    # On a real system, Debian's install scripts link these libraries into the path.
    libraries = [path for library in ("blas", "lapack") for path in root.glob(f"usr/lib/*/{library}")]
    variables = {"LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries))}
    pi = machine([*qemu, tmp_path / "venv/bin/python"], tmp_path, variables)
    # A program under qemu cannot start another ARM program, as venv does to install pip.
    pi.run(*qemu, root / "usr/bin/python3", "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    (pip,) = root.glob("usr/share/python-wheels/pip-*.whl")
    offline = ["--isolated", "install", "--no-compile", "--no-index", "--find-links", "wheels"]
    pi.python(pip / "pip", *offline, *requirements_for(request.param), "edge-sentiment[serve]")
    return pi, request.param, reported, backend


def test_a_pi_gives_this_machines_answers(
    pi, default_checkpoint, tutorial_checkpoint, exported, texts, agrees
):
    pi, system, processor, backend = pi
    paths = [PRETRAINED, exported(default_checkpoint, "tflite", "float16"), exported(tutorial_checkpoint)]
    result = agrees(pi, paths, texts[9:], backend, 1e-4)
    assert result["machine"] == processor
    assert result["package"].startswith(str(pi.folder / "venv"))
    apts_numpy = "1." if system.startswith("Bookworm") else "2."
    assert result["numpy"].startswith(apts_numpy)
    pi.python("-c", "import starlette.applications, uvicorn")
