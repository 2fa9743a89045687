"""A run's files come and go together, and never replace a user's own."""

import shutil
import stat
from itertools import count
from pathlib import Path

import pytest

import export
import train
from export.checkpoint import Checkpoint
from runtime import SentimentError
from tests.train.tiny import columns, endings, written
from train.__main__ import main
from train.data import outputs
from train.fitting import batches

OLD = Path(__file__).parents[1] / "runtime/format-1/windowed.keras"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def first(reviews, tmp_path_factory):
    run = train.fit(*columns(endings(reviews[:100])), out=tmp_path_factory.mktemp("run"), model="naive-bayes")
    export.to_tflite(run.path, quantize="int8")
    return run.path.parent


@pytest.fixture
def out(first, tmp_path):
    return shutil.copytree(first, tmp_path / "out")


def put_run(out, first):
    with outputs.replacing_run(out) as folder:
        shutil.copy(OLD, folder / "model.keras")
        shutil.copy(first / "metrics.json", folder)


def test_the_earlier_run_moves_aside_with_its_exports_and_modes_stay(out, reviews):
    earlier = contents(out)
    assert set(earlier) == {*outputs.RUN_FILES, "model.int8.tflite"}
    (out / "model.mine.tflite").write_text("the user's")
    (out / "report.html").chmod(0o600)
    (out / "suspects.jsonl").unlink()
    del earlier["suspects.jsonl"]
    train.fit(*columns(endings(reviews[100:200])), out=out, model="naive-bayes")
    assert contents(out / "previous") == earlier
    assert {path.name for path in out.iterdir()} == {*outputs.RUN_FILES, "previous", "model.mine.tflite"}
    assert {stat.S_IMODE((out / name).stat().st_mode) for name in ("report.html", "suspects.jsonl")} == {
        0o600
    }


def test_previous_holds_one_run_and_keeps_the_users_files(out, first):
    put_run(out, first)
    (out / "previous/notes.txt").write_text("the user's")
    put_run(out, first)
    assert set(contents(out / "previous")) == {"model.keras", "metrics.json", "notes.txt"}


@pytest.mark.parametrize(
    "name", [*outputs.RUN_FILES, "interrupted.keras", "previous", "previous/report.html"]
)
def test_a_users_own_file_is_never_replaced(out, name):
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_text('{"recipe": "soup"} <title>Training report</title>')
    before = contents(out)
    with pytest.raises(SentimentError, match=f"{name} is in the way.*another --out"):
        train.fit(["good", "bad"], [1, 0], out=out)
    assert contents(out) == before


def test_a_failure_at_any_step_of_a_save_leaves_both_earlier_runs(out, first, monkeypatch):
    put_run(out, first)
    before, replace = contents(out), Path.replace
    for failing in range(11):  # six files leave `previous`, two take their place, and two are new
        steps = count()

        def fail_once(path, target, failing=failing, steps=steps):
            if next(steps) == failing:
                raise KeyboardInterrupt
            return replace(path, target)

        monkeypatch.setattr(Path, "replace", fail_once)
        if failing < 10:
            with pytest.raises(KeyboardInterrupt):
                put_run(out, first)
            assert contents(out) == before
    put_run(out, first)
    assert contents(out) != before


@pytest.mark.parametrize("teaching", [False, True])
def test_ctrl_c_keeps_the_earlier_run_and_the_best_weights_but_no_teachers(
    out, reviews, monkeypatch, teaching
):
    real, calls = batches.pad, iter(range(8))

    def interrupt(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(batches, "pad", interrupt)
    before, pairs = contents(out), endings(reviews[:300])
    data, more = written(out.parent / "a.jsonl", pairs[:200]), written(out.parent / "b.jsonl", pairs[200:])
    other = "--unlabelled" if teaching else "--validation"
    with pytest.raises(SystemExit) as stop:
        main(["--data", data, other, more, "--model", "average", "--out", str(out)])
    assert stop.value.code == 130
    if not teaching:
        assert Checkpoint.load(out / "interrupted.keras").scores(["good"]).shape == (1, 2)
        (out / "interrupted.keras").unlink()
    assert contents(out) == before
