"""`make bench`: train, export and measure us beside the peers. Run it on an idle machine."""

import argparse
from pathlib import Path

from benchmarks import build
from benchmarks.accuracy import classic, fidelity, own_data, teachers
from benchmarks.peers import table as field
from benchmarks.platforms import android, mediapipe
from benchmarks.speed import commands, drift, imported, stress
from benchmarks.speed import predict as speed

# In order: a stage may need the files of one before it.
_STAGES = (
    build.training,
    build.exporting,
    build.files,
    fidelity.fidelity,
    field.peer_accuracy,
    field.peer_speed,
    speed.interfaces,
    speed.long_texts,
    speed.old_interpreter,
    commands.commands,
    commands.formats,
    stress.stress,
    android.android,
    mediapipe.mediapipe,
    imported.imported,
    own_data.other_sets,
    own_data.fine_tuning,
    own_data.many_rows,
    classic.classic_accuracy,
    classic.classic_speed,
    classic.naive_bayes,
    classic.techniques,
    drift.drift_signs,
    drift.drift_speed,
    teachers.unlabelled,
    teachers.max_size,
    teachers.encoder,
    teachers.pretrained,
)
STAGES = {stage.__name__: stage for stage in _STAGES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that docs/figures.md describes")
    parser.add_argument(
        "--only", nargs="+", choices=STAGES, help="these stages, on the files of an earlier run"
    )
    arguments = parser.parse_args()
    for name in arguments.only or STAGES:
        STAGES[name](arguments.data)


if __name__ == "__main__":
    main()
