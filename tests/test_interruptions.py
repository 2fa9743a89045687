"""A command that is killed, or whose disk fills, leaves the earlier files as they were."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import train

CHECKPOINT = Path(__file__).with_name("runtime") / "format-1/windowed.keras"
DATA = "text,label\n" + "a fine film,good\na dull film,bad\n" * 40
HASHED = {"model": "naive-bayes", "hash_buckets": 500}

# Each command's arguments, and the files that it replaces.
COMMANDS = {
    "predict": (["--input", "data.csv", "--output", "out/labelled.csv"], ["labelled.csv"]),
    "export tflite": ([CHECKPOINT, "--out", "out/model.tflite"], ["model.tflite"]),
    "train": (["--data", "data.csv", "--model", "naive-bayes", "--hash-buckets", "500", "--out", "out"], []),
}
# What the process does to itself first. A signal comes when the new file is written but has no name yet.
KILL = "import os; os.fsync = lambda _: os.kill(os.getpid(), {:d})"
NO_ROOM = """import resource, sys
def fill(event, arguments):
    if event == "open" and ".partial" in str(arguments[0]):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
sys.addaudithook(fill)"""


@pytest.fixture(params=["predict", *(pytest.param(name, marks=pytest.mark.full) for name in [*COMMANDS][1:])])
def interrupted(request, tmp_path):
    """interrupted(prelude) gives the exit status, the lines of errors, and the files left over."""
    arguments, names = COMMANDS[request.param]
    (tmp_path / "data.csv").write_text(DATA)
    (tmp_path / "out").mkdir()
    for name in names:
        (tmp_path / "out" / name).write_text("earlier")
    if request.param == "train":  # which replaces only a run of its own
        train.fit(["a fine film", "a dull film"] * 9, ["yes", "no"] * 9, out=tmp_path / "out", **HASHED)
    earlier = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    def run(prelude):
        code = f"{prelude}; from runtime.cli.console import main; main()"
        command = [sys.executable, "-B", "-c", code, *request.param.split(), *arguments]
        process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert {path: path.read_bytes() for path in earlier} == earlier
        errors = [line for line in process.stderr.splitlines() if not line.startswith("data.csv: CSV")]
        return (
            process.returncode,
            errors,
            [path.name for path in {*(tmp_path / "out").iterdir()} - {*earlier}],
        )

    return run


def test_a_kill_leaves_only_hidden_partial_files(interrupted):
    status, errors, left = interrupted(KILL.format(signal.SIGKILL))
    assert (status, errors) == (-signal.SIGKILL, [])
    assert {name.split("-")[0] for name in left} == {".partial"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_request_to_stop_leaves_nothing(interrupted, number):
    unignore = f"import signal; signal.signal({number:d}, signal.SIG_DFL); "  # the tests may run under nohup
    assert interrupted(unignore + KILL.format(number)) == (130, [], [])


def test_a_full_disk_gets_one_message(interrupted):
    status, (error,), left = interrupted(NO_ROOM)
    assert (status, left) == (1, [])
    assert error.startswith("error: cannot write ")
    assert "(File too large)" in error
